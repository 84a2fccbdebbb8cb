package apigateway_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/apigateway"
	"updraft/providers/internal/conformance"
)

// These run against a script, for what moto lacks: most patch operations, rate limits and conflicts.

type bench struct {
	*conformance.Script
	*conformance.Driver
	t *testing.T
}

func scripted(t *testing.T, typeName string) bench {
	s := conformance.NewScript(t)
	return bench{s, s.Account().Drive(t, apigateway.Types(), "AWS::ApiGateway::"+typeName), t}
}

func (b bench) record(id, properties string) *providers.Record {
	return &providers.Record{PhysicalID: id, Properties: conformance.Properties(b.t, properties)}
}

func (b bench) update(id, before, after string) {
	b.Update(b.record(id, before), conformance.Properties(b.t, after))
}

func (b bench) create(properties string) *providers.Record {
	req := b.Request(providers.Create, conformance.Properties(b.t, properties), nil)
	result, err := b.Do(req)
	require.NoError(b.t, err)
	return b.Record(req, result.Identity)
}

func (b bench) delete(record *providers.Record) {
	_, err := b.Do(b.Request(providers.Delete, nil, record))
	require.NoError(b.t, err)
}

func lines(operations []types.PatchOperation) []string {
	var all []string
	for _, each := range operations {
		all = append(all, strings.TrimSpace(string(each.Op)+" "+*each.Path+" "+aws.ToString(each.Value)))
	}
	return all
}

func TestRestAPIPatches(t *testing.T) {
	b := scripted(t, "RestApi")
	b.Reply(&sdk.GetRestApiOutput{
		Name: new("n"), BinaryMediaTypes: []string{"image/png", "by/hand"}, MinimumCompressionSize: aws.Int32(0),
		SecurityPolicy: "SecurityPolicy_TLS13_1_2_2021_06", EndpointAccessMode: "BASIC",
		EndpointConfiguration: &types.EndpointConfiguration{Types: []types.EndpointType{"REGIONAL"}},
	}, &sdk.UpdateRestApiOutput{ApiStatus: "UPDATING"}, &sdk.GetRestApiOutput{ApiStatus: "UPDATING"}, &sdk.GetRestApiOutput{ApiStatus: "AVAILABLE"})
	b.update("a", `{"Name":"n","BinaryMediaTypes":["image~1png","long/gone"],"MinimumCompressionSize":0,"EndpointConfiguration":{"Types":["REGIONAL"]},
		"SecurityPolicy":"SecurityPolicy_TLS13_1_2_2021_06","EndpointAccessMode":"BASIC"}`, `{"BinaryMediaTypes":["*/*"]}`)
	assert.Equal(t, []string{
		"replace /endpointConfiguration/types/REGIONAL EDGE", "replace /minimumCompressionSize", "replace /securityPolicy TLS_1_0",
		"replace /endpointAccessMode", "add /binaryMediaTypes/*~1*", "remove /binaryMediaTypes/image~1png",
	}, lines(conformance.Sent[sdk.UpdateRestApiInput](b.Script)[0].PatchOperations))
}

func TestTheTemplateOverridesTheDefinition(t *testing.T) {
	b := scripted(t, "RestApi")
	b.Reply(&sdk.CreateRestApiOutput{Id: new("a"), RootResourceId: new("r")},
		&sdk.PutRestApiOutput{Name: new("Title"), Description: new("From the body"), Warnings: []string{"odd"}}, &sdk.UpdateRestApiOutput{})
	record := b.create(`{"Name":"n","Body":"openapi: 3.0.1","Parameters":{"endpointConfigurationTypes":"REGIONAL"},
		"Policy":{"Statement":[{"Effect":"Allow","Resource":"execute-api:/*"}]}}`)
	assert.Equal(t, "r", record.Attributes["RootResourceId"])
	assert.Equal(t, []types.EndpointType{"REGIONAL"}, conformance.Sent[sdk.CreateRestApiInput](b.Script)[0].EndpointConfiguration.Types)
	put := conformance.Sent[sdk.PutRestApiInput](b.Script)[0]
	assert.Equal(t, []string{"overwrite", "openapi: 3.0.1"}, []string{string(put.Mode), string(put.Body)})
	assert.Equal(t, []string{"replace /name n", `replace /policy {"Statement":[{"Effect":"Allow","Resource":"execute-api:/*"}]}`},
		lines(conformance.Sent[sdk.UpdateRestApiInput](b.Script)[0].PatchOperations))

	b.Reply(&sdk.GetRestApiOutput{
		Name: new("n"), Description: new("From the body"), BinaryMediaTypes: []string{"image/png"},
		EndpointConfiguration: &types.EndpointConfiguration{Types: []types.EndpointType{"REGIONAL"}, IpAddressType: "ipv4"},
		Policy:                new(`{\"Statement\":[{\"Effect\":\"Allow\",\"Resource\":\"arn:aws:execute-api:us-east-1:123456789012:a\/*\"}]}`),
	})
	observed, err := b.Read(record)
	require.NoError(t, err)
	assert.Empty(t, observed.Differences)
}

