package dynamodb

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"updraft/providers/internal/kit"
)

func indexesByName(p *tableProperties) map[string]globalIndex {
	return kit.Keyed(p.GlobalSecondaryIndexes, func(index globalIndex) string { return index.IndexName })
}

// checkTableChange refuses what UpdateTable cannot do.
func checkTableChange(c *tableCall) error {
	definitions := kit.Keyed(c.Props.AttributeDefinitions, func(a attribute) string { return a.AttributeName })
	for _, old := range c.Old.AttributeDefinitions {
		if now, kept := definitions[old.AttributeName]; kept && now != old {
			return kit.NotUpdatable("the type of the key attribute " + old.AttributeName)
		}
	}
	indexes := indexesByName(c.Props)
	for _, old := range c.Old.GlobalSecondaryIndexes {
		if now, kept := indexes[old.IndexName]; kept && !sameLayout(old.localIndex, now.localIndex) {
			return kit.Invalidf("the key and projection of the index %s cannot change: give the new index another name", old.IndexName)
		}
	}
	if old, now := c.Old.expiryAttribute(), c.Props.expiryAttribute(); old != "" && now != "" && old != now {
		return kit.Invalidf("TimeToLiveSpecification.AttributeName cannot change while it is enabled: " +
			"disable it, and enable it with the new name an hour later")
	}
	return nil
}

func sameLayout(a, b localIndex) bool {
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	return slices.Equal(a.KeySchema, b.KeySchema) && a.Projection.ProjectionType == b.Projection.ProjectionType &&
		slices.Equal(sorted(a.Projection.NonKeyAttributes), sorted(b.Projection.NonKeyAttributes))
}

// tableChange is one UpdateTable call.
type tableChange struct {
	name  string
	input dynamodb.UpdateTableInput
}

// updateTable makes one change each time the table is idle, since UpdateTable takes one kind at a time. It
// works from the live table, since UpdateTable also refuses to set what is already set.
func updateTable(c *tableCall) error {
	live, err := describeTable(c)
	if err != nil {
		return err
	}
	if noteTable(c, live) == kit.Busy {
		return kit.ErrPending
	}
	dropZeroCapacity(c.Props)
	now := tableFrom(live)
	for _, change := range slices.Concat(indexRemovals(c, now), capacityChanges(c, now), indexAdditions(c, now), optionChanges(c, now)) {
		if c.State[change.name] != "" {
			continue
		}
		change.input.TableName = &c.ID
		if _, err := c.Client.UpdateTable(c.Ctx, &change.input); err != nil {
			return err
		}
		c.State[change.name] = "done"
		return kit.ErrPending
	}
	c.Settled()
	return nil
}

func indexChange(name string, update types.GlobalSecondaryIndexUpdate) tableChange {
	return tableChange{name, dynamodb.UpdateTableInput{GlobalSecondaryIndexUpdates: []types.GlobalSecondaryIndexUpdate{update}}}
}

func indexRemovals(c *tableCall, now *tableProperties) []tableChange {
	var changes []tableChange
	_, removed := kit.Diff(c, indexesByName)
	for _, name := range removed {
		if _, exists := indexesByName(now)[name]; exists {
			changes = append(changes, indexChange("remove "+name, types.GlobalSecondaryIndexUpdate{
				Delete: &types.DeleteGlobalSecondaryIndexAction{IndexName: &name},
			}))
		}
	}
	return changes
}

func indexAdditions(c *tableCall, now *tableProperties) []tableChange {
	var changes []tableChange
	for _, index := range c.Props.GlobalSecondaryIndexes {
		if _, exists := indexesByName(now)[index.IndexName]; !exists {
			change := indexChange("add "+index.IndexName, types.GlobalSecondaryIndexUpdate{
				Create: kit.To[*types.CreateGlobalSecondaryIndexAction](index),
			})
			// Only attributes that are keys by then may be defined.
			for _, definition := range c.Props.AttributeDefinitions {
				if slices.ContainsFunc(slices.Concat(index.KeySchema, c.Props.KeySchema), func(key keyElement) bool {
					return key.AttributeName == definition.AttributeName
				}) {
					change.input.AttributeDefinitions = append(change.input.AttributeDefinitions, kit.To[types.AttributeDefinition](definition))
				}
			}
			changes = append(changes, change)
		}
	}
	return changes
}

func (l *onDemandLimits) explicit() *types.OnDemandThroughput {
	limits := kit.Or(l, onDemandLimits{})
	return &types.OnDemandThroughput{
		MaxReadRequestUnits: new(kit.Or(limits.MaxReadRequestUnits, -1)), MaxWriteRequestUnits: new(kit.Or(limits.MaxWriteRequestUnits, -1)),
	}
}

