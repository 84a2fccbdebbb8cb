package cloudfront_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/cloudfront"
	"github.com/aws/aws-sdk-go-v2/service/cloudfront/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/cloudfront"
	"updraft/providers/internal/conformance"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/sample"
)

// These run against a script: moto ignores ETags, deploys at once and keeps only part of a configuration.

const distribution = "AWS::CloudFront::Distribution"

func scripted(t *testing.T) (*conformance.Script, *conformance.Driver) {
	s := conformance.NewScript(t)
	return s, s.Account().Drive(t, cloudfront.Types(), distribution)
}

func withBehavior(t *testing.T, behavior string) providers.Properties {
	return conformance.Properties(t, `{"DistributionConfig":{"Enabled":true,"Origins":[{"Id":"o","DomainName":"b.s3.amazonaws.com","S3OriginConfig":{}}],
		"DefaultCacheBehavior":{"TargetOriginId":"o","ViewerProtocolPolicy":"allow-all",`+behavior+`}}}`)
}

func live(status string, enabled bool) *types.Distribution {
	return &types.Distribution{Id: new("E1"), DomainName: new("d.cloudfront.net"), Status: &status, DistributionConfig: &types.DistributionConfig{
		Enabled: &enabled, CallerReference: new("first"), Comment: new(""),
		Origins:              &types.Origins{Quantity: aws.Int32(1), Items: []types.Origin{{Id: new("o"), DomainName: new("b.s3.amazonaws.com")}}},
		DefaultCacheBehavior: &types.DefaultCacheBehavior{TargetOriginId: new("o"), ViewerProtocolPolicy: "allow-all"},
	}}
}

func got(status string, enabled bool, etag string) *sdk.GetDistributionOutput {
	return &sdk.GetDistributionOutput{Distribution: live(status, enabled), ETag: &etag}
}

func TestWhatIsSentReadsBackInSync(t *testing.T) {
	files, err := sample.Load("testdata/distribution.yaml")
	require.NoError(t, err)
	for _, each := range files[distribution].Samples {
		for _, version := range append(each.Updates, each.Create) {
			s, d := scripted(t)
			s.Reply(&sdk.CreateDistributionWithTagsOutput{Distribution: live("InProgress", true)})
			req := d.Request(providers.Create, conformance.Properties(t, string(kit.DocumentOf(version))), nil)
			result, err := d.Do(req)
			require.NoError(t, err)

			sent := conformance.Sent[sdk.CreateDistributionWithTagsInput](s)[0].DistributionConfigWithTags
			s.Reply(&sdk.GetDistributionOutput{Distribution: &types.Distribution{DistributionConfig: sent.DistributionConfig}},
				&sdk.ListTagsForResourceOutput{Tags: sent.Tags})
			observed, err := d.Read(d.Record(req, result.Identity))
			require.NoError(t, err)
			assert.Empty(t, observed.Differences)
		}
	}
}

func TestOnlyFullWaitHoldsUpACreate(t *testing.T) {
	s, d := scripted(t)
	s.Reply(&sdk.CreateDistributionWithTagsOutput{Distribution: live("InProgress", true)}, got("InProgress", true, "1"), got("Deployed", true, "1"))
	req := d.Request(providers.Create, withBehavior(t, `"CachePolicyId":"p"`), nil)
	req.Wait = providers.FullWait
	_, err := d.Do(req)
	require.NoError(t, err)
}

