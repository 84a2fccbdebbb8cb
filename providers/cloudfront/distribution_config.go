package cloudfront

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudfront/types"

	"updraft/providers/internal/kit"
)

// config is DistributionConfig. UpdateDistribution refuses a request that leaves out even an empty list, so each
// default is sent. They are CloudFormation's, which are not always the API's.
type config struct {
	Enabled                      *bool    `cfn:",required"`
	Comment                      *string  `default:""`
	Aliases                      []string `cfn:",unordered" default:"[]"`
	DefaultRootObject            *string  `default:""`
	HttpVersion                  string   `default:"http1.1"`
	IPV6Enabled                  *bool    `default:"true" sdk:"IsIPV6Enabled"`
	PriceClass                   string   `default:"PriceClass_All"`
	WebACLId                     *string  `default:""`
	ContinuousDeploymentPolicyId *string  `default:""`

	Origins              []origin           `cfn:",required" by:"Id"`
	OriginGroups         *originGroups      `default:"{\"Quantity\":0}"`
	DefaultCacheBehavior behavior           `cfn:",required" sdk:"-"`
	CacheBehaviors       []pathBehavior     `sdk:"-"`
	CustomErrorResponses []errorResponse    `by:"ErrorCode" default:"[]"`
	Logging              *logging           `default:"{}"`
	Restrictions         *restrictions      `default:"{\"GeoRestriction\":{\"RestrictionType\":\"none\"}}"`
	ViewerCertificate    *viewerCertificate `default:"{}"`
}

type origin struct {
	Id                        string  `cfn:",required"`
	DomainName                string  `cfn:",required"`
	OriginPath                *string `default:""`
	OriginAccessControlId     *string `default:""`
	ConnectionAttempts        *int32  `default:"3"`
	ConnectionTimeout         *int32  `default:"10"`
	ResponseCompletionTimeout *int32
	OriginCustomHeaders       []header      `by:"HeaderName" sdk:"CustomHeaders" default:"[]"`
	OriginShield              *originShield `default:"{}"`
	S3OriginConfig            *s3Origin
	CustomOriginConfig        *customOrigin
	VpcOriginConfig           *vpcOrigin
}

type header struct {
	HeaderName  string  `cfn:",required"`
	HeaderValue *string `cfn:",required"`
}

type originShield struct {
	Enabled            *bool `default:"false"`
	OriginShieldRegion string
}

type s3Origin struct {
	OriginAccessIdentity *string `default:""`
	OriginReadTimeout    *int32  `default:"30"`
}

type customOrigin struct {
	OriginProtocolPolicy   string   `cfn:",required"`
	OriginSSLProtocols     []string `cfn:",unordered" default:"[\"SSLv3\",\"TLSv1\"]"`
	HTTPPort               *int32   `default:"80"`
	HTTPSPort              *int32   `default:"443"`
	OriginKeepaliveTimeout *int32   `default:"5"`
	OriginReadTimeout      *int32   `default:"30"`
	IpAddressType          string   `cfn:",computed"`
}

type vpcOrigin struct {
	VpcOriginId            string `cfn:",required"`
	OwnerAccountId         string `cfn:",computed"`
	OriginKeepaliveTimeout *int32 `default:"5"`
	OriginReadTimeout      *int32 `default:"30"`
}

// originGroups is the one part where a template has the API's own Items and Quantity.
type originGroups struct {
	Quantity *int32        `cfn:",required"`
	Items    []originGroup `by:"Id"`
}

type originGroup struct {
	Id                string `cfn:",required"`
	SelectionCriteria string `default:"default"`
	FailoverCriteria  struct {
		StatusCodes struct {
			Quantity *int32  `cfn:",required"`
			Items    []int32 `cfn:",required,unordered"`
		} `cfn:",required"`
	} `cfn:",required"`
	Members struct {
		Quantity *int32 `cfn:",required"`
		Items    []struct {
			OriginId string `cfn:",required"`
		} `cfn:",required"`
	} `cfn:",required"`
}

type errorResponse struct {
	ErrorCode          *int32  `cfn:",required"`
	ErrorCachingMinTTL *int64  `default:"300"`
	ResponseCode       *string `default:""`
	ResponsePagePath   *string `default:""`
}

type logging struct {
	Bucket         *string `default:""`
	Prefix         *string `default:""`
	IncludeCookies *bool   `default:"false"`
}

type restrictions struct {
	GeoRestriction struct {
		RestrictionType string   `cfn:",required" oneof:"none whitelist blacklist"`
		Locations       []string `cfn:",unordered" sdk:"Items"`
	} `cfn:",required"`
}

type viewerCertificate struct {
	CloudFrontDefaultCertificate *bool `cfn:",computed"`
	AcmCertificateArn            string
	IamCertificateId             string
	MinimumProtocolVersion       string `default:"TLSv1"`
	SslSupportMethod             string `cfn:",computed"`
}

func (v *viewerCertificate) custom() bool {
	return v != nil && v.AcmCertificateArn+v.IamCertificateId != ""
}

func count[T any](items []T) *int32 { return aws.Int32(int32(len(items))) }

// forAPI returns a whole configuration but for its caller reference.
func (declared *config) forAPI() *types.DistributionConfig {
	full := kit.WithDefaults(declared)
	settings := kit.To[*types.DistributionConfig](full)
	settings.DefaultCacheBehavior = kit.To[*types.DefaultCacheBehavior](declared.DefaultCacheBehavior.forAPI())
	settings.CacheBehaviors = &types.CacheBehaviors{Quantity: count(declared.CacheBehaviors)}
	for _, each := range declared.CacheBehaviors {
		item := each.forAPI()
		item.PathPattern = &each.PathPattern
		settings.CacheBehaviors.Items = append(settings.CacheBehaviors.Items, item)
	}
	settings.Logging.Enabled = aws.Bool(*full.Logging.Bucket != "")
	settings.Restrictions.GeoRestriction.Quantity = count(full.Restrictions.GeoRestriction.Locations)
	certificate := settings.ViewerCertificate
	certificate.CloudFrontDefaultCertificate = cmp.Or(certificate.CloudFrontDefaultCertificate, aws.Bool(!full.ViewerCertificate.custom()))
	return settings
}

// configOf returns what the account has, less what CloudFront holds only for form's sake.
func configOf(live *types.DistributionConfig, declared *config) config {
	got := kit.To[config](live)
	got.DefaultCacheBehavior = behaviorOf(kit.To[types.CacheBehavior](live.DefaultCacheBehavior), declared.DefaultCacheBehavior)
	wanted := kit.Keyed(declared.CacheBehaviors, func(b pathBehavior) string { return b.PathPattern })
	for _, each := range kit.Or(live.CacheBehaviors, types.CacheBehaviors{}).Items {
		pattern := aws.ToString(each.PathPattern)
		got.CacheBehaviors = append(got.CacheBehaviors, pathBehavior{behaviorOf(each, wanted[pattern].behavior), pattern})
	}
	for _, each := range got.Origins {
		if each.CustomOriginConfig != nil {
			slices.Sort(each.CustomOriginConfig.OriginSSLProtocols)
		}
	}
	if live.Logging != nil && !aws.ToBool(live.Logging.Enabled) {
		got.Logging.Bucket = nil
	}
	// CloudFront's own certificate has fixed protocols, whatever was asked for.
	if want := declared.ViewerCertificate; want != nil && !want.custom() && got.ViewerCertificate != nil && !got.ViewerCertificate.custom() {
		got.ViewerCertificate = want
	}
	return got
}
