// Package bucket is a fixture for the types that read a file in S3. It is apart so that other tests do not link S3.
package bucket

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

// With makes a bucket with these files, by key, that lasts as long as the test.
func With(t *testing.T, cfg aws.Config, files map[string]string) string {
	t.Helper()
	client := s3.NewFromConfig(cfg, func(options *s3.Options) { options.UsePathStyle = options.BaseEndpoint != nil })
	ctx, input := context.WithoutCancel(t.Context()), &s3.CreateBucketInput{Bucket: aws.String(conformance.Unique())}
	if cfg.Region != "us-east-1" {
		input.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(cfg.Region)}
	}
	_, err := client.CreateBucket(ctx, input)
	require.NoError(t, err)
	t.Cleanup(func() {
		for key := range files {
			_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: input.Bucket, Key: &key})
			assert.NoError(t, err)
		}
		_, err := client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: input.Bucket})
		assert.NoError(t, err)
	})
	for key, text := range files {
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: input.Bucket, Key: &key, Body: strings.NewReader(text)})
		require.NoError(t, err)
	}
	return *input.Bucket
}
