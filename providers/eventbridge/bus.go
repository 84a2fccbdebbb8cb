package eventbridge

import (
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"updraft/providers/internal/kit"
)

type busProperties struct {
	Name             string  `cfn:",required"`
	Description      *string `default:""`
	KmsKeyIdentifier *string `default:""`
	DeadLetterConfig *types.DeadLetterConfig
	LogConfig        *struct {
		IncludeDetail string `default:"NONE" oneof:"FULL NONE"`
		Level         string `default:"OFF" oneof:"INFO ERROR TRACE OFF"`
	}
	Policy kit.Document
	Tags   kit.Tags
}

type busCall = kit.Call[*eventbridge.Client, busProperties]

func bus() kit.Type[*eventbridge.Client, busProperties] {
	return kit.Type[*eventbridge.Client, busProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses,
			Name:     &kit.Name{Property: "Name", Max: 256},
			ByDesign: map[string]string{"EventSourceName": "Only a partner can make the source that a test of it would need."},
		},
		Validate: func(p *busProperties) error {
			statements := statementsOf(p.Policy)
			if bySid := kit.Keyed(statements, sidOf); p.Policy != "" && (len(bySid) == 0 || len(bySid) < len(statements) || bySid[""] != nil) {
				return errors.New("each statement of Policy needs a Sid of its own, and there must be one")
			}
			return nil
		},
		Describe: func(c *busCall) {
			c.Attr("Arn", busARN(c.Operation, c.ID))
			c.Attr("Name", c.ID)
			c.Attr("Policy", string(c.Props.Policy))
		},
		Create: func(c *busCall) error {
			return kit.Err(c.Client.CreateEventBus(c.Ctx, kit.To[*eventbridge.CreateEventBusInput](c.Props)))
		},
		Read:   readBus,
		Update: updateBus,
		Delete: func(c *busCall) error {
			return kit.Err(c.Client.DeleteEventBus(c.Ctx, &eventbridge.DeleteEventBusInput{Name: &c.ID}))
		},
		Settings: []kit.Setting[*eventbridge.Client, busProperties]{{On: []string{"Policy"}, Put: putBusPolicy}},
		Tagging:  tagging[busProperties](func(o *kit.Operation) string { return busARN(o, o.ID) }),
	}
}

// updateBus checks the reply for what was removed, since the API documents no way to unset a key or a queue.
func updateBus(c *busCall) error {
	input := kit.To[*eventbridge.UpdateEventBusInput](c.Props)
	if input.DeadLetterConfig == nil && c.Changed("DeadLetterConfig") {
		input.DeadLetterConfig = &types.DeadLetterConfig{}
	}
	out, err := c.Client.UpdateEventBus(c.Ctx, input)
	if err != nil {
		return err
	}
	live := map[string]*string{"KmsKeyIdentifier": out.KmsKeyIdentifier, "DeadLetterConfig.Arn": kit.Or(out.DeadLetterConfig, types.DeadLetterConfig{}).Arn}
	for _, path := range kit.Keys(live) {
		if c.Changed(path) && !c.Declares(path) && aws.ToString(live[path]) != "" {
			c.Warn("EventBridge kept %s, which the template no longer has. Remove it in the console.", path)
		}
	}
	return nil
}

func describeBus(c *busCall) (*busProperties, error) {
	out, err := c.Client.DescribeEventBus(c.Ctx, &eventbridge.DescribeEventBusInput{Name: &c.ID})
	return kit.To[*busProperties](out), err
}

// busPermission is an AWS::Events::EventBusPolicy, which adds one statement to a bus's policy.
type busPermission struct {
	StatementID string `cfn:"StatementId"`
}

func readBus(c *busCall) (*busProperties, error) {
	p, err := describeBus(c)
	if err != nil {
		return nil, err
	}
	p.KmsKeyIdentifier = kit.Optional(kit.KeyAsDeclared(aws.ToString(c.Props.KmsKeyIdentifier), aws.ToString(p.KmsKeyIdentifier)))
	siblings := kit.Siblings[busPermission](c.Operation, "AWS::Events::EventBusPolicy")
	declared := kit.Keyed(statementsOf(c.Props.Policy), sidOf)
	p.Policy = withStatements(p.Policy, slices.DeleteFunc(statementsOf(p.Policy), func(statement any) bool {
		return slices.Contains(siblings, busPermission{sidOf(statement)}) || c.SiblingsUnknown() && declared[sidOf(statement)] == nil
	}))
	return p, nil
}

// putBusPolicy leaves the statements that others added. The API does not say whether PutPermission merges or
// overwrites, so it is sent theirs too, and what we no longer declare is removed by name.
func putBusPolicy(c *busCall) error {
	declared := func(p *busProperties) map[string]any { return kit.Keyed(statementsOf(p.Policy), sidOf) }
	_, remove := kit.Diff(c, declared)
	if policy := c.Props.Policy; policy != "" {
		if !c.Creating() {
			live, err := describeBus(c)
			if err != nil {
				return err
			}
			others := slices.DeleteFunc(statementsOf(live.Policy), func(statement any) bool {
				return declared(c.Props)[sidOf(statement)] != nil || slices.Contains(remove, sidOf(statement))
			})
			policy = withStatements(policy, append(statementsOf(policy), others...))
		}
		if _, err := c.Client.PutPermission(c.Ctx, &eventbridge.PutPermissionInput{EventBusName: &c.ID, Policy: policy.Text()}); err != nil {
			return err
		}
	}
	for _, sid := range remove {
		if err := kit.IgnoreMissing(c.Client.RemovePermission(c.Ctx, &eventbridge.RemovePermissionInput{EventBusName: &c.ID, StatementId: &sid})); err != nil {
			return err
		}
	}
	return nil
}

func statementsOf(policy kit.Document) []any {
	object, _ := policy.Value().(map[string]any)
	if list, ok := object["Statement"].([]any); ok || object["Statement"] == nil {
		return list
	}
	return []any{object["Statement"]}
}

func sidOf(statement any) string {
	object, _ := statement.(map[string]any)
	sid, _ := object["Sid"].(string)
	return sid
}

// withStatements returns a policy with other statements, or "" if there are none.
func withStatements(policy kit.Document, statements []any) kit.Document {
	object, ok := policy.Value().(map[string]any)
	if !ok || len(statements) == 0 {
		return ""
	}
	object["Statement"] = statements
	return kit.DocumentOf(object)
}
