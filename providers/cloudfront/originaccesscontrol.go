package cloudfront

import (
	"errors"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudfront"
	"github.com/aws/aws-sdk-go-v2/service/cloudfront/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type accessControlProperties struct {
	OriginAccessControlConfig accessControlConfig `cfn:",required"`
}

type accessControlConfig struct {
	Name                          string  `cfn:",required"`
	Description                   *string `default:""`
	OriginAccessControlOriginType string  `cfn:",required"`
	SigningBehavior               string  `cfn:",required"`
	SigningProtocol               string  `cfn:",required"`
}

type accessControlCall = kit.Call[*cloudfront.Client, accessControlProperties]

func originAccessControl() kit.Type[*cloudfront.Client, accessControlProperties] {
	return kit.Type[*cloudfront.Client, accessControlProperties]{
		Facts: kit.Facts{Creation: kit.Refuses, Global: true, Errors: transientErrors()},
		Validate: func(p *accessControlProperties) error {
			if utf8.RuneCountInString(p.OriginAccessControlConfig.Name) > 64 {
				return errors.New("OriginAccessControlConfig.Name may have at most 64 characters")
			}
			return nil
		},
		Find:     findAccessControl,
		Describe: func(c *accessControlCall) { c.Attr("Id", c.ID) },
		Create: func(c *accessControlCall) error {
			out, err := c.Client.CreateOriginAccessControl(c.Ctx, kit.To[*cloudfront.CreateOriginAccessControlInput](c.Props))
			if err == nil {
				c.Created(aws.ToString(out.OriginAccessControl.Id))
			}
			return err
		},
		Read: func(c *accessControlCall) (*accessControlProperties, error) {
			out, err := getAccessControl(c)
			if err != nil {
				return nil, err
			}
			return kit.To[*accessControlProperties](out.OriginAccessControl), nil
		},
		Update: func(c *accessControlCall) error {
			out, err := getAccessControl(c)
			if err != nil {
				return err
			}
			return kit.Err(c.Client.UpdateOriginAccessControl(c.Ctx, &cloudfront.UpdateOriginAccessControlInput{
				Id: &c.ID, IfMatch: out.ETag, OriginAccessControlConfig: kit.To[*types.OriginAccessControlConfig](c.Props.OriginAccessControlConfig),
			}))
		},
		Delete: func(c *accessControlCall) error {
			out, err := getAccessControl(c)
			if err != nil {
				return err
			}
			return kit.Err(c.Client.DeleteOriginAccessControl(c.Ctx, &cloudfront.DeleteOriginAccessControlInput{Id: &c.ID, IfMatch: out.ETag}))
		},
	}
}

func getAccessControl(c *accessControlCall) (*cloudfront.GetOriginAccessControlOutput, error) {
	return c.Client.GetOriginAccessControl(c.Ctx, &cloudfront.GetOriginAccessControlInput{Id: &c.ID})
}

// findAccessControl goes by the name, which is unique in an account.
func findAccessControl(c *accessControlCall) (string, error) {
	pages := cloudfront.NewListOriginAccessControlsPaginator(c.Client, &cloudfront.ListOriginAccessControlsInput{})
	found, err := paging.First(c.Ctx, pages, func(page *cloudfront.ListOriginAccessControlsOutput) []types.OriginAccessControlSummary {
		return page.OriginAccessControlList.Items
	}, func(each types.OriginAccessControlSummary) bool {
		return aws.ToString(each.Name) == c.Props.OriginAccessControlConfig.Name
	})
	if found == nil {
		return "", err
	}
	return aws.ToString(found.Id), nil
}
