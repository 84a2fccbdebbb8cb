package iam_test

import (
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
)

// These tests are against scripted replies, so a call that takes something off fails them unless it is lined up.

const attached = `{"ManagedPolicyArns": ["arn:aws:iam::aws:policy/ReadOnlyAccess"]}`

func deletion(t *testing.T, typeName, properties string) (*conformance.Script, *conformance.Driver, *providers.Request) {
	t.Helper()
	script := conformance.NewScript(t)
	d := script.Account().Drive(t, iam.Types(), "AWS::IAM::"+typeName)
	id := "ours"
	if typeName == "ManagedPolicy" {
		id = "arn:aws:iam::123456789012:policy/ours"
	}
	return script, d, d.Request(providers.Delete, nil, &providers.Record{PhysicalID: id, Properties: conformance.Properties(t, properties)})
}

func TestABlockedDeleteTakesNothingOff(t *testing.T) {
	const password = `{"LoginProfile": {"Password": "p"}, "Groups": ["g"]}`
	keys, devices := &sdk.ListAccessKeysOutput{}, &sdk.ListMFADevicesOutput{}
	for _, c := range []struct {
		typeName, properties, want string
		replies                    []any
	}{
		{"Role", attached, "instance profile web", []any{
			&sdk.ListInstanceProfilesForRoleOutput{InstanceProfiles: []types.InstanceProfile{{InstanceProfileName: new("web")}}},
		}},
		{"Group", attached, "members guest", []any{&sdk.GetGroupOutput{Users: []types.User{{UserName: new("guest")}}}}},
		{"ManagedPolicy", `{"Roles": ["Declared"]}`, "used by Role theirs:", []any{
			&sdk.ListEntitiesForPolicyOutput{PolicyRoles: []types.PolicyRole{{RoleName: new("declared")}, {RoleName: new("theirs")}}},
		}},
		{"User", password, "access key key-1", []any{&sdk.ListAccessKeysOutput{AccessKeyMetadata: []types.AccessKeyMetadata{{AccessKeyId: new("key-1")}}}}},
		{"User", attached, "console password", []any{keys, &sdk.GetLoginProfileOutput{}}},
		{"User", password, "MFA device phone", []any{keys, &sdk.ListMFADevicesOutput{MFADevices: []types.MFADevice{{SerialNumber: new("phone")}}}}},
		{"User", password, "credentials for git", []any{
			keys, devices, &sdk.ListSSHPublicKeysOutput{}, &sdk.ListSigningCertificatesOutput{},
			&sdk.ListServiceSpecificCredentialsOutput{ServiceSpecificCredentials: []types.ServiceSpecificCredentialMetadata{{ServiceName: new("git")}}},
		}},
	} {
		t.Run(c.want, func(t *testing.T) {
			script, d, req := deletion(t, c.typeName, c.properties)
			script.Reply(c.replies...).Reply(c.replies...)
			result, err := d.Provider.Delete(t.Context(), req)
			require.NoError(t, err)
			assert.True(t, result.Pending, "IAM may be showing what has just been removed")

			req.Now = req.Now.Add(time.Minute)
			_, err = d.Provider.Delete(t.Context(), req)
			require.ErrorContains(t, err, c.want)
			assert.Equal(t, providers.Terminal, providers.ClassOf(err))
		})
	}
}

func TestADeleteOutlastsADeniedCheckAndAStaleConflict(t *testing.T) {
	script, d, req := deletion(t, "Role", attached)
	script.Reply(&sdk.ListInstanceProfilesForRoleOutput{}, &sdk.DetachRolePolicyOutput{}).Refuse("DeleteRole", "DeleteConflict", "").
		Reply(&sdk.ListAttachedRolePoliciesOutput{}, &sdk.ListRolePoliciesOutput{}).Refuse("DeleteRole", "DeleteConflict", "").
		Refuse("ListInstanceProfilesForRole", "AccessDenied", "").Reply(&sdk.DetachRolePolicyOutput{}, &sdk.DeleteRoleOutput{})
	result, err := d.Do(req)
	require.NoError(t, err)
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0], "iam:ListInstanceProfilesForRole was denied")
}

func TestANewMembershipIsNotTakenForGone(t *testing.T) {
	script, d, req := deletion(t, "UserToGroupAddition", `{"GroupName": "g", "Users": ["u"]}`)
	req.Prior.Created = req.Now
	script.Refuse("RemoveUserFromGroup", "NoSuchEntity", "").Reply(&sdk.RemoveUserFromGroupOutput{})
	_, err := d.Do(req)
	require.NoError(t, err)
}
