package template_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const extensions = "Transform: AWS::LanguageExtensions\n"

func TestSelectTakesTheFirstItemThatHasAValue(t *testing.T) {
	const cascade = `[!If [Never, a, !Ref AWS::NoValue], !If [Prod, b, !Ref AWS::NoValue], c]`
	for index, want := range map[string]string{"0": "b", "1": "c", "!GetAtt Custom.Index": "c"} {
		r := resource(t, load(t, probe("!Select ["+index+", "+cascade+"]")), "Probe")
		assert.JSONEq(t, `{"V": "`+want+`"}`, finished(t, r, world{"Custom.Index": "1"}), index)
	}
	refused(t, probe("!Select [2, "+cascade+"]"), "INVALID_FUNCTION", "has 2 items")
}

func TestDefaultValueNeedsNoTransform(t *testing.T) {
	loaded := load(t, topic+`Mappings: {M: {a: {b: c}}}
Outputs: {O: {Value: !FindInMap [M, a, x, {DefaultValue: fallback}]}}`)
	assert.Equal(t, "fallback", loaded.Outputs[0].Value)
}

func TestComputedConditionAndDependsOn(t *testing.T) {
	loaded := load(t, extensions+`
Conditions: {Never: !Equals [a, b], Always: !Equals [a, a]}
Mappings: {Lanes: {Fast: {When: Always, After: [QueueSlow, Topic]}, Spare: {When: Never}}}
Resources:
  Topic: {Type: AWS::SNS::Topic}
  Fn::ForEach::Queues:
    - Lane
    - [Slow, Fast, Spare]
    - Queue${Lane}:
        Type: AWS::SQS::Queue
        Condition: !FindInMap [Lanes, !Ref Lane, When, {DefaultValue: !Ref AWS::NoValue}]
        DependsOn: !FindInMap [Lanes, !Ref Lane, After, {DefaultValue: !Ref AWS::NoValue}]
Outputs:
  Kept: {Value: x, Condition: !FindInMap [Lanes, Slow, When, {DefaultValue: !Ref AWS::NoValue}]}
  Gone: {Value: x, Condition: !FindInMap [Lanes, Spare, When]}
`)
	assert.Equal(t, []string{"Topic", "QueueSlow", "QueueFast"}, addresses(loaded))
	assert.Equal(t, []string{"QueueSpare"}, loaded.Skipped)
	assert.Equal(t, []string{"QueueSlow", "Topic"}, resource(t, loaded, "QueueFast").Needs)
	require.Len(t, loaded.Outputs, 1)
	assert.Equal(t, "Kept", loaded.Outputs[0].Name)
	refused(t, extensions+`Resources: {Q: {Type: AWS::SQS::Queue, Condition: ""}}`, "UNKNOWN_REFERENCE", "not defined")
}

func TestLoopsFillNames(t *testing.T) {
	loaded := load(t, extensions+`
Conditions: {HasA: !Equals [a, a], HasB: !Equals [a, b]}
Mappings: {Sizes: {A: {Disk: 8}}}
Resources:
  Fn::ForEach::Pairs:
    - X
    - [A, B]
    - Queue${X}: {Type: AWS::SQS::Queue}
      Topic${X}: {Type: AWS::SNS::Topic}
      Probe${X}:
        Type: Test::Probe::Thing
        Condition: Has${X}
        DependsOn: ["Topic${X}"]
        Properties:
          Url: !Ref Queue${X}
          Arn: !GetAtt Queue${X}.Arn
          Name: {"Fn::GetAtt": !Sub "Queue${X}.QueueName"}
          Disk: !If ["Has${X}", !FindInMap [Sizes, "${X}", Disk], 0]
          Own: !Sub ["${X}${Y}", {X: own, Y: !Ref X}]
          Script: echo ${X}
`)
	r := resource(t, loaded, "ProbeA")
	assert.JSONEq(t, `{"Url": "<QueueA>", "Arn": "<QueueA.Arn>", "Name": "<QueueA.QueueName>", "Disk": 8, "Own": "ownA", "Script": "echo ${X}"}`,
		finished(t, r, world{}))
	assert.Equal(t, []string{"QueueA", "TopicA"}, r.Needs)
	assert.Equal(t, []string{"ProbeB"}, loaded.Skipped)
	require.Equal(t, []string{"AMBIGUOUS_VALUE"}, codes(loaded.Warnings))
	assert.Equal(t, 21, loaded.Warnings[0].Line)
}

func TestUndocumentedParameterTypesAreText(t *testing.T) {
	loaded := load(t, topic+`Parameters:
  Roles: {Type: List<AWS::IAM::Role::Arn>, Default: "a, b"}
  Size: {Type: AWS::SSM::Parameter::Value<AWS::EC2::Instance::Type>, Default: /app/size}
  Ports: {Type: List<Number>, Default: 80, MinLength: 5}
Outputs: {O: {Value: !Join ["+", [!Select [1, !Ref Roles], !Ref Size]]}}`)
	assert.Equal(t, "b+large", loaded.Outputs[0].Value)
	assert.Equal(t, []string{"NOT_CHECKED", "NOT_CHECKED", "SETTING_IGNORED"}, codes(loaded.Warnings))
}

func TestWhatCloudFormationRejects(t *testing.T) {
	for text, want := range map[string][2]string{
		`Mappings: {My_Map: {a: {b: c}}}`:                                                {"INVALID_TEMPLATE", "mapping name"},
		`Mappings: {M: {10.0.0.0/8: {b: c}}}`:                                            {"INVALID_TEMPLATE", "top-level key"},
		`Mappings: {M: {v1.2-a: {eu-west-1: c}}}`:                                        {"INVALID_TEMPLATE", "second-level key"},
		`Conditions: {C: !Equals [!ImportValue net-vpc, x]}`:                             {"INVALID_FUNCTION", "cannot be used in Conditions"},
		`Outputs: {O: {Value: " ", Export: {Name: n}}}`:                                  {"INVALID_EXPORT", "empty or blank"},
		`Outputs: {O: {Value: x, Description: !Sub "a"}}`:                                {"INVALID_TEMPLATE", "Description must be a string"},
		`Outputs: {O: {Value: {"Fn::GetAtt": !Sub Topic.TopicArn}}}`:                     {"TRANSFORM_REQUIRED", "Fn::GetAtt"},
		`Parameters: {P: {Type: String, Default: 1, MaxValue: 5}}`:                       {"INVALID_TEMPLATE", "MaxValue does not apply"},
		`Parameters: {P: {Type: Number, Default: 1, MinLength: 1}}`:                      {"INVALID_TEMPLATE", "MinLength does not apply"},
		`Parameters: {P: {Type: AWS::IAM::Role::Arn, Default: a}}`:                       {"INVALID_TEMPLATE", "not a parameter type"},
		`Parameters: {P: {Type: List<List<String>>, Default: a}}`:                        {"INVALID_TEMPLATE", "not a parameter type"},
		`Conditions: {C: !Equals [!GetStackOutput {StackName: Net, OutputName: Id}, x]}`: {"INVALID_FUNCTION", "cannot be used in Conditions"},
	} {
		t.Run(text, func(t *testing.T) { refused(t, topic+text, want[0], want[1]) })
	}
	assert.Empty(t, load(t, topic+`Outputs: {O: {Value: ""}}`).Warnings)
}
