package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
)

// beforeAndAfter are two templates between which one resource has each action. The second ends with a thing that holds last.
func beforeAndAfter(last string) (before, after string) {
	const outputs = "Outputs: {Query: {Value: !Ref Replaced}}\n"
	same, reader := thingLine("Same", "same", "a"), thingLine("Reader", "reader", "!Ref Replaced")
	before = resourcesOf(same, reader, thingLine("Updated", "updated", "a"), queryLine("Replaced", "one"), thingLine("Removed", "removed", "a"))
	after = resourcesOf(same, reader, thingLine("Updated", "updated", "b"), queryLine("Replaced", "two"), thingLine("Added", "added", "a"),
		thingLine("Last", "last", last, "DependsOn: [Reader, Updated, Added]"), thingLine("Never", "never", "!Ref Last"))
	return before + outputs, after + outputs
}

// contents is all that the account holds of a stack, by logical id, and the ids of all things and queries.
func (s *watchedStack) contents() map[string]any {
	s.t.Helper()
	all := map[string]any{iotThing: s.listed(iotThing), namedQuery: s.listed(namedQuery)}
	for _, address := range s.state().Addresses() {
		all[address] = s.held(address)
	}
	return all
}

func TestRollbackUndoesExactlyWhatWasDone(t *testing.T) {
	s := newWatchedStack(t)
	before, after := beforeAndAfter("BROKEN")
	first := s.deploy(before).ok()
	contents, records := s.contents(), s.state().Resources
	s.taken()

	failed := s.deploy(after).is(events.RolledBack)
	assert.Equal(t, "Last", failed.Errors[0].LogicalID)
	assert.Len(t, failed.Errors, 1)
	for address, status := range map[string]events.ResourceStatus{
		"Same": events.ResourceDone, "Last": events.ResourceFailed, "Never": events.ResourceNotStarted, "Removed": events.ResourceNotStarted,
		"Added": events.ResourceRolledBack, "Updated": events.ResourceRolledBack, "Replaced": events.ResourceRolledBack, "Reader": events.ResourceRolledBack,
	} {
		assert.Equal(t, status, failed.row(address).Status, address)
	}
	calls := s.taken()
	assert.Len(t, calls, 8, "four changes, and one call to undo each")
	requireInOrder(t, calls, "^UpdateResource.*"+first.Outputs["Query"], "^DeleteResource.*NamedQuery")
	assert.Equal(t, contents, s.contents())
	for address, record := range records {
		assert.Equal(t, record.Properties, s.record(address).Properties)
	}
	assert.Equal(t, first.Outputs, failed.Outputs)
	assert.Empty(t, s.deploy(before).ok().actions())
}

func TestRollbackOfAnUpdateThatFailsBetweenCalls(t *testing.T) {
	s := newWatchedStack(t)
	queue := func(properties string) string {
		return resourcesOf(resourceLine("Jobs", "AWS::SQS::Queue", properties))
	}
	s.deploy(queue("VisibilityTimeout: 60")).ok()
	s.taken()
	s.deploy(queue("VisibilityTimeout: 90, DelaySeconds: 7, Tags: [{Key: k, Value: BROKEN}]")).is(events.RolledBack)
	requireInOrder(t, s.taken(), "^SetQueueAttributes.*DelaySeconds:7", "^SetQueueAttributes.*DelaySeconds:0")
	assert.False(t, s.record("Jobs").Dirty)
	assert.Equal(t, events.InSync, s.run(events.Drift, "").ok().row("Jobs").Drift)
}

func TestRollbackReachesIntoNestedStacks(t *testing.T) {
	s := newWatchedStack(t)
	s.upload("templates/inner.yaml", "Parameters: {Text: {Type: String}}\n"+resourcesOf(queryLine("Query", "!Ref Text"))+"Outputs: {Id: {Value: !Ref Query}}")
	shop := func(text, last string) string {
		return resourcesOf(resourceLine("Inner", "AWS::CloudFormation::Stack", "TemplateURL: 'https://updraft.s3.amazonaws.com/templates/inner.yaml', Parameters: {Text: "+text+"}"),
			thingLine("Reader", "reader", "!GetAtt Inner.Outputs.Id"), thingLine("Last", "last", last, "DependsOn: Reader"))
	}
	id := s.deploy(shop("one", "a")).ok().row("Inner/Query").PhysicalID
	assert.Equal(t, events.ResourceRolledBack, s.deploy(shop("two", "BROKEN")).is(events.RolledBack).row("Inner/Query").Status)
	assert.Equal(t, []string{id}, s.listed(namedQuery))
	assert.Contains(t, s.held("Reader"), id)
	s.deploy(resourcesOf(thingLine("Last", "last", "a"))).ok()
	assert.Empty(t, s.listed(namedQuery))
}

func TestRollbackOfAFirstDeployLeavesNoStuckStack(t *testing.T) {
	s := newWatchedStack(t)
	_, broken := beforeAndAfter("BROKEN")
	_, fixed := beforeAndAfter("a")
	s.deploy(broken).is(events.RolledBack)
	assert.Empty(t, s.listed(iotThing))
	assert.Empty(t, s.listed(namedQuery))
	assert.Len(t, s.deploy(fixed).ok().actions(), 7)
}

