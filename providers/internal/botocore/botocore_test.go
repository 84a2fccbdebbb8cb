package botocore_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers/internal/botocore"
	"updraft/providers/internal/conformance"
)

// model is made up. It borrows only the names of the SDK's fields.
const model = `{
  "operations": {"CreateStateMachine": {"input": {"shape": "Input"}}},
  "shapes": {
    "Input": {"type": "structure", "required": ["name"], "members": {
      "name": {"shape": "Name"}, "type": {"shape": "Type"}, "tags": {"shape": "Tags"},
      "encryptionConfiguration": {"shape": "Encryption"}, "newerThanTheSDK": {"shape": "Name"}}},
    "Name": {"type": "string", "max": 4, "pattern": "(?!no)[a-zé]+"},
    "Type": {"type": "string", "enum": ["STANDARD"]},
    "Tags": {"type": "list", "min": 1, "member": {"shape": "Tag"}},
    "Tag": {"type": "structure", "members": {"key": {"shape": "Name"}}},
    "Encryption": {"type": "structure", "members": {"kmsDataKeyReusePeriodSeconds": {"shape": "Period"}}},
    "Period": {"type": "integer", "min": 60}}}`

func TestCheck(t *testing.T) {
	folder := t.TempDir()
	for version, text := range map[string]string{"2015-01-01": "{}", "2020-01-01": model} {
		require.NoError(t, os.MkdirAll(filepath.Join(folder, "stepfunctions", version), 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "stepfunctions", version, "service-2.json"), []byte(text), 0o600))
	}
	models, name := botocore.Open(folder), aws.String("éééé")
	for fault, input := range map[string]sfn.CreateStateMachineInput{
		"":                                   {Name: name, Type: "STANDARD"},
		"name is required":                   {},
		"name has a length of 5":             {Name: aws.String("abcde")},
		`name is "ab-c", which does not`:     {Name: aws.String("ab-c")},
		`type is "EXPRESS", and not one of`:  {Name: name, Type: "EXPRESS"},
		"tags has a length of 0":             {Name: name, Tags: []types.Tag{}},
		`tags[0].key is "no", which does no`: {Name: name, Tags: []types.Tag{{Key: aws.String("no")}}},
		"Seconds has a value of 0":           {Name: name, EncryptionConfiguration: &types.EncryptionConfiguration{KmsDataKeyReusePeriodSeconds: aws.Int32(0)}},
	} {
		faults, err := models.Check(&input)
		require.NoError(t, err)
		if fault == "" {
			assert.Empty(t, faults)
		} else if assert.Len(t, faults, 1, fault) {
			assert.Contains(t, faults[0], fault)
		}
	}
	_, err := botocore.Open(t.TempDir()).Check(&sfn.CreateStateMachineInput{})
	require.ErrorContains(t, err, "no model of stepfunctions")
}

type failures struct {
	testing.TB
	said []string
}

func (f *failures) Errorf(format string, args ...any) {
	f.said = append(f.said, fmt.Sprintf(format, args...))
}

func TestWatchFailsTheTestOfABadRequest(t *testing.T) {
	require.NotEmpty(t, os.Getenv(botocore.Variable), "this needs botocore: run it with `make test`")
	watched := &failures{TB: t}
	script := conformance.NewScript(t).Reply(&sfn.DeleteStateMachineOutput{})
	client := sfn.NewFromConfig(botocore.Watch(watched, script.Account().Config))
	_, err := client.DeleteStateMachine(t.Context(), &sfn.DeleteStateMachineInput{StateMachineArn: aws.String("")})
	require.NoError(t, err)
	require.Len(t, watched.said, 1)
	assert.Contains(t, watched.said[0], "DeleteStateMachine.stateMachineArn has a length of 0")
}

func TestFill(t *testing.T) {
	var reply any
	require.NoError(t, json.Unmarshal([]byte(`{
		"name": "jobs", "status": "ACTIVE", "definition": {"StartAt": "A"}, "ResponseMetadata": {},
		"creationDate": {"__class__": "datetime", "year": 2020, "month": 2, "day": 3},
		"variableReferences": {"A": ["x"]}, "tracingConfiguration": {"enabled": true},
		"encryptionConfiguration": {"kmsDataKeyReusePeriodSeconds": 60}}`), &reply))
	var out sfn.DescribeStateMachineOutput
	botocore.Fill(&out, reply)
	assert.Equal(t, sfn.DescribeStateMachineOutput{
		Name: aws.String("jobs"), Status: types.StateMachineStatusActive, Definition: aws.String(`{"StartAt":"A"}`),
		CreationDate:       aws.Time(time.Date(2020, 2, 3, 0, 0, 0, 0, time.UTC)),
		VariableReferences: map[string][]string{"A": {"x"}}, TracingConfiguration: &types.TracingConfiguration{Enabled: true},
		EncryptionConfiguration: &types.EncryptionConfiguration{KmsDataKeyReusePeriodSeconds: aws.Int32(60)},
	}, out)
}