// capacityChanges leaves alone a capacity that the template did not change, which auto scaling may have.
func capacityChanges(c *tableCall, now *tableProperties) []tableChange {
	var input dynamodb.UpdateTableInput
	wanted := c.Props
	switching := c.Changed("BillingMode") && wanted.onDemand() != now.onDemand()
	if switching {
		input.BillingMode = types.BillingMode(cmp.Or(wanted.BillingMode, string(types.BillingModeProvisioned)))
	}
	due := func(old, wanted, now any) bool {
		return (switching || c.Dirty() || !reflect.DeepEqual(old, wanted)) && !reflect.DeepEqual(wanted, now)
	}
	if !wanted.onDemand() && due(c.Old.ProvisionedThroughput, wanted.ProvisionedThroughput, now.ProvisionedThroughput) {
		input.ProvisionedThroughput = kit.To[*types.ProvisionedThroughput](wanted.ProvisionedThroughput)
	}
	if limits := wanted.OnDemandThroughput.explicit(); wanted.onDemand() && due(c.Old.OnDemandThroughput.explicit(), limits, now.OnDemandThroughput.explicit()) {
		input.OnDemandThroughput = limits
	}
	for _, index := range wanted.GlobalSecondaryIndexes {
		old := indexesByName(c.Old)[index.IndexName]
		current, exists := indexesByName(now)[index.IndexName]
		update := &types.UpdateGlobalSecondaryIndexAction{IndexName: &index.IndexName}
		switch limits := index.OnDemandThroughput.explicit(); {
		case exists && !wanted.onDemand() && due(old.ProvisionedThroughput, index.ProvisionedThroughput, current.ProvisionedThroughput):
			update.ProvisionedThroughput = kit.To[*types.ProvisionedThroughput](index.ProvisionedThroughput)
		case exists && wanted.onDemand() && due(old.OnDemandThroughput.explicit(), limits, current.OnDemandThroughput.explicit()):
			update.OnDemandThroughput = limits
		default:
			continue
		}
		input.GlobalSecondaryIndexUpdates = append(input.GlobalSecondaryIndexUpdates, types.GlobalSecondaryIndexUpdate{Update: update})
	}
	if reflect.ValueOf(input).IsZero() {
		return nil
	}
	return []tableChange{{"capacity", input}}
}

func optionChanges(c *tableCall, now *tableProperties) []tableChange {
	var changes []tableChange
	add := func(name string, input dynamodb.UpdateTableInput) {
		changes = append(changes, tableChange{name, input})
	}
	wanted := c.Props
	// A stream's view type changes only by turning the stream off and on.
	if c.Changed("StreamSpecification") && !reflect.DeepEqual(wanted.StreamSpecification, now.StreamSpecification) {
		if now.StreamSpecification != nil {
			add("stream off", dynamodb.UpdateTableInput{StreamSpecification: &types.StreamSpecification{StreamEnabled: new(false)}})
		}
		if stream := kit.To[*types.StreamSpecification](wanted.StreamSpecification); stream != nil {
			stream.StreamEnabled = new(true)
			add("stream on", dynamodb.UpdateTableInput{StreamSpecification: stream})
		}
	}
	if sse := wanted.SSESpecification; c.Changed("SSESpecification") {
		switch enabled := sse != nil && aws.ToBool(sse.SSEEnabled); {
		case !enabled && now.SSESpecification != nil:
			add("encryption", dynamodb.UpdateTableInput{SSESpecification: &types.SSESpecification{Enabled: new(false)}})
		case enabled && (now.SSESpecification == nil || keyChanges(c, now.SSESpecification.KMSMasterKeyID)):
			add("encryption", dynamodb.UpdateTableInput{SSESpecification: kit.To[*types.SSESpecification](sse)})
		}
	}
	if c.Changed("TableClass") && cmp.Or(wanted.TableClass, "STANDARD") != cmp.Or(now.TableClass, "STANDARD") {
		add("class", dynamodb.UpdateTableInput{TableClass: types.TableClass(wanted.TableClass)})
	}
	if c.Changed("DeletionProtectionEnabled") && aws.ToBool(wanted.DeletionProtectionEnabled) != aws.ToBool(now.DeletionProtectionEnabled) {
		add("protection", dynamodb.UpdateTableInput{DeletionProtectionEnabled: wanted.DeletionProtectionEnabled})
	}
	return changes
}

// keyChanges tells whether an encrypted table is to get another key than the one with this ARN.
func keyChanges(c *tableCall, arn string) bool {
	wanted := c.Props.SSESpecification.KMSMasterKeyID
	if kit.NamesKey(wanted, arn) {
		return false
	}
	return slices.ContainsFunc(c.Priors, func(prior *tableProperties) bool {
		return kit.Or(prior.SSESpecification, encryption{}).KMSMasterKeyID != wanted
	})
}