func TestARestAPIWaitsItsTurnToBeDeleted(t *testing.T) {
	b := scripted(t, "RestApi")
	for range 6 {
		b.Refuse("DeleteRestApi", "TooManyRequestsException", "Too Many Requests")
	}
	b.Reply(&sdk.DeleteRestApiOutput{})
	req := b.Request(providers.Delete, nil, b.record("a", `{}`))
	_, err := b.Do(req)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, req.Now.Sub(req.Started).Seconds(), 30.0)
}

const onRoot = `"RestApiId":"a","ResourceId":"r","HttpMethod":"GET"`

func TestAThrottledMethodGoesOnWhereItWas(t *testing.T) {
	b := scripted(t, "Method")
	b.Refuse("GetMethod", "NotFoundException", "").
		Refuse("PutMethod", "ConflictException", "Unable to complete operation due to concurrent modification. Please try again later.").
		Reply(&sdk.PutMethodOutput{}, &sdk.PutIntegrationOutput{}, &sdk.PutMethodResponseOutput{}).
		Refuse("PutIntegrationResponse", "TooManyRequestsException", "").
		Refuse("PutIntegrationResponse", "TooManyRequestsException", "").
		Reply(&sdk.PutIntegrationResponseOutput{})
	b.create(`{` + onRoot + `,"MethodResponses":[{"StatusCode":200}],"Integration":{"Type":"MOCK","IntegrationResponses":[{"StatusCode":200}]}}`)
}

func TestAMethodsParameterGoesAfterItsMapping(t *testing.T) {
	b := scripted(t, "Method")
	live := &sdk.GetMethodOutput{RequestParameters: map[string]bool{"method.request.header.Old": true}, RequestModels: map[string]string{"text/xml": "Old"}}
	b.Reply(live, &sdk.UpdateMethodOutput{}, &sdk.PutIntegrationOutput{}, live, &sdk.UpdateMethodOutput{})
	b.update("a|r|GET",
		`{`+onRoot+`,"AuthorizationType":"CUSTOM","AuthorizerId":"x","RequestModels":{"text/xml":"Old"},"RequestParameters":{"method.request.header.Old":true},
			"Integration":{"Type":"MOCK","RequestParameters":{"integration.request.header.A":"method.request.header.Old"}}}`,
		`{`+onRoot+`,"RequestParameters":{"method.request.header.New":"false"},
			"Integration":{"Type":"MOCK","RequestParameters":{"integration.request.header.A":"method.request.header.New"}}}`)
	patches := conformance.Sent[sdk.UpdateMethodInput](b.Script)
	assert.Equal(t, []string{
		"replace /authorizationType NONE", "replace /authorizerId", "remove /requestModels/text~1xml", "add /requestParameters/method.request.header.New false",
	}, lines(patches[0].PatchOperations))
	assert.Equal(t, []string{"remove /requestParameters/method.request.header.Old"}, lines(patches[1].PatchOperations))
}

func TestAuthorizerPoolsArePatchedByValue(t *testing.T) {
	b := scripted(t, "Authorizer")
	b.Reply(&sdk.GetAuthorizerOutput{ProviderARNs: []string{"one"}}, &sdk.UpdateAuthorizerOutput{})
	const rest = `{"RestApiId":"a","Name":"n","Type":"COGNITO_USER_POOLS",`
	b.update("a|x", rest+`"ProviderARNs":["one"]}`, rest+`"ProviderARNs":["two"]}`)
	assert.Equal(t, []string{"add /providerARNs two", "remove /providerARNs one"}, lines(conformance.Sent[sdk.UpdateAuthorizerInput](b.Script)[0].PatchOperations))
}

