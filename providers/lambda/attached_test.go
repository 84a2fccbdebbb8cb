package lambda_test

import (
	"context"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/lambda"
)

// These tests are of the types that attach to a function, against scripted replies.

const ordersARN = "arn:aws:lambda:us-east-1:123456789012:function:orders"

const mappingID = "00000000-0000-4000-8000-000000000000"

func overwriteInvokeConfig(ctx context.Context, cfg aws.Config, input any) error {
	put, ok := input.(*sdk.PutFunctionEventInvokeConfigInput)
	if !ok {
		return nil
	}
	client := sdk.NewFromConfig(cfg)
	_, err := client.DeleteFunctionEventInvokeConfig(ctx, &sdk.DeleteFunctionEventInvokeConfigInput{FunctionName: put.FunctionName, Qualifier: put.Qualifier})
	if err == nil {
		_, err = client.PutFunctionEventInvokeConfig(ctx, put)
	}
	return err
}

func scriptedType(t *testing.T, name string) (*conformance.Script, *conformance.Driver) {
	t.Helper()
	script := conformance.NewScript(t)
	return script, script.Account().Drive(t, lambda.Types(), "AWS::Lambda::"+name)
}

func TestEveryWayToNameAFunction(t *testing.T) {
	_, d := scriptedType(t, "Url")
	identifier, ok := d.Provider.(providers.Identifier)
	require.True(t, ok)
	for function, want := range map[string]string{
		"orders": ordersARN, "orders:live": ordersARN + ":live", ordersARN: ordersARN, ordersARN + ":live": ordersARN + ":live",
		"999999999999:function:orders": "arn:aws:lambda:us-east-1:999999999999:function:orders",
		"function:live":                "arn:aws:lambda:us-east-1:123456789012:function:function:live",
	} {
		id, err := identifier.Identify(t.Context(), d.Request("", providers.Properties{"TargetFunctionArn": function}, nil))
		require.NoError(t, err)
		assert.Equal(t, want, id, function)
	}
}

func TestPermissionReadsEveryCondition(t *testing.T) {
	script, d := scriptedType(t, "Permission")
	script.Reply(&sdk.GetPolicyOutput{Policy: new(`{"Statement": [{"Sid": "other", "Action": "lambda:GetFunction"},
		{"Sid": "ours", "Action": "lambda:InvokeFunction", "Principal": {"AWS": "arn:aws:iam::999999999999:root"}, "Condition": {
			"StringEquals": {"lambda:EventSourceToken": "token", "lambda:FunctionUrlAuthType": "NONE"},
			"Bool": {"lambda:InvokedViaFunctionUrl": "true"}}}]}`)})
	declared := conformance.Properties(t, `{"FunctionName": "orders", "Action": "lambda:InvokeFunction", "Principal": "999999999999",
		"EventSourceToken": "token", "FunctionUrlAuthType": "NONE", "InvokedViaFunctionUrl": true}`)
	observed, err := d.Read(&providers.Record{PhysicalID: ordersARN + "|ours", Properties: declared})
	require.NoError(t, err)
	assert.Equal(t, declared, observed.Properties)
}

func TestPermissionWaitsForABusyFunction(t *testing.T) {
	script, d := scriptedType(t, "Permission")
	script.Refuse("AddPermission", "ResourceConflictException", "The function could not be updated").Reply(&sdk.AddPermissionOutput{})
	_, err := d.Do(d.Request(providers.Create, providers.Properties{"FunctionName": "orders", "Action": "lambda:*", "Principal": "999999999999"}, nil))
	require.NoError(t, err)
}

func TestURLRemovesCors(t *testing.T) {
	script, d := scriptedType(t, "Url")
	script.Reply(&sdk.UpdateFunctionUrlConfigOutput{})
	d.Update(&providers.Record{PhysicalID: ordersARN + ":live", Properties: conformance.Properties(t,
		`{"TargetFunctionArn": "orders", "Qualifier": "live", "AuthType": "NONE", "InvokeMode": "RESPONSE_STREAM", "Cors": {"MaxAge": 5}}`)},
		providers.Properties{"TargetFunctionArn": "orders", "Qualifier": "live", "AuthType": "NONE"})
	assert.Equal(t, []*sdk.UpdateFunctionUrlConfigInput{{
		FunctionName: new(ordersARN), Qualifier: new("live"), AuthType: "NONE", InvokeMode: "BUFFERED", Cors: &types.Cors{},
	}}, conformance.Sent[sdk.UpdateFunctionUrlConfigInput](script))
}

