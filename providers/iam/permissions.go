package iam

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"updraft/providers/internal/kit"
)

// permissions are the properties that roles, users and groups share.
type permissions struct {
	ManagedPolicyArns []string       `cfn:",unordered"`
	Policies          []inlinePolicy `by:"PolicyName"`
}

// permissionsOf manages the permissions in the properties P of one kind of identity.
type permissionsOf[P any] struct {
	identity identityOf
	in       func(*P) *permissions
}

func (m permissionsOf[P]) settings() []kit.Setting[*iam.Client, P] {
	return []kit.Setting[*iam.Client, P]{
		{On: []string{"ManagedPolicyArns"}, Put: m.putAttachments, Read: m.readAttachments},
		{On: []string{"Policies"}, Put: m.putInline, Read: m.readInline},
	}
}

// each calls do with every name, and stops at the first failure.
func each(names []string, do func(name *string) error) error {
	for _, name := range names {
		if err := do(&name); err != nil {
			return err
		}
	}
	return nil
}

// exchange adds before it removes, so that an identity in use never lacks both, unless it is at its quota.
func exchange(add, remove []string, adding, removing func(name *string) error) error {
	for _, name := range add {
		err := adding(&name)
		if kit.Code(err) == "LimitExceeded" && len(remove) > 0 {
			if err = each(remove, removing); err == nil {
				remove, err = nil, adding(&name)
			}
		}
		if err != nil {
			return err
		}
	}
	return each(remove, removing)
}

func (m permissionsOf[P]) putAttachments(c *kit.Call[*iam.Client, P]) error {
	who := m.identity(c.Ctx, c.Client, c.ID)
	add, remove := kit.DiffSet(c, func(p *P) []string { return m.in(p).ManagedPolicyArns })
	return exchange(add, remove, who.attach, who.detach)
}

func (m permissionsOf[P]) readAttachments(c *kit.Call[*iam.Client, P], p *P) error {
	who := m.identity(c.Ctx, c.Client, c.ID)
	_, others := siblingPolicies(c.Operation, who.kind)
	attached, err := who.attached()
	for _, policy := range attached {
		if arn := aws.ToString(policy.PolicyArn); !slices.Contains(others, arn) || slices.Contains(m.in(c.Props).ManagedPolicyArns, arn) {
			m.in(p).ManagedPolicyArns = append(m.in(p).ManagedPolicyArns, arn)
		}
	}
	return err
}

func (m permissionsOf[P]) putInline(c *kit.Call[*iam.Client, P]) error {
	who := m.identity(c.Ctx, c.Client, c.ID)
	put, remove := kit.Diff(c, func(p *P) map[string]kit.Document { return policiesByName(m.in(p).Policies) })
	return exchange(kit.Keys(put), remove, func(name *string) error { return who.putInline(name, put[*name]) }, who.dropInline)
}

func (m permissionsOf[P]) readInline(c *kit.Call[*iam.Client, P], p *P) error {
	who := m.identity(c.Ctx, c.Client, c.ID)
	names, err := who.inlineNames()
	if err != nil {
		return err
	}
	others, _ := siblingPolicies(c.Operation, who.kind)
	declared := policiesByName(m.in(c.Props).Policies)
	for _, name := range names {
		if slices.Contains(others, name) && declared[name] == "" {
			continue
		}
		if document, err := who.getInline(&name); err == nil {
			m.in(p).Policies = append(m.in(p).Policies, inlinePolicy{name, document})
		} else if !kit.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// deleteWith takes off the identity's policies, as IAM demands, and then calls remove. It lists them only if the
// recorded ones turn out not to be all, and takes off none unless check passes.
func (m permissionsOf[P]) deleteWith(c *kit.Call[*iam.Client, P], check, remove func() error) error {
	who := m.identity(c.Ctx, c.Client, c.ID)
	attempt := func(managed, inline []string) error {
		if len(managed)+len(inline) > 0 {
			if err := check(); err != nil {
				return err
			}
		}
		if err := each(managed, who.detach); err != nil {
			return err
		}
		if err := each(inline, who.dropInline); err != nil {
			return err
		}
		return remove()
	}
	recorded := m.in(c.Props)
	err := attempt(recorded.ManagedPolicyArns, kit.Keys(policiesByName(recorded.Policies)))
	if kit.Code(err) != "DeleteConflict" {
		return err
	}
	if err := check(); err != nil {
		return err
	}
	attached, err := who.attached()
	if err != nil {
		return err
	}
	inline, err := who.inlineNames()
	if err != nil {
		return err
	}
	return attempt(mapped(attached, func(policy types.AttachedPolicy) *string { return policy.PolicyArn }), inline)
}
