package compare_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/compare"
	"updraft/schema"
)

func parse(t *testing.T, text string) providers.Properties {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var props providers.Properties
	require.NoError(t, decoder.Decode(&props))
	return props
}

func paths(differences []providers.Difference) string {
	var all []string
	for _, d := range differences {
		all = append(all, d.Path)
	}
	return strings.Join(all, " ")
}

func TestDifferences(t *testing.T) {
	const same = "="
	for _, c := range []struct{ reason, typ, declared, actual, inDeclared, inFull string }{
		{"scalar spellings", "SQS::Queue", `{"DelaySeconds":" 5","FifoQueue":"True"}`, `{"DelaySeconds":5.0,"FifoQueue":true}`, "", same},
		{"a changed number", "SQS::Queue", `{"DelaySeconds":"5"}`, `{"DelaySeconds":6}`, "DelaySeconds", same},
		{"a string is no number", "SSM::Parameter", `{"Value":"1.0"}`, `{"Value":"1"}`, "Value", same},
		{"a string keeps its case", "SSM::Parameter", `{"Value":"a"}`, `{"Value":"A"}`, "Value", same},
		{"a removed value", "SQS::Queue", `{"DelaySeconds":5}`, `{}`, "DelaySeconds", same},
		{"zero and false are left out", "SQS::Queue", `{"DelaySeconds":"0","FifoQueue":false,"Tags":[]}`, `{}`, "", same},
		{"an undeclared value", "SQS::Queue", `{}`, `{"DelaySeconds":5,"Arn":"a","QueueName":"made-up"}`, "", "DelaySeconds"},
		{"the schema's default", "KMS::Key", `{"KeySpec":"SYMMETRIC_DEFAULT"}`, `{"KeyUsage":"ENCRYPT_DECRYPT"}`, "", same},
		{"JSON as text", "SQS::Queue", `{"RedrivePolicy":{"maxReceiveCount":"3"}}`, `{"RedrivePolicy":"{ \"maxReceiveCount\": 3 }"}`, "", same},
		{"more in JSON text", "Events::Rule", `{"EventPattern":{"a":["x"]}}`, `{"EventPattern":"{\"a\":[\"x\"],\"b\":[\"y\"]}"}`, "EventPattern", same},
		{
			"system tags and order", "Events::EventBus", `{"Tags":[{"Key":"a","Value":1},{"Key":"b","Value":""}]}`,
			`{"Tags":[{"Key":"b"},{"Key":"aws:x","Value":"y"},{"Key":"updraft:owner","Value":"z"},{"Key":"a","Value":"1"}]}`, "", same,
		},
		{"only system tags", "SSM::Parameter", `{}`, `{"Tags":{"updraft:owner":"z"}}`, "", same},
		{"an added tag", "SQS::Queue", `{"Tags":[{"Key":"a","Value":"1"}]}`, `{"Tags":[{"Key":"b","Value":"2"},{"Key":"a","Value":"1"}]}`, "", "Tags"},
		{
			"a changed tag", "SQS::Queue", `{"Tags":[{"Key":"a","Value":"1"},{"Key":"b","Value":"2"}]}`,
			`{"Tags":[{"Key":"b","Value":"3"},{"Key":"a","Value":"1"}]}`, "Tags.1.Value", same,
		},
		{"an added item", "IAM::Role", `{"ManagedPolicyArns":["a"]}`, `{"ManagedPolicyArns":["b","a"]}`, "ManagedPolicyArns", same},
		{"a repeated item", "IAM::Role", `{"ManagedPolicyArns":["a","a"]}`, `{"ManagedPolicyArns":["a"]}`, "", same},
		{"order with a meaning", "Lambda::Function", `{"Layers":["a","b"]}`, `{"Layers":["b","a"]}`, "Layers.0 Layers.1", same},
		{"write-only values", "Lambda::Function", `{"Code":{"ZipFile":"x"}}`, `{}`, "", same},
		{"a write-only value that was read", "KMS::Key", `{"RotationPeriodInDays":100}`, `{"RotationPeriodInDays":200}`, "RotationPeriodInDays", same},
		{"an added variable", "Lambda::Function", `{"Environment":{"Variables":{"A":"1"}}}`, `{"Environment":{"Variables":{"A":"1","B":"0"}}}`, "", "Environment.Variables.B"},
		{"lowered by AWS", "RDS::DBInstance", `{"Engine":"MySQL"}`, `{"Engine":"mysql"}`, "", same},
		{"a name read as its ARN", "Lambda::Permission", `{"FunctionName":"f"}`, `{"FunctionName":"arn:aws:lambda:r:1:function:f"}`, "", same},
		{"another's ARN", "Lambda::Permission", `{"FunctionName":"f"}`, `{"FunctionName":"arn:aws:lambda:r:1:function:off"}`, "FunctionName", same},
		{
			"settings that AWS fills in", "ElasticLoadBalancingV2::TargetGroup", `{"TargetGroupAttributes":[{"Key":"a","Value":"1"}]}`,
			`{"TargetGroupAttributes":[{"Key":"b","Value":"2"},{"Key":"a","Value":"1"}]}`, "", same,
		},
		{"a loose item gives way", "No::Such", `{"L":[{"A":1},{"A":1,"B":2}]}`, `{"L":[{"A":1,"B":2},{"A":1,"B":3}]}`, "", "L.0.B"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			typ, declared, actual := schema.Lookup("AWS::"+c.typ), parse(t, c.declared), parse(t, c.actual)
			if c.inFull == same {
				c.inFull = c.inDeclared
			}
			assert.Equal(t, c.inDeclared, paths(compare.Declared(typ, declared, actual)), "Declared")
			assert.Equal(t, c.inFull, paths(compare.Full(typ, declared, actual)), "Full")
			assert.Empty(t, compare.Full(typ, actual, actual))
			assert.Equal(t, parse(t, c.actual), actual, "the input is not changed")
		})
	}
}

