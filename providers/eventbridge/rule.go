package eventbridge

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"

	"updraft/providers/internal/kit"
)

const defaultBus = "default"

type ruleProperties struct {
	Name               string
	EventBusName       string
	Description        string
	EventPattern       kit.Document
	ScheduleExpression string
	State              string `default:"ENABLED" oneof:"ENABLED DISABLED ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"`
	RoleArn            string
	Targets            []target `by:"Id"`
	Tags               kit.Tags
}

type ruleCall = kit.Call[*eventbridge.Client, ruleProperties]

func rule() kit.Type[*eventbridge.Client, ruleProperties] {
	return kit.Type[*eventbridge.Client, ruleProperties]{
		Facts:    kit.Facts{Creation: kit.Adopts, Name: &kit.Name{Property: "Name", Max: 64, FromID: kit.After("/")}},
		Validate: validateRule,
		Prepare: func(c *ruleCall) error {
			if len(c.Priors) > 0 && busARN(c.Operation, c.Old.EventBusName) != busARN(c.Operation, c.Props.EventBusName) {
				return kit.NotUpdatable("EventBusName")
			}
			return nil
		},
		Find: func(c *ruleCall) (string, error) {
			live, err := describeRule(c)
			if err != nil {
				return "", err
			}
			return aws.ToString(live.Arn), nil
		},
		Describe: func(c *ruleCall) {
			c.Attr("Arn", c.ID)
			c.Attr("RuleName", c.Name)
			c.Ref = c.Name
			// A bus of another account stands as its ARN.
			if bus := strings.TrimPrefix(busARN(c.Operation, c.Props.EventBusName), c.ARN("events", "event-bus/")); bus != defaultBus {
				c.Ref = kit.JoinID(bus, c.Name)
			}
		},
		Create: func(c *ruleCall) error {
			out, err := c.Client.PutRule(c.Ctx, kit.To[*eventbridge.PutRuleInput](c.Props))
			if err == nil {
				c.Created(aws.ToString(out.RuleArn))
			}
			return err
		},
		Read: readRule,
		Update: func(c *ruleCall) error {
			// PutRule clears what it is not given, and makes the rule again if it is gone, without our tag.
			if _, err := describeRule(c); err != nil {
				return err
			}
			input := kit.To[*eventbridge.PutRuleInput](c.Props)
			input.Tags = nil
			return kit.Err(c.Client.PutRule(c.Ctx, input))
		},
		Delete:   deleteRule,
		Settings: []kit.Setting[*eventbridge.Client, ruleProperties]{{On: []string{"Targets"}, Put: putTargets, Read: readTargets}},
		Tagging:  tagging[ruleProperties](func(o *kit.Operation) string { return o.ID }),
	}
}

// busARN returns the ARN of a bus that is given by name, by ARN or not at all.
func busARN(o *kit.Operation, bus string) string {
	if strings.HasPrefix(bus, "arn:") {
		return bus
	}
	return o.ARN("events", "event-bus/"+cmp.Or(bus, defaultBus))
}

func (p *ruleProperties) bus() *string { return kit.Optional(p.EventBusName) }

func validateRule(p *ruleProperties) error {
	if p.EventPattern == "" && p.ScheduleExpression == "" {
		return errors.New("EventPattern or ScheduleExpression is required")
	}
	if twice := len(p.Targets) - len(targetsByID(p)); twice > 0 {
		return fmt.Errorf("each of Targets needs an Id of its own, and %d repeat one", twice)
	}
	return nil
}

func describeRule(c *ruleCall) (*eventbridge.DescribeRuleOutput, error) {
	return c.Client.DescribeRule(c.Ctx, &eventbridge.DescribeRuleInput{Name: &c.Name, EventBusName: c.Props.bus()})
}

func readRule(c *ruleCall) (*ruleProperties, error) {
	live, err := describeRule(c)
	if err != nil {
		return nil, err
	}
	if aws.ToString(live.Arn) != c.ID {
		return nil, kit.NotFound() // An import's id is not on the bus that the template names.
	}
	p := kit.To[*ruleProperties](live)
	p.EventBusName = c.Props.EventBusName
	return p, nil
}

// deleteRule takes off the targets first, as EventBridge demands. It lists them only if the recorded ones turn
// out not to be all.
func deleteRule(c *ruleCall) error {
	remove := func(p *ruleProperties) error {
		if err := removeTargets(c, kit.Keys(targetsByID(p))); err != nil {
			return err
		}
		return kit.Err(c.Client.DeleteRule(c.Ctx, &eventbridge.DeleteRuleInput{Name: &c.Name, EventBusName: c.Props.bus()}))
	}
	err := remove(c.Props)
	if kit.Code(err) != "ValidationException" {
		return err
	}
	var rest ruleProperties
	if err := readTargets(c, &rest); err != nil {
		return err
	}
	return remove(&rest)
}
