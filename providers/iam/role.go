package iam

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"updraft/providers/internal/kit"
)

type roleProperties struct {
	RoleName                 string
	Path                     string       `default:"/"`
	AssumeRolePolicyDocument kit.Document `cfn:",required"`
	Description              *string      `default:""`
	MaxSessionDuration       *int32       `default:"3600" range:"3600 43200"`
	PermissionsBoundary      string
	ManagedPolicyArns        []string       `cfn:",unordered"`
	Policies                 []inlinePolicy `by:"PolicyName"`
	Tags                     kit.Tags
}

type roleCall = kit.Call[*iam.Client, roleProperties]

func role() kit.Type[*iam.Client, roleProperties] {
	return kit.Type[*iam.Client, roleProperties]{
		Facts:  kit.Facts{Creation: kit.Refuses, Global: true, Name: &kit.Name{Property: "RoleName", Max: 64}},
		Create: createRole,
		Read:   readRole,
		Update: func(c *roleCall) error {
			if !c.Changed("Description", "MaxSessionDuration") {
				return nil
			}
			return kit.Err(c.Client.UpdateRole(c.Ctx, kit.To[*iam.UpdateRoleInput](c.Props)))
		},
		Delete: deleteRole,
		Settings: []kit.Setting[*iam.Client, roleProperties]{
			{On: []string{"AssumeRolePolicyDocument"}, InCreate: true, Put: func(c *roleCall) error {
				return kit.Err(c.Client.UpdateAssumeRolePolicy(c.Ctx, &iam.UpdateAssumeRolePolicyInput{
					RoleName: &c.ID, PolicyDocument: c.Props.AssumeRolePolicyDocument.Text(),
				}))
			}},
			{On: []string{"PermissionsBoundary"}, InCreate: true, Put: putRoleBoundary},
			{On: []string{"ManagedPolicyArns"}, Put: putRoleAttachments, Read: readRoleAttachments},
			{On: []string{"Policies"}, Put: putRolePolicies, Read: readRolePolicies},
		},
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

// deleteRole takes off the role's policies first, as IAM demands. It lists them only if the recorded ones
// turn out not to be all.
func deleteRole(c *roleCall) error {
	remove := func(p *roleProperties, inline []string) error {
		if err := detachFromRole(c, p.ManagedPolicyArns); err != nil {
			return err
		}
		if err := deleteRolePolicies(c, inline); err != nil {
			return err
		}
		return kit.Err(c.Client.DeleteRole(c.Ctx, &iam.DeleteRoleInput{RoleName: &c.ID}))
	}
	err := remove(c.Props, kit.Keys(policiesByName(c.Props.Policies)))
	if kit.Code(err) != "DeleteConflict" {
		return err
	}
	var rest roleProperties
	if err := readRoleAttachments(c, &rest); err != nil {
		return err
	}
	inline, err := rolePolicyNames(c)
	if err != nil {
		return err
	}
	return remove(&rest, inline)
}

func putRoleBoundary(c *roleCall) error {
	if c.Props.PermissionsBoundary == "" {
		return kit.IgnoreMissing(c.Client.DeleteRolePermissionsBoundary(c.Ctx, &iam.DeleteRolePermissionsBoundaryInput{RoleName: &c.ID}))
	}
	return kit.Err(c.Client.PutRolePermissionsBoundary(c.Ctx, kit.To[*iam.PutRolePermissionsBoundaryInput](c.Props)))
}

// putRoleAttachments attaches before it detaches, so that a role in use never lacks both, unless the role is
// at its quota of policies.
func putRoleAttachments(c *roleCall) error {
	add, remove := kit.DiffSet(c, func(p *roleProperties) []string { return p.ManagedPolicyArns })
	for _, arn := range add {
		input := &iam.AttachRolePolicyInput{RoleName: &c.ID, PolicyArn: &arn}
		_, err := c.Client.AttachRolePolicy(c.Ctx, input)
		if kit.Code(err) == "LimitExceeded" && len(remove) > 0 {
			if err = detachFromRole(c, remove); err == nil {
				remove, err = nil, kit.Err(c.Client.AttachRolePolicy(c.Ctx, input))
			}
		}
		if err != nil {
			return err
		}
	}
	return detachFromRole(c, remove)
}

func detachFromRole(c *roleCall, arns []string) error {
	for _, arn := range arns {
		if err := kit.IgnoreMissing(c.Client.DetachRolePolicy(c.Ctx, &iam.DetachRolePolicyInput{RoleName: &c.ID, PolicyArn: &arn})); err != nil {
			return err
		}
	}
	return nil
}

func readRoleAttachments(c *roleCall, p *roleProperties) error {
	_, others := siblingPolicies(c.Operation, "Role")
	pages := iam.NewListAttachedRolePoliciesPaginator(c.Client, &iam.ListAttachedRolePoliciesInput{RoleName: &c.ID})
	for pages.HasMorePages() {
		page, err := pages.NextPage(c.Ctx)
		if err != nil {
			return err
		}
		for _, policy := range page.AttachedPolicies {
			if arn := aws.ToString(policy.PolicyArn); !slices.Contains(others, arn) || slices.Contains(c.Props.ManagedPolicyArns, arn) {
				p.ManagedPolicyArns = append(p.ManagedPolicyArns, arn)
			}
		}
	}
	return nil
}

func putRolePolicies(c *roleCall) error {
	put, remove := kit.Diff(c, func(p *roleProperties) map[string]kit.Document { return policiesByName(p.Policies) })
	for _, name := range kit.Keys(put) {
		input := &iam.PutRolePolicyInput{RoleName: &c.ID, PolicyName: &name, PolicyDocument: put[name].Text()}
		if _, err := c.Client.PutRolePolicy(c.Ctx, input); err != nil {
			return err
		}
	}
	return deleteRolePolicies(c, remove)
}

func deleteRolePolicies(c *roleCall, names []string) error {
	for _, name := range names {
		if err := kit.IgnoreMissing(c.Client.DeleteRolePolicy(c.Ctx, &iam.DeleteRolePolicyInput{RoleName: &c.ID, PolicyName: &name})); err != nil {
			return err
		}
	}
	return nil
}

func rolePolicyNames(c *roleCall) ([]string, error) {
	var names []string
	pages := iam.NewListRolePoliciesPaginator(c.Client, &iam.ListRolePoliciesInput{RoleName: &c.ID})
	for pages.HasMorePages() {
		page, err := pages.NextPage(c.Ctx)
		if err != nil {
			return nil, err
		}
		names = append(names, page.PolicyNames...)
	}
	return names, nil
}

func readRolePolicies(c *roleCall, p *roleProperties) error {
	names, err := rolePolicyNames(c)
	if err != nil {
		return err
	}
	others, _ := siblingPolicies(c.Operation, "Role")
	declared := policiesByName(c.Props.Policies)
	for _, name := range names {
		if slices.Contains(others, name) && declared[name] == "" {
			continue
		}
		out, err := c.Client.GetRolePolicy(c.Ctx, &iam.GetRolePolicyInput{RoleName: &c.ID, PolicyName: &name})
		if err == nil {
			p.Policies = append(p.Policies, inlinePolicy{name, kit.EscapedDocument(out.PolicyDocument)})
		} else if !kit.IsNotFound(err) {
			return err
		}
	}
	return nil
}
