package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
	"updraft/infra/sandbox/states"
	"updraft/statemachine"
)

// drifting is a stack that is changed behind its back.
type drifting struct{ *watchedStack }

func newDrifting(t *testing.T, resources ...string) drifting {
	s := drifting{newWatchedStack(t)}
	s.deploy(resourcesOf(resources...)).ok()
	return s
}

func (s *site) waitUntil(what string, met func() bool) {
	s.t.Helper()
	require.Eventually(s.t, met, time.Minute, 5*time.Millisecond, what)
}

// awaitIdle waits for what runs do after their reports: events, messages and metrics.
func (s *site) awaitIdle() {
	s.t.Helper()
	s.waitUntil("every execution ends", func() bool {
		return !slices.ContainsFunc(s.Workflow().Executions(), func(x states.Execution) bool { return x.Status == states.Running })
	})
}

func (s drifting) act(action events.Action, options ...string) result {
	s.t.Helper()
	report := s.run(action, "", options...)
	s.awaitIdle()
	return report
}

// found looks for drift, which must change nothing, and returns what is not in sync.
func (s drifting) found() []string {
	s.t.Helper()
	changes, before := s.changes(), s.state()
	report := s.act(events.Drift).ok()
	require.Equal(s.t, changes, s.changes(), "a drift run wrote to the account")
	require.Equal(s.t, before, s.state(), "a drift run wrote state")
	return report.drift()
}

// drift has a line for each difference, and for each resource that is deleted or unknown.
func (r result) drift() []string {
	var lines []string
	for _, row := range r.Resources {
		if row.Drift != events.InSync && len(row.Differences) == 0 {
			lines = append(lines, row.LogicalID+" "+string(row.Drift))
		}
		for _, d := range row.Differences {
			require.Equal(r.t, events.Modified, row.Drift)
			lines = append(lines, fmt.Sprintf("%s %s: %v → %v", row.LogicalID, d.Path, d.Expected, d.Actual))
		}
	}
	return lines
}

// scheduled fires the schedule and returns the report of the run that it starts.
func (s drifting) scheduled() result {
	s.t.Helper()
	var start statemachine.Start
	earlier := s.Workflow().Executions()
	// A scheduled run is named by the second.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	require.NoError(s.t, s.Fire(s.t.Context(), sandbox.DriftRule))
	started := slices.DeleteFunc(s.Workflow().Executions(), func(x states.Execution) bool {
		return slices.ContainsFunc(earlier, func(old states.Execution) bool { return old.Name == x.Name })
	})
	require.Len(s.t, started, 1)
	require.NoError(s.t, json.Unmarshal([]byte(started[0].Input), &start))
	s.awaitIdle()
	return s.await(events.RunReportKey(s.Name, start.Run)).ok()
}

// driftMessages returns what the topic was told of drift.
func (s drifting) driftMessages() []sandbox.Message {
	return slices.DeleteFunc(s.Messages(), func(m sandbox.Message) bool { return !strings.HasPrefix(m.Subject, "Updraft drift") })
}

func (s *site) eventsOf(detailType string) []sandbox.Event {
	return slices.DeleteFunc(s.Events(), func(e sandbox.Event) bool { return e.DetailType != detailType })
}

func (s drifting) idOf(address string) *string { return &s.record(address).PhysicalID }

func (s drifting) setQueue(address, attribute, v string) {
	s.t.Helper()
	_, err := sqs.NewFromConfig(s.cfg).SetQueueAttributes(s.t.Context(), &sqs.SetQueueAttributesInput{QueueUrl: s.idOf(address), Attributes: map[string]string{attribute: v}})
	require.NoError(s.t, err)
}

func (s drifting) queueHas(address string) map[string]string {
	s.t.Helper()
	out, err := sqs.NewFromConfig(s.cfg).GetQueueAttributes(s.t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: s.idOf(address), AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	require.NoError(s.t, err)
	return out.Attributes
}

// patch changes a resource through Cloud Control.
func (s drifting) patch(address string, operations ...string) {
	s.t.Helper()
	client, record := cloudcontrol.NewFromConfig(s.cfg), s.record(address)
	out, err := client.UpdateResource(s.t.Context(), &cloudcontrol.UpdateResourceInput{
		TypeName: &record.Type, Identifier: &record.PhysicalID, PatchDocument: new("[" + strings.Join(operations, ",") + "]"),
	})
	require.NoError(s.t, err)
	require.NoError(s.t, cloudcontrol.NewResourceRequestSuccessWaiter(client, func(o *cloudcontrol.ResourceRequestSuccessWaiterOptions) {
		o.MinDelay, o.MaxDelay = time.Millisecond, 10*time.Millisecond
	}).Wait(s.t.Context(), &cloudcontrol.GetResourceRequestStatusInput{RequestToken: out.ProgressEvent.RequestToken}, time.Minute))
}

func patchPut(path, jsonValue string) string {
	return `{"op":"add","path":"` + path + `","value":` + jsonValue + `}`
}

func patchRemove(path string) string { return `{"op":"remove","path":"` + path + `"}` }

func driftQueue(id, properties string, attributes ...string) string {
	return resourceLine(id, "AWS::SQS::Queue", properties, attributes...)
}
