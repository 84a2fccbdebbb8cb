// Package s3object is a fixture: one object in a versioned bucket of its own.
package s3object

import (
	"context"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers/internal/conformance"
)

// Fixture returns a fixture whose Ref is the bucket, and whose attributes are the object's Version and ETag.
func Fixture(key, body string) func(*testing.T, aws.Config) map[string]string {
	return func(t *testing.T, cfg aws.Config) map[string]string {
		t.Helper()
		ctx, bucket := context.WithoutCancel(t.Context()), conformance.Unique()
		client := s3.NewFromConfig(cfg, func(options *s3.Options) { options.UsePathStyle = options.BaseEndpoint != nil })
		create := &s3.CreateBucketInput{Bucket: &bucket}
		if cfg.Region != "us-east-1" {
			create.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(cfg.Region)}
		}
		_, err := client.CreateBucket(ctx, create)
		require.NoError(t, err)
		_, err = client.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{
			Bucket: &bucket, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
		})
		require.NoError(t, err)
		out, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(body)})
		require.NoError(t, err)
		t.Cleanup(func() {
			_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &bucket, Key: &key, VersionId: out.VersionId})
			assert.NoError(t, err)
			_, err = client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &bucket})
			assert.NoError(t, err)
		})
		return map[string]string{"": bucket, "Version": aws.ToString(out.VersionId), "ETag": aws.ToString(out.ETag)}
	}
}
