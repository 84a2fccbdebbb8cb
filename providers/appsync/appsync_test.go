package appsync_test

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/appsync"
	"github.com/aws/aws-sdk-go-v2/service/appsync/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/appsync"
	"updraft/providers/internal/conformance"
	"updraft/providers/internal/conformance/bucket"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: appsync.Types(), Configure: completeMoto, Fixtures: map[string]func(*testing.T, aws.Config) map[string]string{
		"api": api,
		"schema-file": func(t *testing.T, cfg aws.Config) map[string]string {
			return map[string]string{"": "s3://" + bucket.With(t, cfg, map[string]string{"schema.graphql": "type Query { c: Int }"}) + "/schema.graphql"}
		},
	}}.Run(t)
}

// api also gives two times at which a key may expire.
func api(t *testing.T, cfg aws.Config) map[string]string {
	client := sdk.NewFromConfig(cfg)
	out, err := client.CreateGraphqlApi(t.Context(), &sdk.CreateGraphqlApiInput{Name: aws.String(conformance.Unique()), AuthenticationType: types.AuthenticationTypeApiKey})
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := client.DeleteGraphqlApi(context.WithoutCancel(t.Context()), &sdk.DeleteGraphqlApiInput{ApiId: out.GraphqlApi.ApiId})
		assert.NoError(t, err)
	})
	in := func(days int) string { return strconv.FormatInt(time.Now().AddDate(0, 0, days).Unix(), 10) }
	return map[string]string{"": *out.GraphqlApi.ApiId, "Soon": in(10), "Later": in(20)}
}

// completeMoto keeps schemas, which moto cannot without a GraphQL parser. It gives a key its default expiry, which moto
// writes as a fraction, and refuses the second delete, on which moto crashes.
func completeMoto(cfg *aws.Config) {
	var schemas, deleted sync.Map
	conformance.Intercept(cfg, func(in *sdk.StartSchemaCreationInput, send func() (*sdk.StartSchemaCreationOutput, error)) (*sdk.StartSchemaCreationOutput, error) {
		schemas.Store(*in.ApiId, true)
		return send()
	})
	conformance.Intercept(cfg, func(in *sdk.GetSchemaCreationStatusInput, _ func() (*sdk.GetSchemaCreationStatusOutput, error)) (*sdk.GetSchemaCreationStatusOutput, error) {
		if _, has := schemas.Load(*in.ApiId); has {
			return &sdk.GetSchemaCreationStatusOutput{Status: types.SchemaStatusSuccess}, nil
		}
		return &sdk.GetSchemaCreationStatusOutput{Status: types.SchemaStatusNotApplicable}, nil
	})
	conformance.Intercept(cfg, func(in *sdk.CreateApiKeyInput, send func() (*sdk.CreateApiKeyOutput, error)) (*sdk.CreateApiKeyOutput, error) {
		in.Expires = cmp.Or(in.Expires, time.Now().AddDate(0, 0, 7).Unix())
		return send()
	})
	conformance.Intercept(cfg, func(in *sdk.DeleteApiKeyInput, send func() (*sdk.DeleteApiKeyOutput, error)) (*sdk.DeleteApiKeyOutput, error) {
		if _, again := deleted.LoadOrStore(*in.Id, true); again {
			return nil, &types.NotFoundException{}
		}
		return send()
	})
}

func scripted(t *testing.T, name string) (*conformance.Script, *conformance.Driver) {
	script := conformance.NewScript(t)
	return script, script.Account().Drive(t, appsync.Types(), "AWS::AppSync::"+name)
}

func TestASchemaIsWaitedForAndItsFaultTold(t *testing.T) {
	script, d := scripted(t, "GraphQLSchema")
	script.Reply(&sdk.StartSchemaCreationOutput{}, &sdk.GetSchemaCreationStatusOutput{Status: types.SchemaStatusProcessing},
		&sdk.GetSchemaCreationStatusOutput{Status: types.SchemaStatusFailed, Details: aws.String("no type Order")})
	_, err := d.Do(d.Request(providers.Create, providers.Properties{"ApiId": "a", "Definition": "type Query { a: Order }"}, nil))
	require.ErrorContains(t, err, "no type Order")
	assert.Equal(t, providers.Terminal, providers.ClassOf(err))

	for _, properties := range []providers.Properties{{"ApiId": "a"}, {"ApiId": "a", "DefinitionS3Location": "./schema.graphql"}} {
		_, err = d.Do(d.Request(providers.Create, properties, nil))
		assert.Equal(t, providers.Invalid, providers.ClassOf(err))
	}
}

func TestARoundedExpiryIsNoDriftAndIsNotSentAgain(t *testing.T) {
	script, d := scripted(t, "ApiKey")
	listing := &sdk.ListApiKeysOutput{ApiKeys: []types.ApiKey{{Id: aws.String("k"), Expires: 7200}}}
	script.Reply(&sdk.ListApiKeysOutput{NextToken: aws.String("more")}, listing, listing, &sdk.UpdateApiKeyOutput{})
	record := &providers.Record{PhysicalID: "k", Properties: providers.Properties{"ApiId": "a", "Expires": "7300"}}
	seen, err := d.Read(record)
	require.NoError(t, err)
	assert.Empty(t, seen.Differences)
	assert.Equal(t, "arn:aws:appsync:us-east-1:123456789012:apis/a/apikeys/k", seen.PhysicalID)

	d.Update(record, providers.Properties{"ApiId": "a", "Expires": "7300", "Description": "new"})
	assert.Zero(t, conformance.Sent[sdk.UpdateApiKeyInput](script)[0].Expires)
}

func TestACacheIsChangedOnlyWhenItIsIdle(t *testing.T) {
	script, d := scripted(t, "ApiCache")
	is := func(status types.ApiCacheStatus) *sdk.GetApiCacheOutput {
		return &sdk.GetApiCacheOutput{ApiCache: &types.ApiCache{Status: status}}
	}
	with := func(ttl string) providers.Properties {
		return providers.Properties{"ApiId": "a", "ApiCachingBehavior": "FULL_REQUEST_CACHING", "Type": "SMALL", "Ttl": ttl}
	}
	record := &providers.Record{PhysicalID: "a", Properties: with("60")}
	script.Reply(is("CREATING"), is("AVAILABLE"), &sdk.UpdateApiCacheOutput{}, is("MODIFYING"), is("AVAILABLE"))
	d.Update(record, with("90"))

	script.Reply(is("MODIFYING"), is("FAILED"), &sdk.DeleteApiCacheOutput{}, is("FAILED"), is("DELETING")).Refuse("GetApiCache", "NotFoundException", "")
	_, err := d.Do(d.Request(providers.Delete, nil, record))
	require.NoError(t, err)
}
