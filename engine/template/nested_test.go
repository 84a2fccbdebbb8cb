package template_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/template"
	"updraft/engine/value"
)

func stack(file, properties string) string {
	return "{Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://b/" + file + "', " + properties + "}}"
}

func TestNestedStacksJoinOneGraph(t *testing.T) {
	loaded := load(t, `
Resources:
  Reader: {Type: A::B::C, Properties: {Arn: !GetAtt App.Outputs.Arn, Id: !Ref App}}
  App:
    Type: AWS::CloudFormation::Stack
    DependsOn: First
    DeletionPolicy: Retain
    Properties:
      TemplateURL: https://b/app
      Parameters: {Key: !GetAtt Key.Arn, Size: "{{resolve:ssm:/app/size}}"}
      Tags: [{Key: tier, Value: app}]
  Key: {Type: AWS::KMS::Key}
  First: {Type: A::B::C}
Outputs:
  Name: {Value: !GetAtt App.Outputs.Name}`, files(map[string]string{
		"https://b/app": `
Parameters: {Key: {Type: String}, Size: {Type: String, AllowedValues: [large]}}
Conditions: {HasKey: !Not [!Equals [!Ref Key, ""]]}
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: !Ref Size, KmsMasterKeyId: !If [HasKey, !Ref Key, none]}}
  Inner: ` + stack("inner", "") + `
Outputs:
  Arn: {Value: !GetAtt Queue.Arn, Export: {Name: arn}}
  Name: {Value: !GetAtt Inner.Outputs.Name}`,
		"https://b/inner": topic + `Outputs: {Name: {Value: !Sub "${AWS::StackName} ${AWS::StackId}"}}`,
	}), func(in *template.Input) { in.Tags = map[string]string{"team": "shop"} })

	assert.Equal(t, []string{"First", "Key", "App/Inner/Topic", "App/Inner", "App/Queue", "App", "Reader"}, addresses(loaded))
	app, queue, reader := resource(t, loaded, "App"), resource(t, loaded, "App/Queue"), resource(t, loaded, "Reader")
	assert.Empty(t, app.Properties)
	assert.Equal(t, []string{"App/Inner", "App/Queue", "First", "Key"}, app.Needs)
	assert.JSONEq(t, `{"QueueName": "large", "KmsMasterKeyId": "<Key.Arn>",
		"Tags": [{"Key": "team", "Value": "shop"}, {"Key": "tier", "Value": "app"}]}`, finished(t, queue, nil))
	assert.Equal(t, []string{"Key"}, queue.Reads)
	assert.Equal(t, []string{"First", "Key"}, resource(t, loaded, "App/Inner/Topic").Needs)
	assert.Equal(t, template.Retain, resource(t, loaded, "App/Inner/Topic").DeletionPolicy)
	assert.JSONEq(t, `{"Arn": "<App/Queue.Arn>", "Id": "`+template.StackIDOf(stackID, "App")+`"}`, finished(t, reader, nil))
	assert.Equal(t, []string{"App", "App/Queue"}, reader.Needs)

	require.Len(t, loaded.Outputs, 2)
	assert.Equal(t, [2]string{"App/Arn", "arn"}, [2]string{loaded.Outputs[0].Name, loaded.Outputs[0].Export})
	id := template.StackIDOf(stackID, "App/Inner")
	assert.Equal(t, strings.Split(id, "/")[1]+" "+id, loaded.Outputs[1].Value)
}

func TestStackIDOf(t *testing.T) {
	assert.Equal(t, stackID, template.StackIDOf(stackID, ""))
	assert.Regexp(t, `^arn:aws:cloudformation:eu-west-1:111122223333:stack/Shop-A-B-[A-Z2-7]{12}/\w{8}(-\w{4}){3}-\w{12}$`, template.StackIDOf(stackID, "A/B"))
	long := strings.Repeat("A", 200)
	first, second := strings.Split(template.StackIDOf(stackID, long+"1"), "/")[1], strings.Split(template.StackIDOf(stackID, long+"2"), "/")[1]
	assert.Len(t, first, 128)
	assert.NotEqual(t, first, second)
}

