package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/events"
)

func TestReplacementCreatesRepointsThenDeletes(t *testing.T) {
	s := newWatchedStack(t)
	shop := func(text string) string {
		return resourcesOf(queryLine("Query", text), thingLine("Reader", "reader", "!Ref Query"), thingLine("Aside", "", "!Ref Reader"))
	}
	old := s.deploy(shop("one")).ok().row("Query").PhysicalID
	s.taken()

	want := plannedActions{"Query": events.ActionReplace, "Reader": events.ActionUpdate}
	assert.Equal(t, want, s.diff(shop("two")).ok().actions())
	replaced := s.deploy(shop("two")).ok()
	assert.Equal(t, want, replaced.actions())
	assert.Contains(t, replaced.row("Query").Reason, "QueryString")

	current := replaced.row("Query").PhysicalID
	requireInOrder(t, s.taken(), "^CreateResource.*two", "^UpdateResource.*"+current, "^DeleteResource.*"+old)
	assert.Equal(t, []string{current}, s.listed(namedQuery))
	assert.Contains(t, s.held("Reader"), current)
	assert.Empty(t, s.state().Retiring)
}

func TestReplacementOfAGeneratedNameGetsAnother(t *testing.T) {
	s := newWatchedStack(t)
	shop := func(path string) string {
		return resourcesOf(resourceLine("Role", "AWS::IAM::Role", "Path: "+path+", "+lambdaTrust))
	}
	old := s.deploy(shop("/a/")).ok().row("Role").PhysicalID
	s.taken()
	row := s.deploy(shop("/b/")).ok().row("Role")
	assert.Equal(t, events.ActionReplace, row.Action)
	assert.NotEqual(t, old, row.PhysicalID)
	requireInOrder(t, s.taken(), "^CreateRole .*"+row.PhysicalID, "^DeleteRole .*"+old)
}

func TestReplacementDeletesFirstWhereTheSchemaSaysSo(t *testing.T) {
	s := newWatchedStack(t)
	shop := func(acl, v string) string {
		return resourcesOf(resourceLine("Link", aclAssociation, "SubnetId: subnet-1, NetworkAclId: "+acl),
			thingLine("Reader", "reader", "!Ref Link"), thingLine("Last", "last", v, "DependsOn: Reader"))
	}
	s.deploy(shop("acl-1", "a")).ok()
	s.taken()
	s.deploy(shop("acl-2", "a")).ok()
	requireInOrder(t, s.taken(), "^DeleteResource", "^CreateResource.*acl-2", "^UpdateResource")

	// The old one is gone by the time of the failure, so the rollback makes it again and its reader follows.
	s.deploy(shop("acl-3", "BROKEN")).is(events.RolledBack)
	assert.Contains(t, s.held("Link"), "acl-2")
	assert.Equal(t, []string{s.record("Link").PhysicalID}, s.listed(aclAssociation))
	assert.Contains(t, s.held("Reader"), s.record("Link").PhysicalID)

	s.deploy(shop("BROKEN", "a")).is(events.RolledBack)
	assert.Contains(t, s.held("Link"), "acl-2")
	assert.Contains(t, s.held("Reader"), s.record("Link").PhysicalID)
	assert.Empty(t, s.deploy(shop("acl-2", "a")).ok().actions())
}

func TestReplacementThatKeepsAFixedNameIsRefused(t *testing.T) {
	s := newWatchedStack(t)
	vault := func(name, key string) string {
		return resourcesOf(resourceLine("Vault", "AWS::Backup::BackupVault", "BackupVaultName: "+name+", EncryptionKeyArn: "+key))
	}
	const force = "force-stateful-recreation=true"
	s.deploy(vault("one", "a")).ok()
	refusal := s.refusedUntouched("REPLACEMENT_KEEPS_NAME", vault("one", "b"), force)
	assert.Contains(t, refusal.Message, "BackupVaultName")
	assert.Equal(t, 2, refusal.Line)

	s.deploy(vault("two", "b"), force).ok()
	assert.Equal(t, []string{"two"}, s.listed("AWS::Backup::BackupVault"))
}

