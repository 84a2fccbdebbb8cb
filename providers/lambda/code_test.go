package lambda_test

import (
	"archive/zip"
	"bytes"
	"context"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/require"

	"updraft/providers/internal/conformance"
)

// functionCode is a fixture: a versioned bucket that holds code.zip, with its Version, and a Layer of the same code.
func functionCode(t *testing.T, cfg aws.Config) map[string]string {
	t.Helper()
	var code bytes.Buffer
	archive := zip.NewWriter(&code)
	_, err := archive.Create("index.py")
	require.NoError(t, err)
	require.NoError(t, archive.Close())

	ctx, name := context.WithoutCancel(t.Context()), new(conformance.Unique())
	store, functions := s3.NewFromConfig(cfg), lambda.NewFromConfig(cfg)
	_, err = store.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: name})
	require.NoError(t, err)
	_, err = store.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{
		Bucket: name, VersioningConfiguration: &s3types.VersioningConfiguration{Status: s3types.BucketVersioningStatusEnabled},
	})
	require.NoError(t, err)
	object, err := store.PutObject(ctx, &s3.PutObjectInput{Bucket: name, Key: new("code.zip"), Body: bytes.NewReader(code.Bytes())})
	require.NoError(t, err)
	layer, err := functions.PublishLayerVersion(ctx, &lambda.PublishLayerVersionInput{
		LayerName: name, Content: &types.LayerVersionContentInput{ZipFile: code.Bytes()},
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		_, _ = functions.DeleteLayerVersion(ctx, &lambda.DeleteLayerVersionInput{LayerName: name, VersionNumber: &layer.Version})
		_, _ = store.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: name, Key: new("code.zip"), VersionId: object.VersionId})
		_, _ = store.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: name})
	})
	return map[string]string{"": *name, "Version": aws.ToString(object.VersionId), "Layer": aws.ToString(layer.LayerVersionArn)}
}
