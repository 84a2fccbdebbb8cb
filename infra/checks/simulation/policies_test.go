package simulation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
	"updraft/infra/sandbox"
)

// rule makes one rule the installation's policy.
func (w *world) rule(effect, when string) {
	_, err := w.user.Upload(w.t.Context(), "policies/team.yaml", fmt.Appendf(nil, "- {name: team, effect: %s, when: %q, message: Ask first.}", effect, when))
	require.NoError(w.t, err)
}

const noteHas = `resource.after.?Tags.orValue([]).exists(tag, tag.Value.contains(%q))`

func TestRulesHoldEveryPlan(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		t := w.t
		w.converge("Shop", gatewayAndQueue("a"))
		w.rule("deny", fmt.Sprintf(noteHas, "bad"))
		diff := w.expect(w.upload("diff/Shop.json", gatewayAndQueue("bad").template("Shop")), events.Succeeded)
		assert.True(t, hasCode(diff.Warnings, events.CodePolicyDenied))
		assert.Equal(t, "Gateway", w.refused(w.deploy("Shop", gatewayAndQueue("bad")), events.CodePolicyDenied).Errors[0].LogicalID)
		w.matches("Shop", gatewayAndQueue("a"))

		w.rule("warn", fmt.Sprintf(noteHas, "bad"))
		assert.Equal(t, 1, strings.Count(w.expect(w.deploy("Shop", gatewayAndQueue("bad")), events.Succeeded).Text(), events.CodePolicyWarning))

		w.rule("deny", `resource.after.Absent == 1`)
		w.refused(w.deploy("Shop", gatewayAndQueue("b")), events.CodePolicyBroken)
		w.rule("warn", `not CEL`)
		w.refused(w.deploy("Shop", gatewayAndQueue("b")), events.CodePolicyBroken)
		w.expect(w.upload("drift/Shop", nil), events.Succeeded)

		w.rule("approve", `resource.action != "delete"`)
		w.expect(w.approve("Shop", w.asks(w.deploy("Shop", gatewayAndQueue("b")))), events.Succeeded)
		w.matches("Shop", gatewayAndQueue("b"))

		w.rule("approve", `resource.action in ["delete", "retain"]`)
		w.asks(w.upload("forget/Shop", nil, "confirm=Shop"))
		hash := w.asks(w.destroy("Shop"))
		w.rule("deny", `action == "destroy"`)
		w.refused(w.approve("Shop", hash), events.CodePolicyDenied)
		w.matches("Shop", gatewayAndQueue("b"))
	})
}

func TestARuleThatMeetsAnUnknownValueIsAskedBeforeTheCall(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		// Only the gateway's create tells its id.
		w.rule("deny", fmt.Sprintf(noteHas, "igw-"))
		w.set(hooks{intercept: func(c *sandbox.Call) *sandbox.Response {
			if c.Operation == "CreateQueue" {
				w.violate("the queue that a rule denies was sent to AWS")
			}
			return nil
		}})
		assert.True(w.t, hasCode(w.expect(w.upload("diff/Shop.json", gatewayAndQueue("a").template("Shop")), events.Succeeded).Notes, events.CodePolicyDeferred))
		report := w.expect(w.deploy("Shop", gatewayAndQueue("a")), events.RolledBack)
		assert.Equal(w.t, events.CodePolicyDenied, report.Errors[0].Code)
		assert.Empty(w.t, w.state("Shop").Resources)

		w.set(hooks{})
		w.rule("approve", fmt.Sprintf(noteHas, "igw-"))
		w.expect(w.approve("Shop", w.asks(w.deploy("Shop", gatewayAndQueue("a")))), events.Succeeded)
	})
}

func TestRulesHoldAnImportARevertAndARollback(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		w.converge("Shop", gatewayAndQueue("old"))
		w.rule("deny", fmt.Sprintf(noteHas, "old"))
		w.refused(w.upload("import/Other.json", gatewayAndQueue("old").template("Other")), events.CodePolicyDenied)

		gateway := w.state("Shop").Resources["Gateway"].PhysicalID
		note := func(text string) { w.locked(func() { w.account.things[gateway].tags["note"] = text }) }
		note("mended by hand")
		assert.Equal(w.t, events.CodePolicyDenied, w.expect(w.upload("revert/Shop", nil), events.Failed).Errors[0].Code)
		w.locked(func() { assert.Equal(w.t, "mended by hand", w.noteOn(gatewayType, gateway)) })
		note("old")

		// A deploy's own rollback puts back even what a rule denies.
		failing := gatewayAndQueue("new").with("Fixed", func(n *node) { n.note = poison })
		w.expect(w.deploy("Shop", failing), events.RolledBack)
		w.matches("Shop", gatewayAndQueue("old"))
		w.expect(w.deploy("Shop", failing, "no-rollback=true"), events.Failed)
		w.refused(w.upload("rollback/Shop", nil), events.CodePolicyDenied)
	})
}

func TestARuleThatDeniesOneStackRefusesItsWholeApp(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		w.rule("deny", `stack == "Api"`)
		app, _, _ := appOf("a", fake.Object{})
		assert.Equal(w.t, "Api", w.refused(w.upload("deploy/App.zip", app), events.CodePolicyDenied).Errors[0].Stack)
		assert.Nil(w.t, w.state("Data"))
	})
}

func TestWithNoGateSetARunMakesOneCallForThem(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		var calls []string
		w.set(hooks{intercept: func(c *sandbox.Call) *sandbox.Response {
			if what := name(c); strings.Contains(what, "policies/") || strings.Contains(what, "approvals/") || strings.Contains(what, "alarms") || c.Service == "monitoring" {
				calls = append(calls, what)
			}
			return nil
		}})
		w.converge("Shop", gatewayAndQueue("a"))
		w.rest()
		assert.Equal(w.t, []string{sandbox.Plan + " ListObjectsV2 policies/"}, calls)
	})
}
