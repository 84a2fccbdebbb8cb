package iam

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"updraft/providers/internal/kit"
)

type groupProperties struct {
	permissions
	GroupName string
	Path      string `default:"/"`
}

type groupCall = kit.Call[*iam.Client, groupProperties]

func group() kit.Type[*iam.Client, groupProperties] {
	policies := permissionsOf[groupProperties]{groupIdentity, func(p *groupProperties) *permissions { return &p.permissions }}
	return kit.Type[*iam.Client, groupProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses, Global: true, Eventual: true, Errors: conflicts(), Name: &kit.Name{Property: "GroupName", Max: 128},
		},
		Create: func(c *groupCall) error {
			c.Attr("Arn", pathARN(c.Operation, "group", c.Props.Path))
			return kit.Err(c.Client.CreateGroup(c.Ctx, kit.To[*iam.CreateGroupInput](c.Props)))
		},
		Read: func(c *groupCall) (*groupProperties, error) {
			out, err := c.Client.GetGroup(c.Ctx, &iam.GetGroupInput{GroupName: &c.ID, MaxItems: new(int32(1))})
			if err != nil || out.Group == nil {
				return nil, cmp.Or(err, kit.NotFound())
			}
			c.Attr("Arn", out.Group.Arn)
			return kit.To[*groupProperties](out.Group), nil
		},
		Update: func(c *groupCall) error {
			if !c.Changed("Path") {
				return nil
			}
			c.Attr("Arn", pathARN(c.Operation, "group", c.Props.Path))
			return kit.Err(c.Client.UpdateGroup(c.Ctx, &iam.UpdateGroupInput{GroupName: &c.ID, NewPath: &c.Props.Path}))
		},
		Delete: func(c *groupCall) error {
			return policies.deleteWith(c, groupGuard(c), func() error {
				return kit.Err(c.Client.DeleteGroup(c.Ctx, &iam.DeleteGroupInput{GroupName: &c.ID}))
			})
		},
		Settings: policies.settings(),
	}
}

// pathARN returns the ARN of an IAM resource, which holds its path.
func pathARN(o *kit.Operation, kind, path string) string {
	return o.GlobalARN("iam", kind+cmp.Or(path, "/")+o.Name)
}
