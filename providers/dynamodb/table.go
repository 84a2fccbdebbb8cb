package dynamodb

import (
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type tableProperties struct {
	TableName                 string
	AttributeDefinitions      []attribute  `by:"AttributeName"`
	KeySchema                 []keyElement `cfn:",required"`
	BillingMode               string       `default:"PROVISIONED" oneof:"PROVISIONED PAY_PER_REQUEST"`
	ProvisionedThroughput     *throughput
	OnDemandThroughput        *onDemandLimits
	GlobalSecondaryIndexes    []globalIndex `by:"IndexName"`
	LocalSecondaryIndexes     []localIndex  `by:"IndexName"`
	TableClass                string        `default:"STANDARD"`
	DeletionProtectionEnabled *bool         `default:"false"`
	StreamSpecification       *struct {
		StreamViewType string `cfn:",required"`
	}
	SSESpecification                 *encryption
	PointInTimeRecoverySpecification *recovery
	TimeToLiveSpecification          *expiry
	Tags                             kit.Tags
}

type attribute struct {
	AttributeName string `cfn:",required"`
	AttributeType string `cfn:",required" oneof:"S N B"`
}

type keyElement struct {
	AttributeName string `cfn:",required"`
	KeyType       string `cfn:",required" oneof:"HASH RANGE"`
}

type throughput struct {
	ReadCapacityUnits  int64 `cfn:",required"`
	WriteCapacityUnits int64 `cfn:",required"`
}

// onDemandLimits uses -1 for no limit.
type onDemandLimits struct {
	MaxReadRequestUnits  *int64 `default:"-1"`
	MaxWriteRequestUnits *int64 `default:"-1"`
}

type localIndex struct {
	IndexName  string       `cfn:",required"`
	KeySchema  []keyElement `cfn:",required"`
	Projection struct {
		ProjectionType   string
		NonKeyAttributes []string `cfn:",unordered"`
	} `cfn:",required"`
}

type globalIndex struct {
	localIndex
	ProvisionedThroughput *throughput
	OnDemandThroughput    *onDemandLimits
}

type encryption struct {
	SSEEnabled     *bool  `cfn:",required" default:"false" sdk:"Enabled"`
	SSEType        string `default:"KMS"`
	KMSMasterKeyID string `cfn:"KMSMasterKeyId,computed"`
}

type recovery struct {
	PointInTimeRecoveryEnabled *bool  `default:"false"`
	RecoveryPeriodInDays       *int32 `default:"35" range:"1 35"`
}

type expiry struct {
	Enabled       *bool `cfn:",required" default:"false"`
	AttributeName string
}

type tableCall = kit.Call[*dynamodb.Client, tableProperties]

func table() kit.Type[*dynamodb.Client, tableProperties] {
	return kit.Type[*dynamodb.Client, tableProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses,
			Name:     &kit.Name{Property: "TableName", Max: 255},
			Replace:  []string{"KeySchema", "LocalSecondaryIndexes"},
			// Filling a new index of a large table takes hours.
			Poll:     kit.Poll{First: 500 * time.Millisecond, Timeout: 12 * time.Hour},
			Errors:   map[string]providers.Class{"ContinuousBackupsUnavailableException": providers.Transient},
			ByDesign: map[string]string{"ImportSourceSpecification": "An import is another API, with a life cycle of its own."},
		},
		Validate: validateTable,
		Prepare:  checkTableChange,
		Create:   createTable,
		Read:     readTable,
		Update:   updateTable,
		Delete:   deleteTable,
		Status:   tableStatus,
		Settings: []kit.Setting[*dynamodb.Client, tableProperties]{
			{On: []string{"PointInTimeRecoverySpecification"}, Put: putRecovery, Read: readRecovery},
			{On: []string{"TimeToLiveSpecification"}, Put: putExpiry, Read: readExpiry},
		},
		Tagging: kit.Tagging[*dynamodb.Client, tableProperties]{
			List: settledTableTags,
			Add: func(c *tableCall, tags map[string]string) error {
				return kit.Err(c.Client.TagResource(c.Ctx, &dynamodb.TagResourceInput{ResourceArn: tableARN(c), Tags: kit.To[[]types.Tag](tags)}))
			},
			Remove: func(c *tableCall, keys []string) error {
				return kit.Err(c.Client.UntagResource(c.Ctx, &dynamodb.UntagResourceInput{ResourceArn: tableARN(c), TagKeys: keys}))
			},
		},
		HoldsData: func(c *tableCall) (bool, error) {
			// DescribeTable's ItemCount can be six hours old.
			out, err := c.Client.Scan(c.Ctx, &dynamodb.ScanInput{TableName: &c.ID, Limit: aws.Int32(1), Select: types.SelectCount, ConsistentRead: aws.Bool(true)})
			return err == nil && out.Count > 0, err
		},
		Obstacles: func(c *tableCall) ([]string, error) {
			live, err := describeTable(c)
			if err != nil || !aws.ToBool(live.DeletionProtectionEnabled) {
				return nil, err
			}
			return []string{"deletion protection is on: deploy it with DeletionProtectionEnabled: false first"}, nil
		},
	}
}

