package apigatewayv2_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/apigatewayv2"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/apigatewayv2"
	"updraft/providers/internal/conformance"
)

// These run against a script, for what moto lacks: changing a stage, clearing values and listing authorizers.

func scripted(t *testing.T, typeName string) (*conformance.Script, *conformance.Driver) {
	s := conformance.NewScript(t)
	return s, s.Account().Drive(t, apigatewayv2.Types(), "AWS::ApiGatewayV2::"+typeName)
}

func update(t *testing.T, d *conformance.Driver, id, before, after string) (providers.Result, error) {
	return d.Do(d.Request(providers.Update, conformance.Properties(t, after), &providers.Record{PhysicalID: id, Properties: conformance.Properties(t, before)}))
}

func TestAStageLosesWhatWasRemoved(t *testing.T) {
	s, d := scripted(t, "Stage")
	s.Reply(&sdk.DeleteAccessLogSettingsOutput{}, &sdk.DeleteRouteSettingsOutput{}, &sdk.UpdateStageOutput{})
	result, err := update(t, d, "a|s", `{"ApiId":"a","StageName":"s","AutoDeploy":true,"StageVariables":{"old":"1"},"AccessLogSettings":{"Format":"f"},
		"DefaultRouteSettings":{"DetailedMetricsEnabled":true,"ThrottlingRateLimit":5},
		"RouteSettings":{"less":{"ThrottlingRateLimit":1,"ThrottlingBurstLimit":1},"other":{"ThrottlingRateLimit":1}}}`,
		`{"ApiId":"a","StageName":"s","RouteSettings":{"less":{"ThrottlingRateLimit":1},"other":{"ThrottlingRateLimit":2}}}`)
	require.NoError(t, err)
	assert.Equal(t, "less", *conformance.Sent[sdk.DeleteRouteSettingsInput](s)[0].RouteKey)
	sent := conformance.Sent[sdk.UpdateStageInput](s)[0]
	assert.Equal(t, new(false), sent.AutoDeploy)
	assert.Equal(t, map[string]string{"old": ""}, sent.StageVariables)
	assert.Equal(t, &types.RouteSettings{DetailedMetricsEnabled: new(false)}, sent.DefaultRouteSettings, "a throttle of 0 would refuse every request")
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0], "ThrottlingRateLimit")
}

func TestARouteClearsWhatWasRemoved(t *testing.T) {
	s, d := scripted(t, "Route")
	s.Reply(&sdk.UpdateRouteOutput{})
	_, err := update(t, d, "a|r", `{"ApiId":"a","RouteKey":"k","Target":"t","AuthorizationType":"JWT","AuthorizerId":"x","AuthorizationScopes":["s"]}`, `{"ApiId":"a","RouteKey":"k"}`)
	require.NoError(t, err)
	assert.Equal(t, &sdk.UpdateRouteInput{
		ApiId: new("a"), RouteId: new("r"), RouteKey: new("k"), Target: new(""), AuthorizationType: "NONE", AuthorizerId: new(""), AuthorizationScopes: []string{},
	}, conformance.Sent[sdk.UpdateRouteInput](s)[0])
}

func TestAnIntegrationIsReplacedWhereNoCallUnsets(t *testing.T) {
	_, d := scripted(t, "Integration")
	for _, property := range []string{`"ContentHandlingStrategy":"CONVERT_TO_TEXT"`, `"RequestTemplates":{"a":""}`} {
		_, err := update(t, d, "a|i", `{"ApiId":"a","IntegrationType":"MOCK",`+property+`}`, `{"ApiId":"a","IntegrationType":"MOCK"}`)
		assert.Equal(t, providers.NotUpdatable, providers.ClassOf(err), property)
	}
}

func TestAnAuthorizerIsFoundAgainByName(t *testing.T) {
	s, d := scripted(t, "Authorizer")
	s.Reply(&sdk.GetAuthorizersOutput{}, &sdk.GetAuthorizersOutput{Items: []types.Authorizer{{Name: new("other")}}, NextToken: new("more")},
		&sdk.GetAuthorizersOutput{Items: []types.Authorizer{{Name: new("n"), AuthorizerId: new("x")}}}, &sdk.GetAuthorizerOutput{})
	req := d.Request(providers.Create, conformance.Properties(t, `{"ApiId":"a","Name":"n","AuthorizerType":"JWT"}`), nil)
	req.Resumed = true
	result, err := d.Do(req)
	require.NoError(t, err)
	assert.Equal(t, "x|a", result.PhysicalID)
}

func TestAReimportKeepsTheOwnershipTagAndTheTemplatesProperties(t *testing.T) {
	s, d := scripted(t, "Api")
	s.Reply(&sdk.CreateApiOutput{ApiId: new("a")}, &sdk.ReimportApiOutput{}, &sdk.TagResourceOutput{}, &sdk.UpdateApiOutput{})
	req := d.Request(providers.Create, conformance.Properties(t, `{"Description":"d","Body":{"openapi":"3.0.1"}}`), nil)
	_, err := d.Do(req)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{providers.OwnerTag: req.Owner, providers.StackTag: "UpdraftTest"}, conformance.Sent[sdk.TagResourceInput](s)[0].Tags)
	assert.Equal(t, &sdk.UpdateApiInput{ApiId: new("a"), Description: new("d")}, conformance.Sent[sdk.UpdateApiInput](s)[0])
}

func TestAValueThatWasNotClearedIsWarnedOf(t *testing.T) {
	s, d := scripted(t, "Integration")
	s.Reply(&sdk.UpdateIntegrationOutput{CredentialsArn: new("role")})
	result, err := update(t, d, "a|i", `{"ApiId":"a","IntegrationType":"MOCK","CredentialsArn":"role","ConnectionId":"link"}`, `{"ApiId":"a","IntegrationType":"MOCK"}`)
	require.NoError(t, err)
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0], "CredentialsArn")
}
