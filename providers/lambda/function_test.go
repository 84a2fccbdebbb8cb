package lambda_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/lambda"
)

func inlineFunction(t *testing.T, runtime, code, more string) providers.Properties {
	t.Helper()
	return conformance.Properties(t, fmt.Sprintf(`{"Role": "arn:aws:iam::123456789012:role/r", "Handler": "index.handler", "Runtime": %q, "Code": {"ZipFile": %q} %s}`, runtime, code, more))
}

func TestInlineCodeIsPackedWithTheResponderItNames(t *testing.T) {
	for _, test := range []struct {
		runtime, code string
		files         []string
	}{
		{"python3.13", "handler = print", []string{"index.py"}},
		{"python3.13", "import cfnresponse", []string{"cfnresponse.py", "index.py"}},
		{"nodejs22.x", "require('cfn-response')", []string{"cfn-response.js", "index.js", "node_modules/cfn-response/index.js"}},
	} {
		script := conformance.NewScript(t).Reply(&sdk.CreateFunctionOutput{State: types.StateActive})
		d := script.Account().Drive(t, lambda.Types(), "AWS::Lambda::Function")
		_, err := d.Do(d.Request(providers.Create, inlineFunction(t, test.runtime, test.code, ""), nil))
		require.NoError(t, err)
		packed := conformance.Sent[sdk.CreateFunctionInput](script)[0].Code.ZipFile
		archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
		require.NoError(t, err)
		var names []string
		for _, file := range archive.File {
			names = append(names, file.Name)
			assert.Equal(t, fs.FileMode(0o644), file.Mode(), "Lambda reads the code as another user")
		}
		assert.Equal(t, test.files, names)
	}
}

func TestAFunctionIsWaitedForUnlessNoWait(t *testing.T) {
	state := func(s types.State) *sdk.GetFunctionOutput {
		return &sdk.GetFunctionOutput{Configuration: &types.FunctionConfiguration{State: s, StateReason: new("no addresses are left")}}
	}
	create := func(mode providers.WaitMode, polls ...any) (providers.Result, error) {
		script := conformance.NewScript(t).Reply(&sdk.CreateFunctionOutput{State: types.StatePending}).Reply(polls...)
		d := script.Account().Drive(t, lambda.Types(), "AWS::Lambda::Function")
		req := d.Request(providers.Create, inlineFunction(t, "python3.13", "pass", ""), nil)
		req.Wait = mode
		return d.Do(req)
	}
	_, err := create(providers.NoWait)
	require.NoError(t, err)
	_, err = create(providers.WaitDefault, state(types.StatePending), state(types.StateActive))
	require.NoError(t, err)
	result, err := create(providers.WaitDefault, state(types.StateFailed))
	require.ErrorContains(t, err, "no addresses are left")
	assert.NotEmpty(t, result.PhysicalID, "a function that failed is still ours to delete")
}

func TestRemovedFunctionSettingsAreReset(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.UpdateFunctionConfigurationOutput{})
	record := &providers.Record{PhysicalID: "f", Properties: inlineFunction(t, "python3.13", "pass", `, "Layers": ["l"], "KmsKeyArn": "k",
		"Environment": {"Variables": {"AA": "a"}}, "VpcConfig": {"SubnetIds": ["s"], "SecurityGroupIds": ["g"]},
		"DeadLetterConfig": {"TargetArn": "q"}, "LoggingConfig": {"LogFormat": "JSON", "LogGroup": "shared"}`)}
	script.Account().Drive(t, lambda.Types(), "AWS::Lambda::Function").Update(record, inlineFunction(t, "python3.13", "pass", ""))
	assert.Equal(t, &sdk.UpdateFunctionConfigurationInput{
		FunctionName: new("f"), Role: new("arn:aws:iam::123456789012:role/r"), Handler: new("index.handler"), Runtime: "python3.13",
		Layers: []string{}, KMSKeyArn: new(""), Environment: &types.Environment{Variables: map[string]string{}},
		VpcConfig:        &types.VpcConfig{SubnetIds: []string{}, SecurityGroupIds: []string{}},
		DeadLetterConfig: &types.DeadLetterConfig{TargetArn: new("")},
		LoggingConfig:    &types.LoggingConfig{LogFormat: types.LogFormatText, LogGroup: new("/aws/lambda/f")},
	}, conformance.Sent[sdk.UpdateFunctionConfigurationInput](script)[0])
}
