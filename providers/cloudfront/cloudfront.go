// Package cloudfront has the SDK providers of Amazon CloudFront.
package cloudfront

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudfront"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::CloudFront::Distribution", client, distribution),
		kit.Declare("AWS::CloudFront::OriginAccessControl", client, originAccessControl),
	}
}

func client(cfg aws.Config) *cloudfront.Client { return cloudfront.NewFromConfig(cfg) }

// transientErrors says which refusals pass by themselves. Each change names the ETag that it has just read, so after a
// failed precondition it starts again from the read.
func transientErrors() map[string]providers.Class {
	return map[string]providers.Class{
		"PreconditionFailed":       providers.Transient,
		"DistributionNotDisabled":  providers.Transient,
		"OriginAccessControlInUse": providers.Transient,
		// A certificate that was just issued or uploaded is not seen at once.
		"InvalidViewerCertificate": providers.Transient,
		// The origin is missing from the request itself, so it will not appear.
		"NoSuchOrigin": providers.Terminal,
	}
}
