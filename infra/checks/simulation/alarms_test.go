package simulation

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

const alarmARN = "arn:aws:cloudwatch:us-east-1:" + accountID + ":alarm:errors"

// alarmAt makes CloudWatch know one composite alarm, errors, which fires between two times from now.
func (w *world) alarmAt(from, to time.Duration) {
	fires, clears := time.Now().Add(from), time.Now().Add(to)
	w.set(hooks{intercept: func(c *sandbox.Call) *sandbox.Response {
		if c.Service != "monitoring" {
			return nil
		}
		return c.InJSON(func(*sandbox.Call) *sandbox.Response {
			alarm, history := object{"AlarmName": "errors", "AlarmArn": alarmARN, "StateValue": "OK", "StateUpdatedTimestamp": 1}, []object{}
			if now := time.Now(); now.After(clears) {
				alarm["StateUpdatedTimestamp"] = clears.Unix()
				history = []object{{"HistoryData": `{"newState":{"stateValue":"OK"}}`}, {"HistoryData": `{"newState":{"stateValue":"ALARM"}}`}}
			} else if !now.Before(fires) {
				alarm["StateValue"], alarm["StateUpdatedTimestamp"] = "ALARM", fires.Unix()
			}
			if c.Operation == "DescribeAlarmHistory" {
				return reply(object{"AlarmHistoryItems": history})
			}
			return reply(object{"CompositeAlarms": []object{alarm}})
		})
	}})
}

// watchedChange deploys a stack, and gives a template that replaces one of its resources.
func (w *world) watchedChange() (before, after graph) {
	before = gatewayAndQueue("a")
	w.converge("Shop", before)
	return before, before.with("Fixed", func(n *node) { n.generation++ })
}

const never = 100 * time.Hour

func TestAlarmsDecideWhetherADeployStands(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		reason, alarm string
		from, to      time.Duration
		options       []string
		code          string
	}{
		{"it stays quiet", "errors", never, never, nil, ""},
		{"it fires once the period is over", alarmARN, 6 * time.Minute, never, nil, ""},
		{"it fires near the end", alarmARN, 299 * time.Second, never, nil, events.CodeAlarmFired},
		{"it fires between two looks", "errors", 70 * time.Second, 71 * time.Second, nil, events.CodeAlarmFired},
		{"no-rollback does not lift it", "errors", time.Minute, never, []string{"no-rollback=true"}, events.CodeAlarmFired},
		{"it is missing", "typo", never, never, nil, events.CodeAlarmMissing},
		{"it is in another region", "arn:aws:cloudwatch:eu-west-1:" + accountID + ":alarm:errors", never, never, nil, events.CodeAlarmMissing},
	} {
		t.Run(c.reason, func(t *testing.T) {
			simulate(t, setup{seed: 1}, func(w *world) {
				before, after := w.watchedChange()
				old := w.state("Shop").Resources["Fixed"].PhysicalID
				w.alarmAt(c.from, c.to)
				key := w.deployWith("Shop", after, object{"rollback-alarms": []string{c.alarm}, "monitor": "5m"}, c.options...)
				if c.code != "" {
					assert.Equal(w.t, c.code, w.expect(key, events.RolledBack).Errors[0].Code)
					assert.Equal(w.t, old, w.state("Shop").Resources["Fixed"].PhysicalID)
					w.matches("Shop", before)
					return
				}
				time.Sleep(299 * time.Second)
				w.locked(func() { assert.NotNil(w.t, w.account.things[old], "nothing is cleaned up before the period ends") })
				assert.True(w.t, hasCode(w.report("reports/Shop/deploy.json").Notes, events.CodeMonitoring))
				w.expect(key, events.Succeeded)
				w.matches("Shop", after)
			})
		})
	}
}

func TestAnAlarmHaltsTheStepsAndIsStored(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1, slow: 30 * time.Second}, func(w *world) {
		var chain graph
		for i := range 5 {
			chain.nodes = append(chain.nodes, node{name: fmt.Sprint("R", i), kind: cloudControl, note: "a"})
			if i > 0 {
				chain.nodes[i].needs = []string{fmt.Sprint("R", i-1)}
			}
		}
		w.alarmAt(never, never)
		w.expect(w.deployWith("Shop", graph{nodes: chain.nodes[:1]}, object{"rollback-alarms": []string{"errors"}}), events.Succeeded)
		w.alarmAt(40*time.Second, never)
		report := w.expect(w.deploy("Shop", chain), events.RolledBack)
		assert.Equal(w.t, events.CodeAlarmFired, report.Errors[0].Code)
		assert.Equal(w.t, events.ResourceNotStarted, report.Resources[4].Status)
		w.expect(w.deployWith("Shop", chain, object{"rollback-alarms": []string{}}), events.Succeeded)
		assert.Zero(w.t, w.state("Shop").Gates)
	})
}

func TestADeployThatIsNotWatchedToTheEndDoesNotStand(t *testing.T) {
	t.Parallel()
	for status, interfere := range map[events.Status]func(*world){
		events.Cancelled: func(w *world) { w.upload("cancel/Shop", nil) },
		events.Failed:    (*world).stopAll,
		events.RolledBack: func(w *world) {
			w.set(hooks{intercept: func(c *sandbox.Call) *sandbox.Response {
				if c.Service == "monitoring" {
					return c.Fail(http.StatusForbidden, "AccessDenied", "not authorized")
				}
				return nil
			}})
		},
	} {
		simulate(t, setup{seed: 1}, func(w *world) {
			before, after := w.watchedChange()
			w.alarmAt(never, never)
			key := w.deployWith("Shop", after, object{"rollback-alarms": []string{"errors"}, "monitor": "5m"})
			time.Sleep(time.Minute)
			interfere(w)
			w.expect(key, status)
			if w.rest(); status == events.Failed {
				w.expect(w.upload("rollback/Shop", nil, "force-stateful-recreation=true"), events.Succeeded)
			}
			w.matches("Shop", before)
		})
	}
}

func TestTheLongestMonitoringPeriodFitsTheWorkflow(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		report := w.expect(w.deployWith("Shop", gatewayAndQueue("a"), object{"monitor": "3h"}), events.Succeeded)
		require.InDelta(w.t, 3*60, report.FinishedAt.Sub(report.StartedAt).Minutes(), 1)
		report = w.expect(w.deploy("Shop", gatewayAndQueue("a")), events.Succeeded)
		assert.Less(w.t, report.FinishedAt.Sub(report.StartedAt), time.Minute, "a deploy that changes nothing is not monitored")
	})
}
