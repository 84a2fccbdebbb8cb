package eventbridge_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/eventbridge"
	"updraft/providers/internal/conformance"
)

func TestABusWarnsOfWhatItCouldNotUnset(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.UpdateEventBusOutput{KmsKeyIdentifier: new("key")})
	d := script.Account().Drive(t, eventbridge.Types(), "AWS::Events::EventBus")
	result, err := d.Do(d.Request(providers.Update, providers.Properties{"Name": "b"}, &providers.Record{
		PhysicalID: "b", Properties: conformance.Properties(t, `{"Name": "b", "KmsKeyIdentifier": "key", "DeadLetterConfig": {"Arn": "queue"}}`),
	}))
	require.NoError(t, err)
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0], "kept KmsKeyIdentifier")
}

func TestARulesRefNamesItsBus(t *testing.T) {
	const ours, theirs = "arn:aws:events:us-east-1:123456789012:event-bus/", "arn:aws:events:us-east-1:999999999999:event-bus/"
	for bus, want := range map[string]string{ours + "default": "r", ours + "b": "b|r", theirs + "default": theirs + "default|r"} {
		d := conformance.NewScript(t).Reply(&sdk.PutRuleOutput{RuleArn: new("arn")}, &sdk.ListTagsForResourceOutput{}).Account().Drive(t, eventbridge.Types(), "AWS::Events::Rule")
		result, err := d.Provider.Create(t.Context(), d.Request(providers.Create,
			providers.Properties{"Name": "r", "EventBusName": bus, "ScheduleExpression": "rate(1 day)"}, nil))
		require.NoError(t, err)
		assert.Equal(t, want, result.Ref)
	}
}