func tableARN(c *tableCall) *string { return new(c.ARN("dynamodb", "table/"+c.ID)) }

func (p *tableProperties) onDemand() bool {
	return p.BillingMode == string(types.BillingModePayPerRequest)
}

func validateTable(p *tableProperties) error {
	if !p.onDemand() && p.ProvisionedThroughput == nil {
		return errors.New("ProvisionedThroughput is required unless BillingMode is PAY_PER_REQUEST")
	}
	if ttl := p.TimeToLiveSpecification; ttl != nil && *ttl.Enabled && ttl.AttributeName == "" {
		return errors.New("TimeToLiveSpecification.AttributeName is required when it is enabled")
	}
	for _, index := range p.GlobalSecondaryIndexes {
		if !p.onDemand() && index.ProvisionedThroughput == nil {
			return fmt.Errorf("the index %s needs ProvisionedThroughput unless BillingMode is PAY_PER_REQUEST", index.IndexName)
		}
	}
	return nil
}

// capacity is nil for the zeros by which a template may say on-demand.
func capacity(t *throughput) *throughput {
	if t == nil || *t == (throughput{}) {
		return nil
	}
	return t
}

func dropZeroCapacity(p *tableProperties) {
	p.ProvisionedThroughput = capacity(p.ProvisionedThroughput)
	for i, index := range p.GlobalSecondaryIndexes {
		p.GlobalSecondaryIndexes[i].ProvisionedThroughput = capacity(index.ProvisionedThroughput)
	}
}

func createTable(c *tableCall) error {
	dropZeroCapacity(c.Props)
	input := kit.To[*dynamodb.CreateTableInput](c.Props)
	if input.StreamSpecification != nil {
		input.StreamSpecification.StreamEnabled = new(true)
	}
	// DynamoDB refuses an empty list of indexes.
	if len(input.GlobalSecondaryIndexes) == 0 {
		input.GlobalSecondaryIndexes = nil
	}
	if len(input.LocalSecondaryIndexes) == 0 {
		input.LocalSecondaryIndexes = nil
	}
	out, err := c.Client.CreateTable(c.Ctx, input)
	if kit.Code(err) == "ResourceInUseException" {
		return &providers.Error{Class: providers.AlreadyExists, Err: err}
	}
	if err == nil && out.TableDescription != nil && noteTable(c, out.TableDescription) == kit.Ready {
		c.Settled()
	}
	return err
}

func describeTable(c *tableCall) (*types.TableDescription, error) {
	out, err := c.Client.DescribeTable(c.Ctx, &dynamodb.DescribeTableInput{TableName: &c.ID})
	if err != nil {
		return nil, err
	}
	if out.Table == nil {
		return nil, kit.NotFound()
	}
	return out.Table, nil
}

func streamView(live *types.TableDescription) types.StreamViewType {
	if stream := live.StreamSpecification; stream != nil && aws.ToBool(stream.StreamEnabled) {
		return stream.StreamViewType
	}
	return ""
}

