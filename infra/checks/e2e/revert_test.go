package e2e

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

const revertTable = "BillingMode: PAY_PER_REQUEST, KeySchema: [{AttributeName: id, KeyType: HASH}], AttributeDefinitions: [{AttributeName: id, AttributeType: S}]"

func (s drifting) deleteTopic(address string) {
	s.t.Helper()
	_, err := sns.NewFromConfig(s.cfg).DeleteTopic(s.t.Context(), &sns.DeleteTopicInput{TopicArn: s.idOf(address)})
	require.NoError(s.t, err)
}

func (s drifting) deleteTable(address string) {
	s.t.Helper()
	_, err := dynamodb.NewFromConfig(s.cfg).DeleteTable(s.t.Context(), &dynamodb.DeleteTableInput{TableName: s.idOf(address)})
	require.NoError(s.t, err)
}

func TestRevertMakesADeletedResourceAgainAndItsReadersFollow(t *testing.T) {
	s := drifting{newWatchedStack(t)}
	template := resourcesOf(resourceLine("Alerts", "AWS::SNS::Topic", ""), thingLine("Reader", "", "!GetAtt Alerts.TopicName")) +
		"Outputs:\n  Topic: {Value: !Ref Alerts}\n"
	s.deploy(template).ok()
	s.deleteTopic("Alerts")
	assert.Equal(t, []string{"Alerts deleted"}, s.found())

	report := s.act(events.Revert).ok()
	assert.Equal(t, plannedActions{"Alerts": events.ActionCreate, "Reader": events.ActionUpdate}, report.actions())
	assert.Equal(t, *s.idOf("Alerts"), report.Outputs["Topic"])
	assert.Contains(t, s.held("Reader"), s.record("Alerts").Attributes["TopicName"])
	assert.Empty(t, s.found())
	assert.Empty(t, s.diff(template).ok().actions())
}

func TestRevertBringsAStatefulResourceBackOnlyIfItIsNamed(t *testing.T) {
	s := newDrifting(t, resourceLine("Orders", "AWS::DynamoDB::Table", revertTable), driftQueue("Jobs", "DelaySeconds: 5"))
	s.deleteTable("Orders")
	s.setQueue("Jobs", "DelaySeconds", "6")
	s.taken()
	report := s.act(events.Revert).is(events.Refused)
	assert.Contains(t, report.problem(report.Errors, "STATEFUL_REVERT").Message, "--recreate-empty Orders")
	s.act(events.Revert, "recreate-empty=Order").is(events.Refused, "UNKNOWN_LOGICAL_ID")
	assert.Empty(t, s.taken())
	assert.Len(t, s.found(), 2)

	report = s.act(events.Revert, "recreate-empty=Orders").ok()
	assert.Equal(t, plannedActions{"Orders": events.ActionCreate, "Jobs": events.ActionUpdate}, report.actions())
	assert.Empty(t, s.found())
}

func TestAcceptKeepsTheAccountsValuesUntilTheNextDeploy(t *testing.T) {
	resources := []string{driftQueue("Jobs", "DelaySeconds: 5"), thingLine("Thing", "", "1"), resourceLine("Orders", "AWS::DynamoDB::Table", revertTable)}
	s := newDrifting(t, resources...)
	s.setQueue("Jobs", "DelaySeconds", "6")
	s.setQueue("Jobs", "VisibilityTimeout", "99")
	s.patch("Thing", patchPut("/AttributePayload/Attributes/v", `"2"`))
	s.deleteTable("Orders")
	s.taken()

	report := s.act(events.Accept).ok()
	assert.Contains(t, report.problem(report.Notes, "ACCEPTED").Message, "next deploy restores the template's")
	assert.Equal(t, "3 accepted", report.Tally())
	assert.Empty(t, s.found())
	assert.Empty(t, s.act(events.Revert).ok().actions())
	assert.Empty(t, s.taken())

	edited := resourcesOf(driftQueue("Jobs", "DelaySeconds: 6, VisibilityTimeout: 99"), thingLine("Thing", "", "2"))
	assert.Equal(t, plannedActions{"Orders": events.ActionDelete}, s.diff(edited).ok().actions(), "a template edited to match changes nothing")
	assert.Equal(t, plannedActions{"Jobs": events.ActionUpdate, "Thing": events.ActionUpdate, "Orders": events.ActionCreate},
		s.deploy(resourcesOf(resources...)).ok().actions())
	assert.Subset(t, s.queueHas("Jobs"), map[string]string{"DelaySeconds": "5", "VisibilityTimeout": "30"})
	assert.Contains(t, s.held("Thing"), "v:1")
	assert.Empty(t, s.found())
}

func TestRevertAndAcceptTakeTheLock(t *testing.T) {
	s := newDrifting(t, driftQueue("Jobs", ""))
	for _, action := range []events.Action{events.Revert, events.Accept} {
		awaitPause, resume := s.pauseAt(func(c *sandbox.Call) bool { return c.Operation == "GetQueueAttributes" })
		key := s.upload(string(action)+"/Shop", "")
		awaitPause()
		lock := s.state().Lock
		resume()
		require.NotNil(t, lock)
		assert.Equal(t, s.await(key).ok().Run, lock.Run)
		assert.Nil(t, s.state().Lock)
	}
}

