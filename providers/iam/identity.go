package iam

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

// identity is a role, user or group. IAM has the same policy calls for all three, under different names.
type identity struct {
	// kind is "Role", "User" or "Group".
	kind           string
	attach, detach func(arn *string) error
	attached       func() ([]types.AttachedPolicy, error)
	putInline      func(policy *string, document kit.Document) error
	deleteInline   func(policy *string) error
	getInline      func(policy *string) (kit.Document, error)
	inlineNames    func() ([]string, error)
}

type identityOf func(ctx context.Context, client *iam.Client, name string) identity

// identityNamed takes the kind in any letter case.
func identityNamed(ctx context.Context, client *iam.Client, kind, name string) identity {
	return map[string]identityOf{"role": roleIdentity, "user": userIdentity, "group": groupIdentity}[strings.ToLower(kind)](ctx, client, name)
}

// dropInline is deleteInline for a policy that may be gone.
func (who identity) dropInline(policy *string) error {
	return kit.IgnoreMissing(policy, who.deleteInline(policy))
}

func roleIdentity(ctx context.Context, client *iam.Client, name string) identity {
	return identity{
		kind: "Role",
		attach: func(arn *string) error {
			return kit.Err(client.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: &name, PolicyArn: arn}))
		},
		detach: func(arn *string) error {
			return kit.IgnoreMissing(client.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: &name, PolicyArn: arn}))
		},
		attached: func() ([]types.AttachedPolicy, error) {
			return paging.All(ctx, iam.NewListAttachedRolePoliciesPaginator(client, &iam.ListAttachedRolePoliciesInput{RoleName: &name}),
				func(page *iam.ListAttachedRolePoliciesOutput) []types.AttachedPolicy { return page.AttachedPolicies })
		},
		putInline: func(policy *string, document kit.Document) error {
			return kit.Err(client.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: &name, PolicyName: policy, PolicyDocument: document.Text()}))
		},
		deleteInline: func(policy *string) error {
			return kit.Err(client.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: &name, PolicyName: policy}))
		},
		getInline: func(policy *string) (kit.Document, error) {
			out, err := client.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &name, PolicyName: policy})
			return kit.EscapedDocument(kit.Or(out, iam.GetRolePolicyOutput{}).PolicyDocument), err
		},
		inlineNames: func() ([]string, error) {
			return paging.All(ctx, iam.NewListRolePoliciesPaginator(client, &iam.ListRolePoliciesInput{RoleName: &name}),
				func(page *iam.ListRolePoliciesOutput) []string { return page.PolicyNames })
		},
	}
}

func userIdentity(ctx context.Context, client *iam.Client, name string) identity {
	return identity{
		kind: "User",
		attach: func(arn *string) error {
			return kit.Err(client.AttachUserPolicy(ctx, &iam.AttachUserPolicyInput{UserName: &name, PolicyArn: arn}))
		},
		detach: func(arn *string) error {
			return kit.IgnoreMissing(client.DetachUserPolicy(ctx, &iam.DetachUserPolicyInput{UserName: &name, PolicyArn: arn}))
		},
		attached: func() ([]types.AttachedPolicy, error) {
			return paging.All(ctx, iam.NewListAttachedUserPoliciesPaginator(client, &iam.ListAttachedUserPoliciesInput{UserName: &name}),
				func(page *iam.ListAttachedUserPoliciesOutput) []types.AttachedPolicy { return page.AttachedPolicies })
		},
		putInline: func(policy *string, document kit.Document) error {
			return kit.Err(client.PutUserPolicy(ctx, &iam.PutUserPolicyInput{UserName: &name, PolicyName: policy, PolicyDocument: document.Text()}))
		},
		deleteInline: func(policy *string) error {
			return kit.Err(client.DeleteUserPolicy(ctx, &iam.DeleteUserPolicyInput{UserName: &name, PolicyName: policy}))
		},
		getInline: func(policy *string) (kit.Document, error) {
			out, err := client.GetUserPolicy(ctx, &iam.GetUserPolicyInput{UserName: &name, PolicyName: policy})
			return kit.EscapedDocument(kit.Or(out, iam.GetUserPolicyOutput{}).PolicyDocument), err
		},
		inlineNames: func() ([]string, error) {
			return paging.All(ctx, iam.NewListUserPoliciesPaginator(client, &iam.ListUserPoliciesInput{UserName: &name}),
				func(page *iam.ListUserPoliciesOutput) []string { return page.PolicyNames })
		},
	}
}

func groupIdentity(ctx context.Context, client *iam.Client, name string) identity {
	return identity{
		kind: "Group",
		attach: func(arn *string) error {
			return kit.Err(client.AttachGroupPolicy(ctx, &iam.AttachGroupPolicyInput{GroupName: &name, PolicyArn: arn}))
		},
		detach: func(arn *string) error {
			return kit.IgnoreMissing(client.DetachGroupPolicy(ctx, &iam.DetachGroupPolicyInput{GroupName: &name, PolicyArn: arn}))
		},
		attached: func() ([]types.AttachedPolicy, error) {
			return paging.All(ctx, iam.NewListAttachedGroupPoliciesPaginator(client, &iam.ListAttachedGroupPoliciesInput{GroupName: &name}),
				func(page *iam.ListAttachedGroupPoliciesOutput) []types.AttachedPolicy { return page.AttachedPolicies })
		},
		putInline: func(policy *string, document kit.Document) error {
			return kit.Err(client.PutGroupPolicy(ctx, &iam.PutGroupPolicyInput{GroupName: &name, PolicyName: policy, PolicyDocument: document.Text()}))
		},
		deleteInline: func(policy *string) error {
			return kit.Err(client.DeleteGroupPolicy(ctx, &iam.DeleteGroupPolicyInput{GroupName: &name, PolicyName: policy}))
		},
		getInline: func(policy *string) (kit.Document, error) {
			out, err := client.GetGroupPolicy(ctx, &iam.GetGroupPolicyInput{GroupName: &name, PolicyName: policy})
			return kit.EscapedDocument(kit.Or(out, iam.GetGroupPolicyOutput{}).PolicyDocument), err
		},
		inlineNames: func() ([]string, error) {
			return paging.All(ctx, iam.NewListGroupPoliciesPaginator(client, &iam.ListGroupPoliciesInput{GroupName: &name}),
				func(page *iam.ListGroupPoliciesOutput) []string { return page.PolicyNames })
		},
	}
}
