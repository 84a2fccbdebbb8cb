package route

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/value"
	"updraft/events"
	"updraft/providers/coverage"
	"updraft/schema"
)

// The provider here is made up, so that each reason for having no Cloud Control route meets a drop.
func TestADropWithNoCloudControlRouteIsRefusedUnlessPreferred(t *testing.T) {
	const queue = "AWS::SQS::Queue"
	handled, facts := coverage.Tree{"QueueName": nil}, schema.Lookup(queue)
	handlerless := *facts
	handlerless.Provisionable = false
	for name, c := range map[string]struct {
		facts    *schema.Type
		provider coverage.Type
	}{
		"opted out":         {facts, coverage.Type{Handled: handled, NoCloudControl: true}},
		"cc-broken":         {facts, coverage.Type{Handled: handled, Exempt: coverage.CloudControlBroken}},
		"NON_PROVISIONABLE": {&handlerless, coverage.Type{Handled: handled}},
	} {
		t.Run(name, func(t *testing.T) {
			q := Query{Type: queue, Properties: map[string]any{"QueueName": "jobs", "DelaySeconds": "5", "Novelty": "1"}}
			refused := decide(q, c.facts, &c.provider).Explain()
			require.Equal(t, []string{"UNSUPPORTED_PROPERTY"}, codes(refused.Errors))
			assert.Contains(t, refused.Errors[0].Message, "--prefer-sdk-route AWS::SQS::Queue:DelaySeconds")

			q.Prefer = []string{queue + ":DelaySeconds"}
			d := decide(q, c.facts, &c.provider)
			assert.Equal(t, events.SDK, d.Route)
			assert.Equal(t, map[string]any{"QueueName": "jobs"}, d.Sent())
			assert.Equal(t, map[string]any{"QueueName": "jobs", "Novelty": "1"}, d.Recorded())
			assert.Empty(t, d.Explain().Errors)
			assert.Equal(t, []string{"PROPERTY_LEFT_OUT", "LEFT_OUT_WITHOUT_ROUTE", "UNROUTABLE_PROPERTY"}, codes(d.Explain().Warnings))
		})
	}
}

func codes(problems []events.Problem) []string {
	var found []string
	for _, p := range problems {
		found = append(found, p.Code)
	}
	return found
}

func TestLeavingOutASecuritySettingIsWarnedOfMoreStrongly(t *testing.T) {
	const strong, weak = "SECURITY_PROPERTY_LEFT_OUT", "PROPERTY_LEFT_OUT"
	for path, want := range map[string]string{
		"KmsKeyId": strong, "SSESpecification": strong, "ResourcePolicy": strong, "MinimumTLSVersion": strong, "Storage.Encrypted": strong,
		"IpAddresses": weak, "AccessLogs": weak, "Keywords": weak, "Labels.Key": weak,
	} {
		keys := strings.Split(path, ".")
		d := Decide(Query{Type: "AWS::SQS::Queue", Properties: value.With(nil, keys, "x"), Prefer: []string{"AWS::SQS::Queue:" + keys[0]}})
		assert.Equal(t, []string{want}, codes(d.Explain().Warnings), path)
	}
}

func TestAnEntryNamesOnlyItsOwnTypeAndProperty(t *testing.T) {
	for entry, want := range map[string]bool{
		"A::B::C:Code": true, "A::B::C:Code.Mode": true,
		"A::B::C:Cod": false, "A::B::C:Code.Mode.More": false, "A::B::CD:Code": false, "A::B::C:*": false, "A::B::C:0": false,
	} {
		assert.Equal(t, want, Names(entry, "A::B::C", "Code.Mode"), entry)
	}
}

func TestATopicDoesNotReturnWhileAnUnfinishedUpdateMayHaveAppliedMore(t *testing.T) {
	q := Query{Type: "AWS::SNS::Topic", Recorded: events.CloudControl, Properties: map[string]any{"DisplayName": "a"}}
	require.True(t, Decide(q).Returning)
	q.Attempted = map[string]any{"Novelty": "1"}
	assert.Equal(t, events.CloudControl, Decide(q).Route)
}
