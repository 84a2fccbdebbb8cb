package iam

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type accessKeyProperties struct {
	UserName string           `cfn:",required"`
	Status   types.StatusType `default:"Active" oneof:"Active Inactive"`
	// Serial exists only to be changed, which replaces the key.
	Serial *int64 `cfn:",writeonly"`
}

type accessKeyCall = kit.Call[*iam.Client, accessKeyProperties]

const secretKeyAttribute = "SecretAccessKey"

// accessKey has no Find: nothing marks a key as ours, and IAM tells its secret only in the create's reply.
func accessKey() kit.Type[*iam.Client, accessKeyProperties] {
	return kit.Type[*iam.Client, accessKeyProperties]{
		Facts: kit.Facts{Creation: kit.Mints, Global: true, Eventual: true},
		Describe: func(c *accessKeyCall) {
			c.Attr("Id", c.ID)
			c.SecretAttr(secretKeyAttribute, c.Attribute(secretKeyAttribute))
		},
		Create: func(c *accessKeyCall) error {
			out, err := c.Client.CreateAccessKey(c.Ctx, &iam.CreateAccessKeyInput{UserName: &c.Props.UserName})
			if err == nil && out.AccessKey != nil {
				c.Created(aws.ToString(out.AccessKey.AccessKeyId))
				c.SecretAttr(secretKeyAttribute, out.AccessKey.SecretAccessKey)
			}
			return err
		},
		Read: readAccessKey,
		Delete: func(c *accessKeyCall) error {
			return kit.Err(c.Client.DeleteAccessKey(c.Ctx, &iam.DeleteAccessKeyInput{UserName: &c.Props.UserName, AccessKeyId: &c.ID}))
		},
		Settings: []kit.Setting[*iam.Client, accessKeyProperties]{{On: []string{"Status"}, Put: func(c *accessKeyCall) error {
			if c.Creating() && c.Props.Status == types.StatusTypeActive {
				return nil
			}
			return kit.Err(c.Client.UpdateAccessKey(c.Ctx, &iam.UpdateAccessKeyInput{
				UserName: &c.Props.UserName, AccessKeyId: &c.ID, Status: c.Props.Status,
			}))
		}}},
	}
}

func readAccessKey(c *accessKeyCall) (*accessKeyProperties, error) {
	pages := iam.NewListAccessKeysPaginator(c.Client, &iam.ListAccessKeysInput{UserName: &c.Props.UserName})
	keys, err := paging.All(c.Ctx, pages, func(page *iam.ListAccessKeysOutput) []types.AccessKeyMetadata { return page.AccessKeyMetadata })
	for _, key := range keys {
		if aws.ToString(key.AccessKeyId) == c.ID {
			return &accessKeyProperties{UserName: c.Props.UserName, Status: key.Status}, nil
		}
	}
	return nil, cmp.Or(err, kit.NotFound())
}