func TestReplacementOfAStatefulResourceNeedsConsent(t *testing.T) {
	s := newWatchedStack(t)
	list := func(name string, attributes ...string) string {
		return resourcesOf(resourceLine("List", contactList, "ContactListName: "+name, attributes...))
	}
	s.deploy(list("one")).ok()
	assert.Contains(t, s.refusedUntouched("STATEFUL_REPLACEMENT", list("two")).Message, "--force-stateful-recreation")
	s.refusedUntouched("STATEFUL_REPLACEMENT", list("two", "UpdateReplacePolicy: Delete", "DeletionPolicy: Retain"))
	planned := s.diff(list("two")).ok()
	planned.problem(planned.Warnings, "STATEFUL_REPLACEMENT")
	assert.True(t, planned.row("List").DataLoss)

	s.deploy(list("two"), "force-stateful-recreation=true").ok()
	assert.Equal(t, []string{"two"}, s.listed(contactList))

	assert.False(t, s.deploy(list("three", "UpdateReplacePolicy: Retain")).ok().row("List").DataLoss)
	assert.Equal(t, []string{"three", "two"}, s.listed(contactList))
	s.destroy().ok()
	assert.Equal(t, []string{"two"}, s.listed(contactList), "what was retained has left the stack")
}

func TestReplacementThroughAReadValueIsGuardedToo(t *testing.T) {
	s := newWatchedStack(t)
	shop := func(name string) string {
		return resourcesOf(thingLine("Source", name, "a"), resourceLine("List", contactList, "ContactListName: !Ref Source"))
	}
	s.deploy(shop("one")).ok()
	assert.Equal(t, "List", s.refusedUntouched("STATEFUL_REPLACEMENT", shop("two")).LogicalID)
}

func TestReplacementForAChangedType(t *testing.T) {
	s := newWatchedStack(t)
	reader := thingLine("Reader", "reader", "!Ref Item")
	s.deploy(resourcesOf(queryLine("Item", "one"), reader)).ok()

	asList := resourcesOf(resourceLine("Item", contactList, "ContactListName: list"), reader)
	row := s.deploy(asList).ok().row("Item")
	assert.Equal(t, events.ActionReplace, row.Action)
	assert.Contains(t, row.Reason, namedQuery)
	assert.Empty(t, s.listed(namedQuery))
	assert.Contains(t, s.held("Reader"), "v:list")

	s.refusedUntouched("STATEFUL_REPLACEMENT", resourcesOf(queryLine("Item", "one"), reader))
	s.deploy(resourcesOf(queryLine("Item", "one"), reader, thingLine("Bad", "", "BROKEN", "DependsOn: Reader")), "force-stateful-recreation=true").is(events.RolledBack)
	assert.Equal(t, contactList, s.record("Item").Type)
	assert.Empty(t, s.listed(namedQuery))
	assert.Contains(t, s.held("Reader"), "v:list")
}

func TestReplacementOfOneCustomTypeByAnotherIsRefused(t *testing.T) {
	s, h := newCustomStack(t)
	s.deploy(h.template("Value: a")).ok()
	h.requests()
	s.deploy(strings.Replace(h.template("Value: a"), "Custom::Thing", "Custom::Other", 1)).is(events.Refused, "CUSTOM_TYPE_CHANGED")
	assert.Empty(t, h.requests())
}

func TestGoingBackToAReplacedResourceIsGuarded(t *testing.T) {
	s := newWatchedStack(t)
	list := func(name string) string {
		return resourcesOf(resourceLine("List", contactList, "ContactListName: "+name))
	}
	const force = "force-stateful-recreation=true"
	s.deploy(list("one")).ok()
	s.refuse("^DeleteResource")
	s.deploy(list("two"), force).ok()
	s.refuse("")
	assert.Contains(t, s.refusedUntouched("STATEFUL_REPLACEMENT", list("one")).Message, "two")
	s.deploy(list("one"), force).ok()
	assert.Equal(t, []string{"one"}, s.listed(contactList))
}

func TestReplacedResourceThatCannotBeDeletedStaysInState(t *testing.T) {
	s := newWatchedStack(t)
	shop := func(name string) string { return resourcesOf(thingLine("Thing", name, "a")) }
	s.deploy(shop("one")).ok()
	s.refuse("^DeleteResource")
	assert.NotEmpty(t, s.deploy(shop("two")).ok().Warnings)
	assert.Len(t, s.state().Retiring, 1)

	s.deploy(shop("one")).ok()
	assert.Equal(t, "one", s.record("Thing").PhysicalID, "going back takes the old one up again, since its name is not free")

	s.refuse("")
	s.deploy(shop("one")).ok()
	assert.Equal(t, []string{"one"}, s.listed(iotThing))
	assert.Empty(t, s.state().Retiring)
}