// noteTable sets the attributes and returns the status.
func noteTable(c *tableCall, live *types.TableDescription) kit.Status {
	c.Attr("Arn", live.TableArn)
	c.Attr("StreamArn", nil)
	if streamView(live) != "" {
		c.Attr("StreamArn", live.LatestStreamArn)
	}
	busy := live.TableStatus == types.TableStatusCreating || live.TableStatus == types.TableStatusUpdating ||
		live.SSEDescription != nil && live.SSEDescription.Status == types.SSEStatusUpdating
	for _, index := range live.GlobalSecondaryIndexes {
		busy = busy || index.IndexStatus != "" && index.IndexStatus != types.IndexStatusActive
	}
	switch {
	case live.TableStatus == types.TableStatusDeleting:
		return kit.Deleting
	case busy:
		return kit.Busy
	}
	return kit.Ready
}

func tableStatus(c *tableCall) (kit.Status, error) {
	live, err := describeTable(c)
	if err != nil {
		return 0, err
	}
	return noteTable(c, live), nil
}

func deleteTable(c *tableCall) error {
	_, err := c.Client.DeleteTable(c.Ctx, &dynamodb.DeleteTableInput{TableName: &c.ID})
	if kit.Code(err) == "ResourceInUseException" {
		return kit.ErrPending // It is being changed, or deleted by an earlier call.
	}
	return err
}

func readTable(c *tableCall) (*tableProperties, error) {
	live, err := describeTable(c)
	if err != nil {
		return nil, err
	}
	noteTable(c, live)
	p := tableFrom(live)
	// DynamoDB gives the key's ARN, however the template named the key.
	if sse, declared := p.SSESpecification, c.Props.SSESpecification; sse != nil && declared != nil {
		sse.KMSMasterKeyID = kit.KeyAsDeclared(declared.KMSMasterKeyID, sse.KMSMasterKeyID)
	}
	if capacity(c.Props.ProvisionedThroughput) == nil && p.ProvisionedThroughput == nil {
		p.ProvisionedThroughput = c.Props.ProvisionedThroughput
	}
	// Where a scaling target manages the capacity, its value is no drift.
	for _, target := range kit.Siblings[scalingTarget](c.Operation, "AWS::ApplicationAutoScaling::ScalableTarget") {
		target.keepDeclared(c, p)
	}
	return p, nil
}

type scalingTarget struct {
	ResourceID string `cfn:"ResourceId"`
}

func (t scalingTarget) keepDeclared(c *tableCall, p *tableProperties) {
	if t.ResourceID == "table/"+c.ID {
		p.ProvisionedThroughput = c.Props.ProvisionedThroughput
	}
	for i, index := range p.GlobalSecondaryIndexes {
		if t.ResourceID == "table/"+c.ID+"/index/"+index.IndexName {
			p.GlobalSecondaryIndexes[i].ProvisionedThroughput = indexesByName(c.Props)[index.IndexName].ProvisionedThroughput
		}
	}
}

func tableFrom(live *types.TableDescription) *tableProperties {
	p := kit.To[*tableProperties](live)
	kit.Mirror(p, live.BillingModeSummary)
	kit.Mirror(p, live.TableClassSummary)
	if p.onDemand() { // It has no capacity, whatever numbers stand there.
		p.ProvisionedThroughput = nil
		for i := range p.GlobalSecondaryIndexes {
			p.GlobalSecondaryIndexes[i].ProvisionedThroughput = nil
		}
	}
	if streamView(live) == "" {
		p.StreamSpecification = nil
	}
	if sse := live.SSEDescription; sse != nil && sse.Status != types.SSEStatusDisabled {
		p.SSESpecification = &encryption{new(true), string(sse.SSEType), aws.ToString(sse.KMSMasterKeyArn)}
	}
	return p
}

