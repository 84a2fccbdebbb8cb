package iam_test

import (
	"fmt"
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

func TestManagedPolicyVersionsAndHolders(t *testing.T) {
	account := conformance.Moto(t)
	d, users := account.Drive(t, iam.Types(), "AWS::IAM::ManagedPolicy"), account.Drive(t, iam.Types(), "AWS::IAM::User")
	version := func(n int) providers.Properties {
		return conformance.Properties(t, fmt.Sprintf(`{"PolicyDocument": {"Version": "2012-10-17",
			"Statement": [{"Sid": "S%d", "Effect": "Allow", "Action": "sqs:ListQueues", "Resource": "*"}]}}`, n))
	}
	record := d.Create(version(0))
	for n := range 6 {
		d.Update(record, version(n+1))
	}
	observed, err := d.Read(record)
	require.NoError(t, err)
	assert.Empty(t, observed.Differences, "after more updates than IAM keeps versions")

	user := users.Create(providers.Properties{"ManagedPolicyArns": []any{record.PhysicalID}})
	observed, err = d.Read(record)
	require.NoError(t, err)
	assert.Empty(t, observed.Differences, "another resource's attachment")
	users.Update(user, nil)
}

func TestMembershipAfterARename(t *testing.T) {
	account := conformance.Moto(t)
	d, users := account.Drive(t, iam.Types(), "AWS::IAM::UserToGroupAddition"), account.Drive(t, iam.Types(), "AWS::IAM::User")
	group := account.Drive(t, iam.Types(), "AWS::IAM::Group").Create(nil).PhysicalID
	stays, leaves := users.Create(nil), users.Create(nil)
	old := d.Create(providers.Properties{"GroupName": group, "Users": []any{stays.PhysicalID, leaves.PhysicalID}})
	renamed := d.Create(providers.Properties{"GroupName": group, "Users": []any{stays.PhysicalID}})
	observed, err := d.Read(renamed)
	require.NoError(t, err)

	req := d.Request(providers.Delete, nil, old)
	req.Held = observed.Claims
	_, err = d.Do(req)
	require.NoError(t, err)
	observed, err = d.Read(old)
	require.NoError(t, err)
	assert.Equal(t, []any{stays.PhysicalID}, observed.Properties["Users"])

	observed, err = users.Read(stays, *renamed)
	require.NoError(t, err)
	assert.Empty(t, observed.Differences, "a sibling's membership is no drift of the user")
}

func TestAccessKeyStaysSecret(t *testing.T) {
	account := conformance.Moto(t)
	d := account.Drive(t, iam.Types(), "AWS::IAM::AccessKey")
	user := account.Drive(t, iam.Types(), "AWS::IAM::User").Create(nil).PhysicalID
	record := d.Create(providers.Properties{"UserName": user})
	result, err := d.Do(d.Request(providers.Update, providers.Properties{"UserName": user, "Status": "Inactive"}, record))
	require.NoError(t, err)
	assert.Equal(t, record.Attributes, result.Attributes)
	assert.Equal(t, []string{"SecretAccessKey"}, result.SecretAttributes)
}

func TestManagedPolicyDeleteAgainstScriptedReplies(t *testing.T) {
	script := conformance.NewScript(t)
	d := script.Account().Drive(t, iam.Types(), "AWS::IAM::ManagedPolicy")
	req := d.Request(providers.Delete, nil, &providers.Record{PhysicalID: "arn:aws:iam::123456789012:policy/read"})

	req.Now = req.Now.Add(time.Minute)
	script.Refuse("DeletePolicy", "DeleteConflict", "").Reply(&sdk.ListEntitiesForPolicyOutput{PolicyRoles: []types.PolicyRole{{RoleName: new("theirs")}}})
	_, err := d.Provider.Delete(t.Context(), req)
	require.ErrorContains(t, err, "still used by Role theirs")

	script.Refuse("DeletePolicy", "DeleteConflict", "").Reply(&sdk.ListEntitiesForPolicyOutput{},
		&sdk.ListPolicyVersionsOutput{Versions: []types.PolicyVersion{{VersionId: new("v2"), IsDefaultVersion: true}, {VersionId: new("v1")}}},
		&sdk.DeletePolicyVersionOutput{}, &sdk.DeletePolicyOutput{})
	_, err = d.Do(req)
	require.NoError(t, err)
	assert.Equal(t, "v1", *conformance.Sent[sdk.DeletePolicyVersionInput](script)[0].VersionId)
}
