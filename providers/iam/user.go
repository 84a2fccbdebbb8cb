package iam

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"updraft/providers/internal/kit"
)

type userProperties struct {
	permissions
	UserName            string
	Path                string `default:"/"`
	PermissionsBoundary string
	Groups              []string `cfn:",unordered"`
	LoginProfile        *loginProfile
	Tags                kit.Tags
}

type loginProfile struct {
	Password              string `cfn:",required,writeonly"`
	PasswordResetRequired *bool  `default:"false"`
}

type userCall = kit.Call[*iam.Client, userProperties]

func user() kit.Type[*iam.Client, userProperties] {
	policies := permissionsOf[userProperties]{userIdentity, func(p *userProperties) *permissions { return &p.permissions }}
	return kit.Type[*iam.Client, userProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses, Global: true, Eventual: true, Errors: conflicts(), Name: &kit.Name{Property: "UserName", Max: 64},
		},
		Create: func(c *userCall) error {
			c.Attr("Arn", pathARN(c.Operation, "user", c.Props.Path))
			return kit.Err(c.Client.CreateUser(c.Ctx, kit.To[*iam.CreateUserInput](c.Props)))
		},
		Read: readUser,
		Update: func(c *userCall) error {
			if !c.Changed("Path") {
				return nil
			}
			c.Attr("Arn", pathARN(c.Operation, "user", c.Props.Path))
			return kit.Err(c.Client.UpdateUser(c.Ctx, &iam.UpdateUserInput{UserName: &c.ID, NewPath: &c.Props.Path}))
		},
		Delete: func(c *userCall) error { return deleteUser(c, policies) },
		Settings: append(policies.settings(), []kit.Setting[*iam.Client, userProperties]{
			{On: []string{"PermissionsBoundary"}, InCreate: true, Put: putUserBoundary},
			{On: []string{"Groups"}, Put: putUserGroups, Read: readUserGroups},
			{On: []string{"LoginProfile"}, Put: putLoginProfile, Remove: deleteLoginProfile, Read: readLoginProfile},
		}...),
		Tagging: kit.Tagging[*iam.Client, userProperties]{
			Add: func(c *userCall, tags map[string]string) error {
				return kit.Err(c.Client.TagUser(c.Ctx, &iam.TagUserInput{UserName: &c.ID, Tags: kit.To[[]types.Tag](tags)}))
			},
			Remove: func(c *userCall, keys []string) error {
				return kit.Err(c.Client.UntagUser(c.Ctx, &iam.UntagUserInput{UserName: &c.ID, TagKeys: keys}))
			},
		},
	}
}

func readUser(c *userCall) (*userProperties, error) {
	out, err := c.Client.GetUser(c.Ctx, &iam.GetUserInput{UserName: &c.ID})
	if err != nil || out.User == nil {
		return nil, cmp.Or(err, kit.NotFound())
	}
	c.Attr("Arn", out.User.Arn)
	p := kit.To[*userProperties](out.User)
	if boundary := out.User.PermissionsBoundary; boundary != nil {
		p.PermissionsBoundary = aws.ToString(boundary.PermissionsBoundaryArn)
	}
	return p, nil
}

// deleteUser never deletes a credential that the template does not declare.
func deleteUser(c *userCall, policies permissionsOf[userProperties]) error {
	ownsPassword := c.Declares("LoginProfile") || c.Changed("LoginProfile")
	check := userGuard(c, ownsPassword)
	if err := check(); err != nil {
		return err
	}
	if ownsPassword {
		if err := deleteLoginProfile(c); err != nil {
			return err
		}
	}
	listing := false
	return policies.deleteWith(c, check, func() error {
		groups := c.Props.Groups
		if listing {
			var err error
			if groups, err = groupsOf(c.Ctx, c.Client, c.ID); err != nil {
				return err
			}
		}
		listing = true
		if err := each(groups, func(group *string) error { return leave(c.Ctx, c.Client, *group, c.ID) }); err != nil {
			return err
		}
		return kit.Err(c.Client.DeleteUser(c.Ctx, &iam.DeleteUserInput{UserName: &c.ID}))
	})
}

func putUserBoundary(c *userCall) error {
	if c.Props.PermissionsBoundary == "" {
		return kit.IgnoreMissing(c.Client.DeleteUserPermissionsBoundary(c.Ctx, &iam.DeleteUserPermissionsBoundaryInput{UserName: &c.ID}))
	}
	return kit.Err(c.Client.PutUserPermissionsBoundary(c.Ctx, kit.To[*iam.PutUserPermissionsBoundaryInput](c.Props)))
}

func putUserGroups(c *userCall) error {
	add, remove := kit.DiffSet(c, func(p *userProperties) []string { return p.Groups })
	return exchange(add, remove,
		func(group *string) error { return join(c.Ctx, c.Client, *group, c.ID) },
		func(group *string) error { return leave(c.Ctx, c.Client, *group, c.ID) })
}

func readUserGroups(c *userCall, p *userProperties) error {
	groups, err := groupsOf(c.Ctx, c.Client, c.ID)
	additions := kit.Siblings[membershipProperties](c.Operation, "AWS::IAM::UserToGroupAddition")
	p.Groups = slices.DeleteFunc(groups, func(group string) bool {
		return !slices.Contains(c.Props.Groups, group) && slices.ContainsFunc(additions, func(addition membershipProperties) bool {
			return addition.GroupName == group && slices.Contains(addition.Users, c.ID)
		})
	})
	return err
}

// putLoginProfile sends the password only if it changed, since the user may have chosen another by now.
func putLoginProfile(c *userCall) error {
	wanted := c.Props.LoginProfile
	update := &iam.UpdateLoginProfileInput{UserName: &c.ID, PasswordResetRequired: wanted.PasswordResetRequired}
	if c.Changed("LoginProfile.Password") {
		update.Password = &wanted.Password
	}
	if c.Old.LoginProfile != nil {
		if _, err := c.Client.UpdateLoginProfile(c.Ctx, update); !kit.IsNotFound(err) {
			return err
		}
	}
	_, err := c.Client.CreateLoginProfile(c.Ctx, &iam.CreateLoginProfileInput{
		UserName: &c.ID, Password: &wanted.Password, PasswordResetRequired: aws.ToBool(wanted.PasswordResetRequired),
	})
	if kit.Code(err) == "EntityAlreadyExists" {
		return kit.Err(c.Client.UpdateLoginProfile(c.Ctx, update))
	}
	return err
}

func deleteLoginProfile(c *userCall) error {
	return kit.IgnoreMissing(c.Client.DeleteLoginProfile(c.Ctx, &iam.DeleteLoginProfileInput{UserName: &c.ID}))
}

func readLoginProfile(c *userCall, p *userProperties) error {
	out, err := c.Client.GetLoginProfile(c.Ctx, &iam.GetLoginProfileInput{UserName: &c.ID})
	if err != nil || out.LoginProfile == nil {
		return err
	}
	// IAM clears the flag once the user has chosen a password.
	required := out.LoginProfile.PasswordResetRequired || aws.ToBool(kit.Or(c.Props.LoginProfile, loginProfile{}).PasswordResetRequired)
	p.LoginProfile = &loginProfile{PasswordResetRequired: &required}
	return nil
}
