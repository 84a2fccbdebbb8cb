package s3_test

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// keepCreateTags puts the tags of a CreateBucket on the bucket, which moto does not.
func keepCreateTags(ctx context.Context, cfg aws.Config, input any) error {
	create, ok := input.(*s3.CreateBucketInput)
	if !ok {
		return nil
	}
	_, err := s3.NewFromConfig(cfg).PutBucketTagging(ctx, &s3.PutBucketTaggingInput{
		Bucket: create.Bucket, Tagging: &types.Tagging{TagSet: create.CreateBucketConfiguration.Tags},
	})
	return err
}