func TestParametersThatComeFromResources(t *testing.T) {
	loaded := load(t, `
Resources:
  Source: {Type: A::B::C}
  Child: `+stack("child", "Parameters: {List: !GetAtt Source.List, Key: !Ref Source, Hidden: !Ref Source}"), files(map[string]string{
		"https://b/child": `
Transform: AWS::LanguageExtensions
Parameters:
  List: {Type: CommaDelimitedList}
  Key: {Type: String, MinLength: 1}
  Hidden: {Type: String, NoEcho: true}
Mappings: {M: {Ref: {Size: 1}, big: {Size: 2}}}
Conditions: {Unused: !Equals [!Ref Key, a], Decided: !And [!Condition Unused, !Equals [a, b]]}
Resources:
  R:
    Type: A::B::C
    Properties:
      List: !Ref List
      Size: !FindInMap [M, !Ref Key, Size, {DefaultValue: !Ref AWS::NoValue}]
      Decided: !If [Decided, 1, 2]
  S: {Type: A::B::C, Properties: {V: !Ref Hidden}}`,
	}))
	r := resource(t, loaded, "Child/R")
	assert.JSONEq(t, `{"List": ["a", "b"], "Size": 2, "Decided": 2}`, finished(t, r, world{"Source.List": "a, b", "Source": "big"}))
	assert.JSONEq(t, `{"List": ["a"], "Decided": 2}`, finished(t, r, world{"Source.List": "a"}))
	hidden, err := template.Evaluate(resource(t, loaded, "Child/S").Properties["V"], world{"Source": canary})
	require.NoError(t, err)
	assert.Equal(t, value.Secret{Value: canary}, hidden)
	assert.Equal(t, []string{"NOT_CHECKED"}, codes(loaded.Warnings))
}

func TestANestedStackImportsFromItsSibling(t *testing.T) {
	loaded := load(t, `
Resources:
  Importer: {Type: AWS::CloudFormation::Stack, DependsOn: Exporter, Properties: {TemplateURL: "https://b/in"}}
  Exporter: `+stack("out", ""), files(map[string]string{
		"https://b/out": topic + "Outputs: {O: {Value: !Ref Topic, Export: {Name: topic}}}",
		"https://b/in":  "Resources: {R: {Type: A::B::C, Properties: {V: !ImportValue topic}}}",
	}))
	assert.Equal(t, []string{"Exporter/Topic"}, resource(t, loaded, "Importer/R").Reads)
	assert.Empty(t, loaded.Imports)
}

func TestNestedStackErrors(t *testing.T) {
	texts := map[string]string{
		"https://b/plain":                   "Parameters: {P: {Type: String, Default: a}}\n" + topic + "Outputs: {Out: {Value: !Ref Topic}}",
		"https://b/self":                    "Resources: {Again: " + stack("self", "") + "}",
		"https://b/late":                    "Parameters: {P: {Type: String}}\nConditions: {C: !Equals [!Ref P, a]}\nResources: {R: {Type: A::B::C, Condition: C}}",
		"https://b/bad?signature=" + canary: "\n\nResources: {R: {Type: A::B::C, DependsOn: Gone}}",
	}
	for i := range 11 {
		texts[fmt.Sprint("https://b/deep", i)] = "Resources: {N: " + stack(fmt.Sprint("deep", i+1), "") + "}"
	}
	for resources, want := range map[string][2]string{
		"S: " + stack("none", ""):                                                                   {"FILE_NOT_READ", "https://b/none"},
		"S: " + stack("self", ""):                                                                   {"CIRCULAR_DEPENDENCY", "includes itself"},
		"S: " + stack("deep0", ""):                                                                  {"LIMIT_EXCEEDED", "10 deep"},
		"S: " + stack("plain", "Parameters: {p: a}"):                                                {"UNKNOWN_PARAMETER", "did you mean P?"},
		"S: " + stack("plain", "Parameters: {P: [a]}"):                                              {"INVALID_TEMPLATE", "Fn::Join"},
		"S: " + stack("plain", "Parameter: {}"):                                                     {"INVALID_PROPERTY", "did you mean Parameters?"},
		"S: " + stack("late", ""):                                                                   {"MISSING_PARAMETER", "in https://b/late: parameter P"},
		"S: " + stack("late", "Parameters: {P: !Ref T}"):                                            {"VALUE_NOT_KNOWN_YET", "condition C"},
		"S: {Type: AWS::CloudFormation::Stack}":                                                     {"MISSING_PROPERTY", "TemplateURL"},
		"S: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: ./a.yaml}}":                {"FILE_NOT_READ", "local files"},
		"S: " + stack("plain", "") + ", R: {Type: A::B::C, Properties: {V: !GetAtt S.Outputs.out}}": {"UNKNOWN_ATTRIBUTE", "did you mean Outputs.Out?"},
		"A: " + stack("plain", "Parameters: {P: !GetAtt B.Outputs.Out}") + ", B: " + stack("plain", "Parameters: {P: !GetAtt A.Outputs.Out}"): {"CIRCULAR_DEPENDENCY", "A → "},
	} {
		t.Run(resources, func(t *testing.T) {
			_, problems := try(t, "Resources: {T: {Type: A::B::C}, "+resources+"}", files(texts))
			require.NotEmpty(t, problems)
			assert.Equal(t, want[0], problems[0].Code)
			assert.Contains(t, problems[0].Message, want[1])
		})
	}
	problem := refused(t, "Resources: {S: "+stack("bad?signature="+canary, "")+"}", "UNKNOWN_REFERENCE", "in https://b/bad: ", files(texts))
	assert.Equal(t, "S/R", problem.LogicalID)
	assert.Equal(t, 3, problem.Line)
}