func TestRollbackLater(t *testing.T) {
	s := newWatchedStack(t)
	before, after := beforeAndAfter("BROKEN")
	first := s.deploy(before).ok()
	contents := s.contents()
	s.run(events.Rollback, "").is(events.Refused, "NOTHING_TO_ROLL_BACK")

	partial := s.deploy(after, "no-rollback=true").is(events.Failed)
	assert.Equal(t, events.ResourceDone, partial.row("Added").Status)
	assert.Contains(t, s.held("Updated"), "v:b")
	assert.Len(t, s.listed(namedQuery), 2, "the replaced one is kept for the rollback")

	// More attempts, kept or undone, do not move the point that a rollback goes back to.
	s.deploy(after, "no-rollback=true").is(events.Failed)
	s.deploy(after).is(events.RolledBack)

	undone := s.run(events.Rollback, "").ok()
	assert.Equal(t, plannedActions{
		"Added": events.ActionDelete, "Updated": events.ActionUpdate, "Replaced": events.ActionReplace, "Reader": events.ActionUpdate,
	}, undone.actions())
	assert.Equal(t, contents, s.contents())
	assert.Equal(t, first.Outputs, undone.Outputs)
	s.run(events.Rollback, "").is(events.Refused, "NOTHING_TO_ROLL_BACK")
}

func TestRollbackLaterOfAFirstDeploy(t *testing.T) {
	s := newWatchedStack(t)
	_, broken := beforeAndAfter("BROKEN")
	s.deploy(broken, "no-rollback=true").is(events.Failed)
	require.NotEmpty(t, s.listed(iotThing))
	s.run(events.Rollback, "").ok()
	assert.Empty(t, s.listed(iotThing))
	assert.False(t, s.state().Exists)
}

func TestPartialDeployGoesForward(t *testing.T) {
	s := newWatchedStack(t)
	before, broken := beforeAndAfter("BROKEN")
	_, fixed := beforeAndAfter("a")
	s.deploy(before).ok()
	s.deploy(broken, "no-rollback=true").is(events.Failed)

	done := s.deploy(fixed).ok()
	assert.Equal(t, plannedActions{"Last": events.ActionCreate, "Never": events.ActionCreate, "Removed": events.ActionDelete}, done.actions())
	assert.Equal(t, []string{done.Outputs["Query"]}, s.listed(namedQuery))
	s.run(events.Rollback, "").is(events.Refused, "NOTHING_TO_ROLL_BACK")
}

func TestFailedRollbackIsNotStuck(t *testing.T) {
	t.Parallel()
	before, broken := beforeAndAfter("BROKEN")
	_, fixed := beforeAndAfter("a")
	for way, check := range map[string]func(*watchedStack){
		"forward": func(s *watchedStack) {
			s.deploy(fixed).ok()
			assert.Equal(s.t, []string{"added", "last", "never", "reader", "same", "updated"}, s.listed(iotThing))
			assert.Contains(s.t, s.held("Updated"), "v:b")
			assert.Len(s.t, s.listed(namedQuery), 1)
		},
		"back": func(s *watchedStack) {
			s.run(events.Rollback, "").ok()
			assert.Equal(s.t, []string{"reader", "removed", "same", "updated"}, s.listed(iotThing))
			assert.Contains(s.t, s.held("Updated"), "v:a")
			assert.Len(s.t, s.listed(namedQuery), 1)
		},
		"away": func(s *watchedStack) {
			s.destroy().ok()
			assert.Empty(s.t, append(s.listed(iotThing), s.listed(namedQuery)...))
		},
	} {
		t.Run(way, func(t *testing.T) {
			s := newWatchedStack(t)
			s.deploy(before).ok()
			s.refuse(`^UpdateResource.*(value:a\b|v:a\b)`)
			failed := s.deploy(broken).is(events.Failed)
			require.Len(t, failed.Errors, 2)
			assert.Equal(t, "Last", failed.Errors[0].LogicalID, "the first cause leads")
			assert.Contains(t, failed.Errors[1].Message, "while rolling back")
			s.refuse("")
			check(s)
		})
	}
}

func TestFailedDeleteIsNoReasonToReplace(t *testing.T) {
	s := newWatchedStack(t)
	shop := resourcesOf(queryLine("Query", "one"))
	id := s.deploy(shop).ok().row("Query").PhysicalID
	s.refuse("^DeleteResource")
	s.destroy().is(events.Failed)
	s.refuse("")
	s.deploy(shop).ok()
	assert.Equal(t, []string{id}, s.listed(namedQuery))
	assert.Empty(t, s.deploy(shop).ok().actions())
}

func TestFailedDestroyIsNotStuck(t *testing.T) {
	s := newWatchedStack(t)
	before, _ := beforeAndAfter("a")
	s.deploy(before).ok()
	s.refuse("^DeleteResource.*reader")
	s.destroy().is(events.Failed)
	assert.Equal(t, []string{"Reader", "Replaced"}, s.state().Addresses(), "what it reads is kept, and the rest goes")

	s.deploy(before).ok()
	assert.Equal(t, []string{"reader", "removed", "same", "updated"}, s.listed(iotThing))
	s.refuse("")
	s.destroy().ok()
	assert.Empty(t, s.listed(iotThing))
}
