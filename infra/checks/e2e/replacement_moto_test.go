package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/events"
)

func stackOnMoto(t *testing.T) *stack {
	t.Helper()
	return siteOnMoto(t).stack("Shop")
}

func TestReplacementTakesOverWhatTheOldRecordClaims(t *testing.T) {
	parallel(t)
	s := stackOnMoto(t)
	shop := func(zone, address string, more ...string) string {
		return resourcesOf(append(more, resourceLine("Zone", "AWS::Route53::HostedZone", "Name: takeover.test."),
			resourceLine("Www", "AWS::Route53::RecordSet", zone+", Name: www.takeover.test., Type: A, TTL: 60, ResourceRecords: ["+address+"]", "DependsOn: Zone"))...)
	}
	inSync := func() {
		t.Helper()
		assert.Equal(t, events.InSync, s.run(events.Drift, "").ok().row("Www").Drift)
		assert.Empty(t, s.state().Retiring)
	}
	s.deploy(shop("HostedZoneName: takeover.test.", "192.0.2.1")).ok()

	broken := resourceLine("Broken", "AWS::SQS::Queue", "QueueName: 'not a name'", "DependsOn: Www")
	failed := s.deploy(shop("HostedZoneId: !Ref Zone", "192.0.2.2", broken)).is(events.RolledBack)
	assert.Equal(t, "Broken", failed.Errors[0].LogicalID)
	inSync()

	assert.Equal(t, events.ActionReplace, s.deploy(shop("HostedZoneId: !Ref Zone", "192.0.2.2")).ok().row("Www").Action)
	inSync()
	s.destroy().ok()
}

func TestANameIsKeptOnlyWithinItsScope(t *testing.T) {
	s := newStack(t)
	rule := func(bus string) string {
		return resourcesOf(resourceLine("Bus", "AWS::Events::EventBus", "Name: scoped"),
			resourceLine("Rule", "AWS::Events::Rule", "Name: scoped, EventPattern: {source: [a]}"+bus, "DependsOn: Bus"))
	}
	s.deploy(rule("")).ok()
	assert.Equal(t, events.ActionReplace, s.deploy(rule(", EventBusName: scoped")).ok().row("Rule").Action)
	s.destroy().ok()
}

func TestAnACLEntryMayChangeItsDirectionAlone(t *testing.T) {
	parallel(t)
	s := stackOnMoto(t)
	entry := func(egress string) string {
		return resourcesOf(resourceLine("Vpc", "AWS::EC2::VPC", "CidrBlock: 10.0.0.0/16"),
			resourceLine("Entry", "AWS::EC2::NetworkAclEntry",
				"NetworkAclId: !GetAtt Vpc.DefaultNetworkAcl, RuleNumber: 7, Protocol: -1, RuleAction: deny, CidrBlock: 10.1.0.0/16"+egress))
	}
	s.deploy(entry("")).ok()
	assert.Contains(t, s.deploy(entry(", Egress: true")).ok().row("Entry").PhysicalID, "|egress|7")
	s.destroy().ok()
}