func TestVersionOfAnUnchangedFunction(t *testing.T) {
	script, d := scriptedType(t, "Version")
	unchanged := func() *conformance.Script {
		return script.Reply(
			&sdk.ListVersionsByFunctionOutput{Versions: []types.FunctionConfiguration{{Version: new("$LATEST")}, {Version: new("9")}}, NextMarker: new("2")},
			&sdk.ListVersionsByFunctionOutput{Versions: []types.FunctionConfiguration{{Version: new("10")}}},
			&sdk.PublishVersionOutput{Version: new("10"), State: types.StateActive})
	}
	req := d.Request(providers.Create, providers.Properties{"FunctionName": "orders"}, nil)
	unchanged()
	result, err := d.Do(req)
	assert.Equal(t, providers.AlreadyExists, providers.ClassOf(err))
	assert.Empty(t, result.PhysicalID, "a rollback must not delete it")

	req.Held = []string{ordersARN + ":10"}
	unchanged().Reply(&sdk.DeleteProvisionedConcurrencyConfigOutput{})
	result, err = d.Do(req)
	require.NoError(t, err, "after a rename")
	assert.Equal(t, ordersARN+":10", result.PhysicalID)
}

func TestVersionNeverDeletesItsFunction(t *testing.T) {
	_, d := scriptedType(t, "Version")
	for _, id := range []string{ordersARN, ordersARN + ":$LATEST", "7"} {
		_, err := d.Do(d.Request(providers.Delete, nil, &providers.Record{PhysicalID: id, Properties: providers.Properties{"FunctionName": "orders"}}))
		assert.Equal(t, providers.Invalid, providers.ClassOf(err), id)
	}
}

func TestAliasWaitsForProvisionedConcurrency(t *testing.T) {
	script, d := scriptedType(t, "Alias")
	create := func(mode providers.WaitMode, statuses ...types.ProvisionedConcurrencyStatusEnum) (providers.Result, error) {
		script.Refuse("GetAlias", "ResourceNotFoundException", "").Reply(&sdk.CreateAliasOutput{}, &sdk.PutProvisionedConcurrencyConfigOutput{})
		for _, status := range statuses {
			script.Reply(&sdk.GetAliasOutput{}, &sdk.GetProvisionedConcurrencyConfigOutput{Status: status, StatusReason: new("the code fails to start")})
		}
		req := d.Request(providers.Create, conformance.Properties(t,
			`{"FunctionName": "orders", "Name": "live", "FunctionVersion": 1, "ProvisionedConcurrencyConfig": {"ProvisionedConcurrentExecutions": 2}}`), nil)
		req.Wait = mode
		return d.Do(req)
	}
	_, err := create(providers.WaitDefault, "IN_PROGRESS", "READY")
	require.NoError(t, err)
	_, err = create(providers.NoWait)
	require.NoError(t, err)
	result, err := create(providers.WaitDefault, "FAILED")
	require.ErrorContains(t, err, "the code fails to start")
	assert.Equal(t, ordersARN+":live", result.PhysicalID)
}

func TestMappingWaits(t *testing.T) {
	script, d := scriptedType(t, "EventSourceMapping")
	state := func(name string) *sdk.GetEventSourceMappingOutput {
		return &sdk.GetEventSourceMappingOutput{State: &name}
	}
	req := d.Request(providers.Create, providers.Properties{"FunctionName": "orders", "EventSourceArn": "arn:aws:sqs:us-east-1:123456789012:jobs"}, nil)
	script.Reply(&sdk.CreateEventSourceMappingOutput{UUID: new(mappingID)})
	_, err := d.Do(req)
	require.NoError(t, err)

	req.Wait = providers.FullWait
	script.Reply(&sdk.CreateEventSourceMappingOutput{UUID: new(mappingID)}, state("Creating"), state("Enabled"))
	result, err := d.Do(req)
	require.NoError(t, err)

	script.Refuse("DeleteEventSourceMapping", "ResourceInUseException", "").Reply(&sdk.DeleteEventSourceMappingOutput{}, state("Deleting")).
		Refuse("GetEventSourceMapping", "ResourceNotFoundException", "")
	_, err = d.Do(d.Request(providers.Delete, nil, d.Record(req, result.Identity)))
	require.NoError(t, err)
}
