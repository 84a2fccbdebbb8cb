package iam

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"updraft/providers/internal/kit"
)

type roleProperties struct {
	permissions
	RoleName                 string
	Path                     string       `default:"/"`
	AssumeRolePolicyDocument kit.Document `cfn:",required"`
	Description              *string      `default:""`
	MaxSessionDuration       *int32       `default:"3600" range:"3600 43200"`
	PermissionsBoundary      string
	Tags                     kit.Tags
}

type roleCall = kit.Call[*iam.Client, roleProperties]

func role() kit.Type[*iam.Client, roleProperties] {
	policies := permissionsOf[roleProperties]{roleIdentity, func(p *roleProperties) *permissions { return &p.permissions }}
	return kit.Type[*iam.Client, roleProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses, Global: true, Eventual: true, Errors: conflicts(), Name: &kit.Name{Property: "RoleName", Max: 64},
		},
		Create: createRole,
		Read:   readRole,
		Update: func(c *roleCall) error {
			if !c.Changed("Description", "MaxSessionDuration") {
				return nil
			}
			return kit.Err(c.Client.UpdateRole(c.Ctx, kit.To[*iam.UpdateRoleInput](c.Props)))
		},
		Delete: func(c *roleCall) error {
			return policies.deleteWith(c, roleGuard(c), func() error {
				return kit.Err(c.Client.DeleteRole(c.Ctx, &iam.DeleteRoleInput{RoleName: &c.ID}))
			})
		},
		Settings: append([]kit.Setting[*iam.Client, roleProperties]{
			{On: []string{"AssumeRolePolicyDocument"}, InCreate: true, Put: func(c *roleCall) error {
				return kit.Err(c.Client.UpdateAssumeRolePolicy(c.Ctx, &iam.UpdateAssumeRolePolicyInput{
					RoleName: &c.ID, PolicyDocument: c.Props.AssumeRolePolicyDocument.Text(),
				}))
			}},
			{On: []string{"PermissionsBoundary"}, InCreate: true, Put: putRoleBoundary},
		}, policies.settings()...),
		Tagging: kit.Tagging[*iam.Client, roleProperties]{
			Add: func(c *roleCall, tags map[string]string) error {
				return kit.Err(c.Client.TagRole(c.Ctx, &iam.TagRoleInput{RoleName: &c.ID, Tags: kit.To[[]types.Tag](tags)}))
			},
			Remove: func(c *roleCall, keys []string) error {
				return kit.Err(c.Client.UntagRole(c.Ctx, &iam.UntagRoleInput{RoleName: &c.ID, TagKeys: keys}))
			},
		},
	}
}

func createRole(c *roleCall) error {
	out, err := c.Client.CreateRole(c.Ctx, kit.To[*iam.CreateRoleInput](c.Props))
	if err == nil {
		noteRole(c, out.Role)
	}
	return err
}

func noteRole(c *roleCall, role *types.Role) {
	if role != nil {
		c.Attr("Arn", role.Arn)
		c.Attr("RoleId", role.RoleId)
	}
}

func readRole(c *roleCall) (*roleProperties, error) {
	out, err := c.Client.GetRole(c.Ctx, &iam.GetRoleInput{RoleName: &c.ID})
	if err != nil {
		return nil, err
	}
	if out.Role == nil {
		return nil, kit.NotFound()
	}
	noteRole(c, out.Role)
	p := kit.To[*roleProperties](out.Role)
	p.AssumeRolePolicyDocument = kit.EscapedDocument(out.Role.AssumeRolePolicyDocument)
	if boundary := out.Role.PermissionsBoundary; boundary != nil {
		p.PermissionsBoundary = aws.ToString(boundary.PermissionsBoundaryArn)
	}
	return p, nil
}

func putRoleBoundary(c *roleCall) error {
	if c.Props.PermissionsBoundary == "" {
		return kit.IgnoreMissing(c.Client.DeleteRolePermissionsBoundary(c.Ctx, &iam.DeleteRolePermissionsBoundaryInput{RoleName: &c.ID}))
	}
	return kit.Err(c.Client.PutRolePermissionsBoundary(c.Ctx, kit.To[*iam.PutRolePermissionsBoundaryInput](c.Props)))
}
