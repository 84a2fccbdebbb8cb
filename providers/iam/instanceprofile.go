package iam

import (
	"cmp"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"updraft/providers/internal/kit"
)

type profileProperties struct {
	InstanceProfileName string
	Path                string   `default:"/"`
	Roles               []string `cfn:",required" sdk:"-"`
}

type profileCall = kit.Call[*iam.Client, profileProperties]

func instanceProfile() kit.Type[*iam.Client, profileProperties] {
	return kit.Type[*iam.Client, profileProperties]{
		Facts: kit.Facts{Creation: kit.Refuses, Global: true, Eventual: true, Name: &kit.Name{Property: "InstanceProfileName", Max: 128}},
		Validate: func(p *profileProperties) error {
			if len(p.Roles) > 1 {
				return errors.New("an instance profile holds one role: remove the others from Roles")
			}
			return nil
		},
		Create: func(c *profileCall) error {
			c.Attr("Arn", pathARN(c.Operation, "instance-profile", c.Props.Path))
			return kit.Err(c.Client.CreateInstanceProfile(c.Ctx, kit.To[*iam.CreateInstanceProfileInput](c.Props)))
		},
		Read:     readProfile,
		Delete:   deleteProfile,
		Settings: []kit.Setting[*iam.Client, profileProperties]{{On: []string{"Roles"}, Put: putProfileRole}},
	}
}

func readProfile(c *profileCall) (*profileProperties, error) {
	out, err := c.Client.GetInstanceProfile(c.Ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &c.ID})
	if err != nil || out.InstanceProfile == nil {
		return nil, cmp.Or(err, kit.NotFound())
	}
	c.Attr("Arn", out.InstanceProfile.Arn)
	p := kit.To[*profileProperties](out.InstanceProfile)
	for _, role := range out.InstanceProfile.Roles {
		p.Roles = append(p.Roles, aws.ToString(role.RoleName))
	}
	return p, nil
}

func removeProfileRoles(c *profileCall, roles []string) error {
	return each(roles, func(role *string) error {
		return kit.IgnoreMissing(c.Client.RemoveRoleFromInstanceProfile(c.Ctx, &iam.RemoveRoleFromInstanceProfileInput{
			InstanceProfileName: &c.ID, RoleName: role,
		}))
	})
}

// putProfileRole reads first, unless the profile is new: IAM refuses to add a role to one that has any.
func putProfileRole(c *profileCall) error {
	if !c.Creating() || c.Request.Resumed {
		live, err := readProfile(c)
		if err != nil || len(among(c.Props.Roles, live.Roles)) > 0 {
			return err
		}
		if err := removeProfileRoles(c, live.Roles); err != nil {
			return err
		}
	}
	return each(c.Props.Roles, func(role *string) error {
		_, err := c.Client.AddRoleToInstanceProfile(c.Ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &c.ID, RoleName: role})
		if code := kit.Code(err); code == "LimitExceeded" || code == "EntityAlreadyExists" {
			// The SDK may have repeated a call that took effect.
			if live, _ := readProfile(c); live != nil && len(among(c.Props.Roles, live.Roles)) > 0 {
				return nil
			}
		}
		return err
	})
}

func deleteProfile(c *profileCall) error {
	remove := func(p *profileProperties) error {
		if err := removeProfileRoles(c, p.Roles); err != nil {
			return err
		}
		return kit.Err(c.Client.DeleteInstanceProfile(c.Ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: &c.ID}))
	}
	if err := remove(c.Props); kit.Code(err) != "DeleteConflict" {
		return err
	}
	live, err := readProfile(c)
	if err != nil {
		return err
	}
	return remove(live)
}