func TestAnUpdateSendsEveryValueAndKeepsWhatOthersSet(t *testing.T) {
	s, d := scripted(t)
	config := live("Deployed", true).DistributionConfig
	config.WebACLId = new("from Firewall Manager")
	s.Reply(&sdk.GetDistributionConfigOutput{DistributionConfig: config, ETag: new("1")}).Refuse("UpdateDistribution", "PreconditionFailed", "")
	s.Reply(&sdk.GetDistributionConfigOutput{DistributionConfig: config, ETag: new("2")}, &sdk.UpdateDistributionOutput{},
		got("InProgress", true, "3"), got("Deployed", true, "3"))
	record := &providers.Record{PhysicalID: "E1", Properties: withBehavior(t, `"MinTTL":5,"ForwardedValues":{"QueryString":true,"Headers":["Origin"]}`)}
	d.Update(record, withBehavior(t, `"CachePolicyId":"p"`))

	in := conformance.Sent[sdk.UpdateDistributionInput](s)[1]
	sent := in.DistributionConfig
	assert.Equal(t, []string{"2", "first", "from Firewall Manager"}, []string{*in.IfMatch, *sent.CallerReference, *sent.WebACLId})
	legacy := kit.To[struct {
		ForwardedValues *types.ForwardedValues
		MinTTL          *int64
	}](sent.DefaultCacheBehavior)
	assert.Zero(t, legacy, "CloudFront refuses these beside a cache policy")
	for _, quantity := range []*int32{
		sent.Aliases.Quantity, sent.CacheBehaviors.Quantity, sent.CustomErrorResponses.Quantity, sent.OriginGroups.Quantity,
		sent.Origins.Items[0].CustomHeaders.Quantity, sent.DefaultCacheBehavior.LambdaFunctionAssociations.Quantity,
	} {
		assert.Equal(t, aws.Int32(0), quantity)
	}
	assert.Equal(t, &types.LoggingConfig{Enabled: new(false), Bucket: new(""), Prefix: new(""), IncludeCookies: new(false)}, sent.Logging)
	assert.Equal(t, new(true), sent.ViewerCertificate.CloudFrontDefaultCertificate)
}

func TestADeleteDisablesAndWaitsEvenUnderNoWait(t *testing.T) {
	s, d := scripted(t)
	s.Reply(got("Deployed", true, "1"), &sdk.UpdateDistributionOutput{}, got("InProgress", false, "2"), got("Deployed", false, "2"), &sdk.DeleteDistributionOutput{})
	req := d.Request(providers.Delete, nil, &providers.Record{PhysicalID: "E1", Properties: withBehavior(t, `"CachePolicyId":"p"`)})
	req.Wait = providers.NoWait
	prepared, err := d.Provider.Prepare(t.Context(), req)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, prepared.Timeout.Hours(), 1.0)
	_, err = d.Do(req)
	require.NoError(t, err)

	disable := conformance.Sent[sdk.UpdateDistributionInput](s)[0]
	assert.False(t, *disable.DistributionConfig.Enabled)
	assert.Equal(t, "1", *disable.IfMatch)
	assert.Equal(t, "2", *conformance.Sent[sdk.DeleteDistributionInput](s)[0].IfMatch)
}

func TestACachePolicyOverrulesABehaviorsOwnSettings(t *testing.T) {
	s, d := scripted(t)
	s.Refuse("CreateDistributionWithTags", "InvalidViewerCertificate", "The specified SSL certificate doesn't exist").
		Refuse("CreateDistributionWithTags", "InvalidLambdaFunctionAssociation", "The function execution role must be assumable with edgelambda.amazonaws.com").
		Reply(&sdk.CreateDistributionWithTagsOutput{Distribution: live("InProgress", true)})
	result, err := d.Do(d.Request(providers.Create, withBehavior(t, `"CachePolicyId":"p","DefaultTTL":60,"ForwardedValues":{"QueryString":false}`), nil))
	require.NoError(t, err)
	sent := conformance.Sent[sdk.CreateDistributionWithTagsInput](s)[2].DistributionConfigWithTags.DistributionConfig
	assert.Zero(t, kit.To[struct {
		ForwardedValues *types.ForwardedValues
		DefaultTTL      *int64
	}](sent.DefaultCacheBehavior))
	assert.Equal(t, new(true), sent.IsIPV6Enabled, "CloudFormation's default")
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0], "CachePolicyId")
}
