package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

func shiftingAlias(version string, others ...string) string {
	return resourcesOf(append(others,
		resourceLine("Application", "AWS::CodeDeploy::Application", "ApplicationName: shop"),
		resourceLine("Live", "AWS::Lambda::Alias", "FunctionName: orders, Name: live, FunctionVersion: '"+version+"'",
			"UpdatePolicy: {CodeDeployLambdaAliasUpdate: {ApplicationName: !Ref Application, DeploymentGroupName: orders, "+
				"BeforeAllowTrafficHook: before, AfterAllowTrafficHook: after}}"))...)
}

// shiftingStack has an alias on version 1.
type shiftingStack struct {
	*stack
	*shifter
}

func onShiftingStack(t *testing.T, test func(t *testing.T, s shiftingStack)) {
	onVirtualTime(t, nil, nil, func(s *stack) {
		f := &shifter{t: s.t}
		s.Use(f.serve)
		assert.Empty(s.t, s.deploy(shiftingAlias("1")).ok().Warnings)
		require.Equal(s.t, "1", f.traffic(), "a create is plain")
		s.user.Poll = 10 * time.Second
		test(s.t, shiftingStack{s, f})
	})
}

// begin starts a deploy, and returns what awaits its report.
func (s shiftingStack) begin(body string, options ...string) (end func() result) {
	key := s.upload("deploy/Shop.yaml", body, options...)
	time.Sleep(3 * time.Minute)
	return func() result {
		ctx, cancel := context.WithTimeout(s.stack.t.Context(), 3*shiftTime)
		defer cancel()
		report, err := s.user.Await(ctx, key)
		require.NoError(s.stack.t, err)
		return result{report, s.stack.t}
	}
}

func TestTrafficShiftsThroughCodeDeploy(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		end := s.begin(shiftingAlias("2"), "no-wait=true")
		assert.Equal(t, "1 and 0.1 to 2, InProgress", s.traffic())
		assert.Empty(t, end().ok().Warnings)
		assert.Equal(t, "2, Succeeded", s.traffic())
		assert.Equal(t, "shop/orders", s.deployments[0].group)
		assert.JSONEq(t, `{"version": "0.0", "Hooks": [{"BeforeAllowTraffic": "before"}, {"AfterAllowTraffic": "after"}],
			"Resources": [{"orders": {"Type": "AWS::Lambda::Function",
				"Properties": {"Name": "orders", "Alias": "live", "CurrentVersion": "1", "TargetVersion": "2"}}}]}`, s.deployments[0].appSpec)

		s.deploy(strings.Replace(shiftingAlias("2"), "Name: live", "Name: live, Description: new", 1)).ok()
		assert.Equal(t, "2, Succeeded", s.traffic(), "only a new version is shifted to")
	})
}

func TestAnAlarmDuringAShiftRollsTheStackBack(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		s.change(func() { s.alarmAfter = 10 * time.Minute })
		r := s.begin(shiftingAlias("2", queryLine("Query", "new")))().is(events.RolledBack)
		assert.Contains(t, r.problem(r.Errors, events.CodeProviderFailed).Message, "d-0 to version 2 did not succeed (ALARM_ACTIVE: Activated alarms: Errors)")
		assert.Equal(t, "1, Stopped", s.traffic())
		assert.NotContains(t, s.written, "2")
		assert.NotContains(t, s.state().Resources, "Query")
	})
}

func TestTrafficGoesBackWithoutARollbackOfTheStackOrOfCodeDeploy(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		s.change(func() { s.alarmAfter, s.stuck = 10*time.Minute, true })
		s.begin(shiftingAlias("2"), "no-rollback=true")().is(events.Failed)
		assert.Equal(t, "1, Stopped", s.traffic())

		s.change(func() { s.alarmAfter = 0 })
		s.begin(shiftingAlias("2"))().ok()
		assert.Equal(t, "2, Stopped, Succeeded", s.traffic())
	})
}

func TestACancelStopsTheShift(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		end := s.begin(shiftingAlias("2"))
		s.run(events.Cancel, "")
		end().is(events.Cancelled)
		assert.Equal(t, "1, Stopped", s.traffic())
	})
}

func TestATimeoutStopsTheShift(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		end := s.begin(shiftingAlias("2"))
		s.change(func() { s.deployments[0].began = time.Now().Add(24 * time.Hour) })
		end().is(events.RolledBack, events.CodeResourceTimeout)
		assert.Equal(t, "1, Stopped", s.traffic())
	})
}

func TestAFailureElsewhereStopsTheShift(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
			if c.Operation != "CreateResource" {
				return next(c)
			}
			time.Sleep(10 * time.Second)
			return c.Fail(http.StatusBadRequest, "InvalidRequestException", "refused by the test")
		})
		r := s.begin(shiftingAlias("2", queryLine("Query", "new")))().is(events.RolledBack)
		assert.Len(t, r.Errors, 1)
		assert.Equal(t, "1, Stopped", s.traffic())
	})
}

func TestARollbackAfterAShiftIsAtOnce(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
			if c.Operation == "CreateResource" {
				return c.Fail(http.StatusBadRequest, "InvalidRequestException", "refused by the test")
			}
			return next(c)
		})
		s.begin(shiftingAlias("2", queryLine("Query", "!Ref Live")))().is(events.RolledBack)
		assert.Equal(t, "1, Succeeded", s.traffic())
	})
}

func TestARollbackStopsTheShiftThatItsDeployLostSightOf(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		end := s.begin(shiftingAlias("2"))
		s.change(func() { s.denied, s.stuck = map[string]int{"GetDeployment": 1}, true })
		end().is(events.RolledBack, events.CodeAccessDenied)
		assert.Equal(t, "1, Stopped", s.traffic())
	})
}

func TestALostReplyStartsNoSecondShift(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		s.change(func() { s.loseReply = true })
		s.begin(shiftingAlias("2"))().ok()
		assert.Equal(t, "2, Succeeded", s.traffic())
	})
}

func TestTheShiftOfADeadRunIsStopped(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		end := s.begin(shiftingAlias("2"))
		_, err := s.Workflow().Stop(s.state().Lock.Run, "", "")
		require.NoError(t, err)
		end().is(events.Failed, events.CodeInterrupted)
		assert.Equal(t, "1, Stopped", s.traffic())

		s.begin(shiftingAlias("2"))().ok()
		assert.Equal(t, "2, Stopped, Succeeded", s.traffic())
	})
}

func TestAShiftThatCannotBeMadeIsNeverSilent(t *testing.T) {
	onShiftingStack(t, func(t *testing.T, s shiftingStack) {
		r := s.deploy(strings.Replace(shiftingAlias("2"), "BeforeAllowTrafficHook", "BeforeHook", 1)).is(events.RolledBack)
		assert.Contains(t, r.problem(r.Errors, events.CodeInvalidProperty).Message, "CodeDeployLambdaAliasUpdate: BeforeHook")
		assert.Equal(t, "1", s.traffic())

		r = s.diff(strings.Replace(shiftingAlias("2"), "Name: live", "Name: live, NewerThanTheProvider: x", 1))
		assert.Contains(t, r.problem(r.Warnings, events.CodeUpdatePolicyIgnored).Message, "Cloud Control")
	})
}
