package scheduler_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/scheduler"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
	"updraft/providers/scheduler"
)

func group(t *testing.T, cfg aws.Config) map[string]string {
	t.Helper()
	client, name := sdk.NewFromConfig(cfg), conformance.Unique()
	_, err := client.CreateScheduleGroup(t.Context(), &sdk.CreateScheduleGroupInput{Name: &name})
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := client.DeleteScheduleGroup(context.WithoutCancel(t.Context()), &sdk.DeleteScheduleGroupInput{Name: &name})
		assert.NoError(t, err)
	})
	return map[string]string{"": name}
}

func TestConformance(t *testing.T) {
	fixtures := map[string]func(*testing.T, aws.Config) map[string]string{"schedule-group": group}
	conformance.Suite{Types: scheduler.Types(), Using: iam.Types(), Fixtures: fixtures}.Run(t)
}

func TestOneNameInTwoGroupsIsTwoSchedules(t *testing.T) {
	account, name := conformance.Moto(t), conformance.Unique()
	d := account.Drive(t, scheduler.Types(), "AWS::Scheduler::Schedule")
	in := func(group string) providers.Properties {
		return conformance.Properties(t, fmt.Sprintf(`{"Name": %q, "GroupName": %q, "ScheduleExpression": "rate(1 day)",
			"FlexibleTimeWindow": {"Mode": "OFF"}, "Target": {"Arn": "arn:aws:sqs:us-east-1:1:q", "RoleArn": "arn:aws:iam::123456789012:role/r"}}`, name, group))
	}
	custom := group(t, account.Config)[""]
	old, moved := d.Create(in("default")), d.Create(in(custom))

	_, err := d.Do(d.Request(providers.Update, in(custom), old))
	assert.Equal(t, providers.NotUpdatable, providers.ClassOf(err), "an update would overwrite the other schedule")

	removal := d.Request(providers.Delete, nil, old)
	removal.Held = []string{custom + "/" + name}
	_, err = d.Do(removal)
	require.NoError(t, err)
	_, err = d.Read(old)
	assert.Equal(t, providers.NotFound, providers.ClassOf(err))
	kept, err := d.Read(moved)
	require.NoError(t, err)
	assert.Equal(t, removal.Held, kept.Claims)
}
