package eventbridge_test

import (
	"slices"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/eventbridge"
	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
	"updraft/providers/internal/conformance/kmskey"
	"updraft/providers/sqs"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: eventbridge.Types(), Using: slices.Concat(iam.Types(), sqs.Types()), Fixtures: kmskey.Fixtures()}.Run(t)
}

func TestRule(t *testing.T) {
	account := conformance.Moto(t)
	d := account.Drive(t, eventbridge.Types(), "AWS::Events::Rule")
	onBus := func(bus string) providers.Properties {
		return conformance.Properties(t, `{"EventPattern": {"source": ["shop"]}, "EventBusName": "`+bus+`"}`)
	}
	record := d.Create(onBus("default"))

	_, err := d.Do(d.Request(providers.Update, onBus("other"), record))
	assert.Equal(t, providers.NotUpdatable, providers.ClassOf(err), "another bus")
	d.Update(record, conformance.Properties(t, `{"EventPattern": {"source": ["shop"]}}`))

	scope := account.Scope
	_, err = sdk.NewFromConfig(account.Config).PutTargets(t.Context(), &sdk.PutTargetsInput{Rule: &record.Ref, Targets: []types.Target{
		{Id: new("stray"), Arn: new("arn:" + scope.Partition + ":sqs:" + scope.Region + ":" + scope.Account + ":stray")},
	}})
	require.NoError(t, err)
	_, err = d.Do(d.Request(providers.Delete, nil, record))
	require.NoError(t, err, "a target that the record lacks")

	_, err = d.Do(d.Request(providers.Update, conformance.Properties(t, `{"ScheduleExpression": "rate(1 day)"}`), record))
	assert.Equal(t, providers.NotFound, providers.ClassOf(err), "an update must not make a deleted rule again")
}

func TestBusKeepsTheStatementsOfOthers(t *testing.T) {
	account := conformance.Moto(t)
	d, name := account.Drive(t, eventbridge.Types(), "AWS::Events::EventBus"), conformance.Unique()
	record := d.Create(conformance.Properties(t, `{"Name": "`+name+`", "Policy": {"Version": "2012-10-17", "Statement": [
		{"Sid": "own", "Effect": "Allow", "Principal": {"AWS": "`+account.Scope.Account+`"}, "Action": "events:PutEvents", "Resource": "*"}]}}`))
	client := sdk.NewFromConfig(account.Config)
	_, err := client.PutPermission(t.Context(), &sdk.PutPermissionInput{
		EventBusName: &name, StatementId: new("sibling"), Action: new("events:PutEvents"), Principal: &account.Scope.Account,
	})
	require.NoError(t, err)
	observed, err := d.Read(record, providers.Record{Type: "AWS::Events::EventBusPolicy", Properties: providers.Properties{"StatementId": "sibling"}})
	require.NoError(t, err)
	assert.Empty(t, observed.Differences)

	d.Update(record, providers.Properties{"Name": name})
	live, err := client.DescribeEventBus(t.Context(), &sdk.DescribeEventBusInput{Name: &name})
	require.NoError(t, err)
	assert.Contains(t, *live.Policy, `"sibling"`)
	assert.NotContains(t, *live.Policy, `"own"`)
}

func TestARefusedTargetFailsTheRule(t *testing.T) {
	script := conformance.NewScript(t)
	d := script.Account().Drive(t, eventbridge.Types(), "AWS::Events::Rule")
	script.Reply(&sdk.PutRuleOutput{RuleArn: new("arn:aws:events:us-east-1:123456789012:rule/daily")}, &sdk.PutTargetsOutput{
		FailedEntries: []types.PutTargetsResultEntry{{TargetId: new("jobs"), ErrorCode: new("ValidationException"), ErrorMessage: new("bad input")}},
	})
	result, err := d.Do(d.Request(providers.Create, conformance.Properties(t,
		`{"ScheduleExpression": "rate(1 day)", "Targets": [{"Id": "jobs", "Arn": "arn:aws:sqs:us-east-1:123456789012:jobs"}]}`), nil))
	require.ErrorContains(t, err, "target jobs: ValidationException: bad input")
	assert.NotEmpty(t, result.PhysicalID, "the rule is ours to roll back")
}