func TestADifferenceHoldsBothSides(t *testing.T) {
	assert.Equal(t,
		[]providers.Difference{{Path: "A", Expected: "x"}, {Path: "B", Actual: "y"}},
		compare.Full(nil, parse(t, `{"A":"x"}`), parse(t, `{"B":"y"}`)))
}

func TestPolicies(t *testing.T) {
	const policy = `{"Version":"2012-10-17","Statement":[
		{"Effect":"Allow","Action":["s3:Get*","s3:List*"],"Resource":"arn:a+b","Principal":{"AWS":"111122223333"}},
		{"Effect":"Deny","Action":"*","Principal":"*","Condition":{"Bool":{"aws:SecureTransport":false}}}]}`
	const rewritten = `{"Id":"added","Version":"2012-10-17","Statement":[
		{"Sid":"","Effect":"Deny","Action":["*"],"Principal":{"AWS":"*"},"Condition":{"Bool":{"AWS:SecureTransport":["false"]}}},
		{"Effect":"Allow","Action":["S3:List*","s3:Get*"],"Resource":["arn:a+b"],"Principal":{"AWS":["arn:aws:iam::111122223333:root"]}}]}`
	assert.True(t, compare.Policies(parse(t, policy), rewritten))
	assert.True(t, compare.Policies(policy, url.PathEscape(rewritten)))
	assert.False(t, compare.Policies(policy, nil))
	for from, to := range map[string]string{
		"Deny": "Allow", "false": "true", "arn:a": "arn:A", "3333": "4444", `"Resource"`: `"NotResource"`,
		"2012-10-17": "2008-10-17", `,"s3:List*"`: "", "Bool": "BoolIfExists",
	} {
		changed := strings.Replace(policy, from, to, 1)
		assert.False(t, compare.Policies(changed, rewritten), "%s to %s", from, to)
		assert.Equal(t, "KeyPolicy", paths(compare.Declared(schema.Lookup("AWS::KMS::Key"),
			providers.Properties{"KeyPolicy": parse(t, changed)}, providers.Properties{"KeyPolicy": rewritten})))
	}
}