func TestStagePatches(t *testing.T) {
	b := scripted(t, "Stage")
	const rest = `{"RestApiId":"a","StageName":"s","DeploymentId":"d",`
	const before = rest + `"CanarySetting":{"PercentTraffic":5},"MethodSettings":[
		{"ResourcePath":"/*","HttpMethod":"*","LoggingLevel":"INFO","MetricsEnabled":true},
		{"ResourcePath":"/~1a~1b","HttpMethod":"GET","ThrottlingRateLimit":1},{"ResourcePath":"/","HttpMethod":"GET","MetricsEnabled":true}]}`
	live := &sdk.GetStageOutput{
		StageName: new("s"), DeploymentId: new("d"), CanarySettings: &types.CanarySettings{PercentTraffic: 5, DeploymentId: new("d")},
		MethodSettings: map[string]types.MethodSetting{
			"*/*":        {LoggingLevel: new("INFO"), MetricsEnabled: true, CacheTtlInSeconds: 300, ThrottlingBurstLimit: 5000, ThrottlingRateLimit: 10000},
			"~1a~1b/GET": {CacheTtlInSeconds: 300, ThrottlingBurstLimit: 5000, ThrottlingRateLimit: 1},
			"~1/GET":     {MetricsEnabled: true, CacheTtlInSeconds: 300, ThrottlingBurstLimit: 5000, ThrottlingRateLimit: 10000},
		},
	}
	b.Reply(live, live, live, &sdk.UpdateStageOutput{})
	observed, err := b.Read(b.record("a|s", before))
	require.NoError(t, err)
	assert.Empty(t, observed.Differences)
	observed, err = b.Read(b.record("a|s", strings.Replace(before, "INFO", "ERROR", 1)))
	require.NoError(t, err)
	assert.Len(t, observed.Differences, 1)

	b.update("a|s", before, rest+`"MethodSettings":[{"ResourcePath":"/*","HttpMethod":"*","LoggingLevel":"INFO"},{"ResourcePath":"/","HttpMethod":"GET","MetricsEnabled":true}]}`)
	assert.Equal(t, []string{"remove /canarySettings", "remove /*/*", "remove /~1a~1b/GET", "replace /*/*/logging/loglevel INFO"},
		lines(conformance.Sent[sdk.UpdateStageInput](b.Script)[0].PatchOperations))
}

func TestADeploymentLeavesItsStage(t *testing.T) {
	serving := func(id string) *sdk.GetStageOutput { return &sdk.GetStageOutput{DeploymentId: &id} }
	for name, expect := range map[string]func(bench){
		"a rollback hands it back": func(b bench) {
			b.Reply(serving("new"), &sdk.GetDeploymentOutput{}, &sdk.UpdateStageOutput{})
			b.t.Cleanup(func() {
				assert.Equal(b.t, []string{"replace /deploymentId old"}, lines(conformance.Sent[sdk.UpdateStageInput](b.Script)[0].PatchOperations))
			})
		},
		"the last deployment deletes it": func(b bench) {
			b.Reply(serving("new")).Refuse("GetDeployment", "NotFoundException", "").Reply(&sdk.DeleteStageOutput{})
		},
		"one that has moved on is left alone": func(b bench) { b.Reply(serving("newer")) },
	} {
		t.Run(name, func(t *testing.T) {
			b := scripted(t, "Deployment")
			b.Reply(serving("old"), &sdk.CreateDeploymentOutput{Id: new("new")})
			record := b.create(`{"RestApiId":"a","StageName":"live"}`)
			expect(b)
			b.Reply(&sdk.DeleteDeploymentOutput{})
			b.delete(record)
		})
	}
}

func TestAThrottledDeploymentIsNoPossibleOrphan(t *testing.T) {
	b := scripted(t, "Deployment")
	req := b.Request(providers.Create, conformance.Properties(t, `{"RestApiId":"a"}`), nil)
	for _, resumed := range []bool{false, true} {
		b.Refuse("CreateDeployment", "TooManyRequestsException", "")
		req.Resumed = resumed
		_, err := b.Provider.Create(t.Context(), req)
		var failure *providers.Error
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, providers.Throttled, failure.Class)
		assert.Equal(t, !resumed, failure.Spent, "only an attempt that is known to have made nothing is closed")
		assert.Equal(t, !resumed, failure.Attempts > 1000, "and throttling may close any number of them")
	}
}
