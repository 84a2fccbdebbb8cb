package s3

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"updraft/providers/internal/kit"
)

type bucketPolicyProperties struct {
	Bucket         string       `cfn:",required"`
	PolicyDocument kit.Document `cfn:",required"`
}

type bucketPolicyCall = kit.Call[*s3.Client, bucketPolicyProperties]

// bucketPolicy refuses a bucket that has a policy, as CloudFormation does. Its id names all that it occupies.
func bucketPolicy() kit.Type[*s3.Client, bucketPolicyProperties] {
	return kit.Type[*s3.Client, bucketPolicyProperties]{
		Facts:  kit.Facts{Creation: kit.Adopts, Eventual: true, Taken: "the bucket already has a policy"},
		ID:     func(c *bucketPolicyCall) string { return c.Props.Bucket },
		Create: putBucketPolicy,
		Read: func(c *bucketPolicyCall) (*bucketPolicyProperties, error) {
			out, err := c.Client.GetBucketPolicy(c.Ctx, &s3.GetBucketPolicyInput{Bucket: &c.ID})
			if err != nil {
				return nil, err
			}
			return &bucketPolicyProperties{c.ID, kit.Document(aws.ToString(out.Policy))}, nil
		},
		Update: putBucketPolicy,
		Delete: func(c *bucketPolicyCall) error {
			return kit.Err(c.Client.DeleteBucketPolicy(c.Ctx, &s3.DeleteBucketPolicyInput{Bucket: &c.ID}))
		},
	}
}

func putBucketPolicy(c *bucketPolicyCall) error {
	_, err := c.Client.PutBucketPolicy(c.Ctx, &s3.PutBucketPolicyInput{Bucket: &c.ID, Policy: c.Props.PolicyDocument.Text()})
	return unlessBlocked(c.Operation, err)
}