// settledTableTags waits for a table that a create is looking for. Until it is ACTIVE, DynamoDB says of its tags that
// the table does not exist, or that there are none, and it would be taken for absent or for another's.
func settledTableTags(c *tableCall) (map[string]string, error) {
	if c.Creating() {
		live, err := describeTable(c)
		if err != nil {
			return nil, err
		}
		if live.TableStatus == types.TableStatusCreating {
			return nil, kit.ErrPending
		}
	}
	return listTableTags(c)
}

func listTableTags(c *tableCall) (map[string]string, error) {
	tags := map[string]string{}
	for input := (&dynamodb.ListTagsOfResourceInput{ResourceArn: tableARN(c)}); ; {
		out, err := c.Client.ListTagsOfResource(c.Ctx, input)
		if err != nil {
			return nil, err
		}
		for _, tag := range out.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		if input.NextToken = out.NextToken; out.NextToken == nil {
			return tags, nil
		}
	}
}

func putRecovery(c *tableCall) error {
	wanted := kit.Or(c.Props.PointInTimeRecoverySpecification, recovery{})
	if !aws.ToBool(wanted.PointInTimeRecoveryEnabled) {
		if c.Creating() {
			return nil
		}
		wanted = recovery{PointInTimeRecoveryEnabled: new(false)}
	}
	return kit.Err(c.Client.UpdateContinuousBackups(c.Ctx, &dynamodb.UpdateContinuousBackupsInput{
		TableName: &c.ID, PointInTimeRecoverySpecification: kit.To[*types.PointInTimeRecoverySpecification](wanted),
	}))
}

func readRecovery(c *tableCall, p *tableProperties) error {
	out, err := c.Client.DescribeContinuousBackups(c.Ctx, &dynamodb.DescribeContinuousBackupsInput{TableName: &c.ID})
	if err != nil || out.ContinuousBackupsDescription == nil {
		return err
	}
	live := out.ContinuousBackupsDescription.PointInTimeRecoveryDescription
	if live != nil && live.PointInTimeRecoveryStatus == types.PointInTimeRecoveryStatusEnabled {
		p.PointInTimeRecoverySpecification = &recovery{new(true), live.RecoveryPeriodInDays}
	}
	return nil
}

// expiryAttribute returns the attribute by which items expire, or "".
func expiryAttribute(c *tableCall) (string, error) {
	out, err := c.Client.DescribeTimeToLive(c.Ctx, &dynamodb.DescribeTimeToLiveInput{TableName: &c.ID})
	if err != nil {
		return "", err
	}
	live := kit.Or(out.TimeToLiveDescription, types.TimeToLiveDescription{})
	if live.TimeToLiveStatus == types.TimeToLiveStatusEnabled || live.TimeToLiveStatus == types.TimeToLiveStatusEnabling {
		return aws.ToString(live.AttributeName), nil
	}
	return "", nil
}

func (p *tableProperties) expiryAttribute() string {
	if ttl := p.TimeToLiveSpecification; ttl != nil && aws.ToBool(ttl.Enabled) {
		return ttl.AttributeName
	}
	return ""
}

// putExpiry reads first: DynamoDB refuses to set what is already set, and disabling needs the attribute.
func putExpiry(c *tableCall) error {
	wanted, current := c.Props.expiryAttribute(), ""
	if !c.Creating() || c.Request.Resumed {
		var err error
		if current, err = expiryAttribute(c); err != nil {
			return err
		}
	}
	if wanted == current {
		return nil
	}
	change := &types.TimeToLiveSpecification{Enabled: new(true), AttributeName: &wanted}
	if wanted == "" {
		change = &types.TimeToLiveSpecification{Enabled: new(false), AttributeName: &current}
	}
	return kit.Err(c.Client.UpdateTimeToLive(c.Ctx, &dynamodb.UpdateTimeToLiveInput{TableName: &c.ID, TimeToLiveSpecification: change}))
}

func readExpiry(c *tableCall, p *tableProperties) error {
	name, err := expiryAttribute(c)
	if name != "" {
		p.TimeToLiveSpecification = &expiry{new(true), name}
	} else if c.Props.expiryAttribute() == "" {
		p.TimeToLiveSpecification = c.Props.TimeToLiveSpecification // A disabled setting keeps no name.
	}
	return err
}
