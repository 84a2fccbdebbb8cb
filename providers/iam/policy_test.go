package iam_test

import (
	"fmt"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
)

const (
	listQueues  = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sqs:ListQueues", "Resource": "*"}]}`
	lambdaTrust = `"AssumeRolePolicyDocument": {"Version": "2012-10-17",
		"Statement": [{"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}]}`
)

func inlineOn(t *testing.T, name, roles string) providers.Properties {
	t.Helper()
	return conformance.Properties(t, fmt.Sprintf(`{"PolicyName": %q, "PolicyDocument": %s, "Roles": [%s]}`, name, listQueues, roles))
}

func TestAPolicyLeavesOnlyWhatAnotherRecordClaims(t *testing.T) {
	account := conformance.Moto(t)
	roles, policies := account.Drive(t, iam.Types(), "AWS::IAM::Role"), account.Drive(t, iam.Types(), "AWS::IAM::Policy")
	kept, dropped := roles.Create(conformance.Properties(t, "{"+lambdaTrust+"}")).Ref, roles.Create(conformance.Properties(t, "{"+lambdaTrust+"}")).Ref
	names := func(role string) []string {
		out, err := sdk.NewFromConfig(account.Config).ListRolePolicies(t.Context(), &sdk.ListRolePoliciesInput{RoleName: &role})
		require.NoError(t, err)
		return out.PolicyNames
	}
	both := fmt.Sprintf("%q, %q", kept, dropped)
	old := policies.Create(inlineOn(t, "first", both))
	policies.Update(old, inlineOn(t, "work", both))
	assert.Equal(t, []string{"work"}, names(dropped), "a new name replaces the old")

	renamed, err := policies.Do(policies.Request(providers.Create, inlineOn(t, "work", fmt.Sprintf("%q", kept)), nil))
	require.NoError(t, err)
	removal := policies.Request(providers.Delete, nil, old)
	removal.Held = renamed.Claims
	_, err = policies.Do(removal)
	require.NoError(t, err)
	assert.Equal(t, []string{"work"}, names(kept))
	assert.Empty(t, names(dropped))
}

func TestARoleIsReadWithoutItsSiblingsPolicies(t *testing.T) {
	account := conformance.Moto(t)
	roles := account.Drive(t, iam.Types(), "AWS::IAM::Role")
	role := roles.Create(conformance.Properties(t, `{"Policies": [{"PolicyName": "own", "PolicyDocument": `+listQueues+`}], `+lambdaTrust+"}"))
	sibling := account.Drive(t, iam.Types(), "AWS::IAM::Policy").Create(inlineOn(t, "theirs", fmt.Sprintf("%q", role.Ref)))

	seen, err := roles.Read(role)
	require.NoError(t, err)
	assert.NotEmpty(t, seen.Differences, "a stranger's policy is drift")

	seen, err = roles.Read(role, *sibling)
	require.NoError(t, err)
	assert.Empty(t, seen.Differences)
	assert.Equal(t, role.Properties["Policies"], seen.Properties["Policies"])

	req := roles.Request("", nil, role)
	req.Importing = true
	seen, err = roles.Provider.Read(t.Context(), req)
	require.NoError(t, err)
	assert.Empty(t, seen.Differences)
	assert.Equal(t, role.Properties["Policies"], seen.Properties["Policies"], "the next deploy would remove what an import records")
}

func TestNotFoundIsDoubtedOnlyWhileARoleIsNew(t *testing.T) {
	account := conformance.Moto(t)
	d := account.Drive(t, iam.Types(), "AWS::IAM::Role")
	properties := conformance.Properties(t, `{"Description": "new", `+lambdaTrust+"}")
	for age, doubted := range map[time.Duration]bool{time.Second: true, 29 * time.Second: true, 30 * time.Second: false} {
		unseen := &providers.Record{PhysicalID: conformance.Unique(), Properties: conformance.Properties(t, "{"+lambdaTrust+"}")}
		removal, update := d.Request(providers.Delete, nil, unseen), d.Request(providers.Update, properties, unseen)
		update.Now, unseen.Created = removal.Now, removal.Now.Add(-age)
		_, removalErr := d.Provider.Delete(t.Context(), removal)
		_, updateErr := d.Provider.Update(t.Context(), update)
		if doubted {
			assert.Equal(t, providers.Transient, providers.ClassOf(removalErr), age)
			assert.Equal(t, providers.Transient, providers.ClassOf(updateErr), age)
		} else {
			require.NoError(t, removalErr)
			assert.Equal(t, providers.NotFound, providers.ClassOf(updateErr))
		}
	}

	fresh := d.Create(properties)
	fresh.Created = time.Now()
	d.Calls()
	result, err := d.Provider.Delete(t.Context(), d.Request(providers.Delete, nil, fresh))
	require.NoError(t, err)
	assert.False(t, result.Pending)
	assert.Equal(t, []string{"GetRole", "DeleteRole"}, d.Calls(), "a role that is there goes at once")
	fresh.Created = time.Time{}
}

func TestNotFoundIsBelievedOnceTheDeleteHasTakenEffect(t *testing.T) {
	account := conformance.Moto(t)
	role := account.Drive(t, iam.Types(), "AWS::IAM::Role").Create(conformance.Properties(t, "{"+lambdaTrust+"}"))
	d := account.Drive(t, iam.Types(), "AWS::IAM::Policy")
	policy := *d.Create(inlineOn(t, "work", fmt.Sprintf("%q", role.Ref)))
	policy.Properties, policy.Created = inlineOn(t, "work", fmt.Sprintf("%q, %q", role.Ref, conformance.Unique())), time.Now()
	result, err := d.Provider.Delete(t.Context(), d.Request(providers.Delete, nil, &policy))
	require.NoError(t, err)
	assert.False(t, result.Pending)
}