func TestOnlyNarrowsARevertAndAnAccept(t *testing.T) {
	s := newDrifting(t, driftQueue("A", "DelaySeconds: 1"), driftQueue("B", "DelaySeconds: 1"), driftQueue("C", "DelaySeconds: 1"))
	for _, id := range []string{"A", "B", "C"} {
		s.setQueue(id, "DelaySeconds", "2")
	}
	assert.Len(t, s.found(), 3)
	s.act(events.Revert, "only=D").is(events.Refused, "UNKNOWN_LOGICAL_ID")
	assert.Equal(t, plannedActions{"A": events.ActionUpdate}, s.act(events.Revert, "only=A").ok().actions())
	s.act(events.Accept, "only=B").ok()
	assert.Equal(t, []string{"C DelaySeconds: 1 → 2"}, s.found())
	assert.Equal(t, "1", s.queueHas("A")["DelaySeconds"])
	assert.Equal(t, "2", s.queueHas("B")["DelaySeconds"])
	assert.Len(t, s.driftMessages(), 1, "what is left was announced before")
}

func TestRevertOnCloudControlPatchesWhatTheAccountHas(t *testing.T) {
	s := newDrifting(t, thingLine("Changed", "", "1"), thingLine("Emptied", "", "1"),
		resourceLine("List", contactList, "Description: news, Tags: [{Key: team, Value: shop}]"))
	s.patch("Changed", patchPut("/AttributePayload/Attributes", `{"v":"2","theirs":"x"}`))
	s.patch("Emptied", patchRemove("/AttributePayload"))
	s.patch("List", patchRemove("/Description"), patchPut("/Tags", `[{"Key":"cost","Value":"theirs"},{"Key":"team","Value":"other"}]`))
	assert.Equal(t, []string{
		"Changed AttributePayload.Attributes.v: 1 → 2", "Emptied AttributePayload: map[Attributes:map[v:1]] → <nil>",
		"List Description: news → <nil>", "List Tags.0.Value: shop → other",
	}, s.found())

	s.act(events.Revert).ok()
	assert.Empty(t, s.found())
	assert.Contains(t, s.held("Changed"), "v:1")
	assert.Contains(t, s.held("Emptied"), "v:1")
	for _, part := range []string{"Description:news", "{Key:team,Value:shop}", "{Key:cost,Value:theirs}"} {
		assert.Contains(t, s.held("List"), part)
	}
}

func TestIgnoredPathsAreNeitherReportedNorRevertedNorAccepted(t *testing.T) {
	resources := []string{
		driftQueue("Jobs", "DelaySeconds: 5, VisibilityTimeout: 40", "Metadata: {ignore-drift: [VisibilityTimeout]}"),
		resourceLine("List", contactList, "Topics: ["+listTopic("a", ", Description: ours")+"]", "Metadata: {ignore-drift: [Topics.Description]}"),
		thingLine("Thing", "", "1", "Metadata: {ignore-drift: AttributePayload.Attributes.v}"),
	}
	s := newDrifting(t, resources...)
	s.setQueue("Jobs", "VisibilityTimeout", "99")
	s.patch("List", patchPut("/Topics/0/Description", `"theirs"`))
	s.patch("Thing", patchRemove("/AttributePayload"))
	assert.Empty(t, s.found())
	assert.Empty(t, s.act(events.Revert).ok().actions())
	s.act(events.Accept).ok()

	s.setQueue("Jobs", "DelaySeconds", "6")
	s.patch("List", patchPut("/Topics/0/DisplayName", `"changed"`))
	assert.Equal(t, []string{"Jobs DelaySeconds: 5 → 6", "List Topics.0.DisplayName: a → changed"}, s.found())
	s.act(events.Revert).ok()
	assert.Subset(t, s.queueHas("Jobs"), map[string]string{"DelaySeconds": "5", "VisibilityTimeout": "99"})
	assert.Contains(t, s.held("List"), "Description:theirs,DisplayName:a")
	assert.Empty(t, s.diff(resourcesOf(resources...)).ok().actions(), "the records still hold the template's values")

	misspelt := s.diff(resourcesOf(driftQueue("Jobs", "", "Metadata: {ignore-drift: [Properties.DelaySeconds]}"))).ok()
	assert.Contains(t, misspelt.problem(misspelt.Warnings, "SETTING_IGNORED").Message, "ignore-drift")
}

func TestAFailedRevertDoesNotAcceptTheDrift(t *testing.T) {
	s := newDrifting(t, driftQueue("Jobs", "DelaySeconds: 5"), driftQueue("After", "DelaySeconds: 5", "DependsOn: Jobs"), resourceLine("Alerts", "AWS::SNS::Topic", ""))
	s.setQueue("Jobs", "DelaySeconds", "6")
	s.setQueue("After", "DelaySeconds", "7")
	s.deleteTopic("Alerts")
	found := s.found()
	require.Len(t, found, 3)

	s.refuse("SetQueueAttributes|CreateTopic")
	assert.Equal(t, events.ResourceNotStarted, s.act(events.Revert).is(events.Failed).row("After").Status)
	assert.Equal(t, found, s.found())

	s.refuse("")
	s.act(events.Revert).ok()
	assert.Empty(t, s.found())
	assert.Equal(t, "5", s.queueHas("Jobs")["DelaySeconds"])
	assert.False(t, s.record("Jobs").Dirty)
}
