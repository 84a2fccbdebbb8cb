// Package s3 has the SDK providers of Amazon S3.
package s3

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::S3::Bucket", client, bucket),
		kit.Declare("AWS::S3::BucketPolicy", client, bucketPolicy),
	}
}

// client puts the bucket in the path for an endpoint other than AWS's, which has no host name for each bucket.
func client(cfg aws.Config) *s3.Client {
	return s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
}
