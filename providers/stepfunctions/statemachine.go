package stepfunctions

import (
	"cmp"
	"errors"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/s3file"
)

type machineProperties struct {
	StateMachineName        string `sdk:"Name"`
	StateMachineType        string `default:"STANDARD" oneof:"STANDARD EXPRESS" sdk:"Type"`
	RoleArn                 string `cfn:",required"`
	DefinitionString        string
	Definition              kit.Document      `sdk:"-"`
	DefinitionS3Location    *s3file.Location  `cfn:",writeonly"`
	DefinitionSubstitutions map[string]string `cfn:",writeonly"`
	LoggingConfiguration    *struct {
		Level                string `default:"OFF" oneof:"ALL ERROR FATAL OFF"`
		IncludeExecutionData *bool  `default:"false"`
		Destinations         []types.LogDestination
	}
	TracingConfiguration *struct {
		Enabled *bool `default:"false"`
	}
	EncryptionConfiguration *struct {
		Type                         string `cfn:",required" default:"AWS_OWNED_KEY"`
		KmsKeyID                     string `cfn:"KmsKeyId"`
		KmsDataKeyReusePeriodSeconds *int32 `cfn:",computed" range:"60 900"`
	}
	Tags kit.Tags
}

// maxExpansion bounds a definition while it is substituted. Step Functions enforces the exact limit.
const maxExpansion = 4 << 20

type machineCall = kit.Call[*sfn.Client, machineProperties]

func stateMachine() kit.Type[*sfn.Client, machineProperties] {
	return kit.Type[*sfn.Client, machineProperties]{
		Facts: kit.Facts{
			// CreateStateMachine returns a machine that has the same name and definition.
			Creation: kit.Adopts,
			Eventual: true,
			Name:     &kit.Name{Property: "StateMachineName", Max: 80, FromID: kit.After(":")},
			Errors:   map[string]providers.Class{"ConflictException": providers.Transient},
		},
		Validate: func(p *machineProperties) error {
			if inline := p.DefinitionString != "" || p.Definition != ""; inline == (p.DefinitionS3Location != nil) || p.DefinitionString != "" && p.Definition != "" {
				return errors.New("give exactly one of Definition, DefinitionString and DefinitionS3Location")
			}
			_, err := p.definition()
			return err
		},
		ID: func(c *machineCall) string { return c.ARN("states", "stateMachine:"+c.Name) },
		Describe: func(c *machineCall) {
			c.Attr("Arn", c.ID)
			c.Attr("Name", c.Name)
		},
		Create: createMachine,
		Read:   readMachine,
		Update: updateMachine,
		// The machine lingers until its executions end, but can start no more. Nothing waits for that but a create
		// of the same name.
		Delete: func(c *machineCall) error {
			return kit.Err(c.Client.DeleteStateMachine(c.Ctx, &sfn.DeleteStateMachineInput{StateMachineArn: &c.ID}))
		},
		Tagging: kit.Tagging[*sfn.Client, machineProperties]{
			Add: func(c *machineCall, tags map[string]string) error {
				return kit.Err(c.Client.TagResource(c.Ctx, &sfn.TagResourceInput{ResourceArn: &c.ID, Tags: kit.To[[]types.Tag](tags)}))
			},
			Remove: func(c *machineCall, keys []string) error {
				return kit.Err(c.Client.UntagResource(c.Ctx, &sfn.UntagResourceInput{ResourceArn: &c.ID, TagKeys: keys}))
			},
		},
	}
}

// definition replaces each ${key} that has a substitution, as text, and then those that the values bring in, as
// CloudFormation's handler does.
func (p *machineProperties) definition() (string, error) {
	var pairs []string
	for _, key := range kit.Keys(p.DefinitionSubstitutions) {
		pairs = append(pairs, "${"+key+"}", p.DefinitionSubstitutions[key])
	}
	replacer, text := strings.NewReplacer(pairs...), cmp.Or(p.DefinitionString, string(p.Definition))
	// Without a cycle, no chain of values is longer than their number.
	for range len(p.DefinitionSubstitutions) + 1 {
		size, done := len(text), true
		for i := 0; i < len(pairs); i += 2 {
			count := strings.Count(text, pairs[i])
			size, done = size+count*(len(pairs[i+1])-len(pairs[i])), done && count == 0
		}
		if done {
			return text, nil
		}
		if size > maxExpansion {
			return "", errors.New("with its DefinitionSubstitutions, the definition is far longer than the limit of 1 MB; shorten their values")
		}
		text = replacer.Replace(text)
	}
	return "", errors.New("a value of DefinitionSubstitutions leads back to its own ${key}; break the cycle")
}

// noteRevision uses the name that PublishStateMachineVersion takes for a machine that was never updated.
func noteRevision(c *machineCall, revision *string) {
	c.Attr("StateMachineRevisionId", cmp.Or(aws.ToString(revision), "INITIAL"))
}

func createMachine(c *machineCall) error {
	definition, err := definitionToSend(c)
	if err != nil {
		return err
	}
	input := kit.To[*sfn.CreateStateMachineInput](c.Props)
	input.Definition = &definition
	_, err = c.Client.CreateStateMachine(c.Ctx, input)
	if kit.Code(err) == "StateMachineDeleting" {
		return &providers.Error{Class: providers.Transient, Patient: true, Err: err}
	}
	noteRevision(c, nil)
	return err
}

func updateMachine(c *machineCall) error {
	definition, err := definitionToSend(c)
	if err != nil {
		return err
	}
	input := kit.To[*sfn.UpdateStateMachineInput](c.Props)
	input.StateMachineArn, input.Definition = &c.ID, &definition
	out, err := c.Client.UpdateStateMachine(c.Ctx, input)
	if err == nil {
		noteRevision(c, out.RevisionId)
	}
	return err
}

func readMachine(c *machineCall) (*machineProperties, error) {
	live, err := c.Client.DescribeStateMachine(c.Ctx, &sfn.DescribeStateMachineInput{StateMachineArn: &c.ID})
	if err != nil {
		return nil, err
	}
	if live.Status == types.StateMachineStatusDeleting {
		return nil, kit.NotFound()
	}
	noteRevision(c, live.RevisionId)
	p, definition := kit.To[*machineProperties](live), kit.Document(aws.ToString(live.Definition))
	switch declared, err := c.Props.definition(); {
	case c.Props.DefinitionS3Location != nil: // The file may have changed or gone since, so there is nothing to compare with.
	case err == nil && reflect.DeepEqual(definition.Value(), kit.Document(declared).Value()):
		p.Definition, p.DefinitionString = c.Props.Definition, c.Props.DefinitionString
	case c.Props.Definition != "":
		p.Definition = definition
	default:
		p.DefinitionString = string(definition)
	}
	if key, declared := p.EncryptionConfiguration, c.Props.EncryptionConfiguration; key != nil && declared != nil {
		key.KmsKeyID = kit.KeyAsDeclared(declared.KmsKeyID, key.KmsKeyID)
	}
	tags, err := c.Client.ListTagsForResource(c.Ctx, &sfn.ListTagsForResourceInput{ResourceArn: &c.ID})
	kit.Mirror(p, tags)
	return p, err
}
