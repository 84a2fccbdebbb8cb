package cloudfront

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudfront/types"

	"updraft/providers/internal/kit"
)

// behavior is the default cache behavior, and all of another but its path.
type behavior struct {
	TargetOriginId             string   `cfn:",required"`
	ViewerProtocolPolicy       string   `cfn:",required" oneof:"allow-all https-only redirect-to-https"`
	AllowedMethods             []string `cfn:",unordered" default:"[\"GET\",\"HEAD\"]"`
	CachedMethods              []string `cfn:",unordered" default:"[\"GET\",\"HEAD\"]" sdk:"-"`
	Compress                   *bool    `default:"false"`
	SmoothStreaming            *bool    `default:"false"`
	FieldLevelEncryptionId     *string  `default:""`
	CachePolicyId              string
	OriginRequestPolicyId      string
	ResponseHeadersPolicyId    string
	RealtimeLogConfigArn       string
	TrustedSigners             []string              `cfn:",unordered" default:"[]"`
	TrustedKeyGroups           []string              `cfn:",unordered" default:"[]"`
	FunctionAssociations       []functionAssociation `by:"EventType" default:"[]"`
	LambdaFunctionAssociations []lambdaAssociation   `by:"EventType" default:"[]"`
	GrpcConfig                 *grpcConfig

	// A cache policy takes the place of these.
	MinTTL          *int64 `default:"0"`
	DefaultTTL      *int64 `default:"86400"`
	MaxTTL          *int64 `default:"31536000"`
	ForwardedValues *forwardedValues
}

type pathBehavior struct {
	behavior
	PathPattern string `cfn:",required"`
}

type functionAssociation struct {
	EventType, FunctionARN string `cfn:",required"`
}

type lambdaAssociation struct {
	EventType, LambdaFunctionARN string `cfn:",required"`
	IncludeBody                  *bool  `default:"false"`
}

type grpcConfig struct {
	Enabled *bool `cfn:",required" default:"false"`
}

type forwardedValues struct {
	QueryString          *bool    `cfn:",required"`
	QueryStringCacheKeys []string `cfn:",unordered" default:"[]"`
	Headers              []string `cfn:",unordered" default:"[]"`
	Cookies              *cookies `default:"{\"Forward\":\"none\"}"`
}

type cookies struct {
	Forward          string   `cfn:",required" oneof:"none whitelist all"`
	WhitelistedNames []string `cfn:",unordered"`
}

func (b behavior) forAPI() types.CacheBehavior {
	full := kit.WithDefaults(&b)
	if b.CachePolicyId != "" {
		// A template may have these beside a cache policy, and the API may not.
		full.MinTTL, full.DefaultTTL, full.MaxTTL, full.ForwardedValues = nil, nil, nil, nil
	}
	item := kit.To[types.CacheBehavior](full)
	item.AllowedMethods.CachedMethods = kit.To[*types.CachedMethods](full.CachedMethods)
	item.TrustedSigners.Enabled = aws.Bool(len(b.TrustedSigners) > 0)
	item.TrustedKeyGroups.Enabled = aws.Bool(len(b.TrustedKeyGroups) > 0)
	return item
}

// warnOfOverruled names the behaviors whose own cache settings are not sent.
func warnOfOverruled(c *distributionCall) error {
	declared := kit.WithoutResets(c).DistributionConfig
	for _, b := range append([]pathBehavior{{declared.DefaultCacheBehavior, "*"}}, declared.CacheBehaviors...) {
		if b.CachePolicyId != "" && (cmp.Or(b.MinTTL, b.DefaultTTL, b.MaxTTL) != nil || b.ForwardedValues != nil) {
			c.Warn("The behavior for %s has a CachePolicyId, which takes the place of its ForwardedValues, MinTTL, DefaultTTL and MaxTTL. Remove them.", b.PathPattern)
		}
	}
	return nil
}

func behaviorOf(live types.CacheBehavior, declared behavior) behavior {
	got := kit.To[behavior](live)
	got.CachedMethods = kit.To[[]string](kit.Or(live.AllowedMethods, types.AllowedMethods{}).CachedMethods)
	slices.Sort(got.AllowedMethods)
	slices.Sort(got.CachedMethods)
	if got.CachePolicyId != "" && declared.CachePolicyId != "" {
		got.MinTTL, got.DefaultTTL, got.MaxTTL, got.ForwardedValues = declared.MinTTL, declared.DefaultTTL, declared.MaxTTL, declared.ForwardedValues
	}
	return got
}
