package step_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/step"
	"updraft/engine/value"
	"updraft/events"
	"updraft/providers"
)

func TestWhatAStepCallsAndRecords(t *testing.T) {
	unchanged, retain := apply(topic()), remove()
	unchanged.Resource.Properties, retain.Kind = topic().Properties, plan.Retain
	spent := providers.Error{Class: providers.Transient, Spent: true}
	takeover := apply(nil)
	takeover.Held = []string{"held"}
	for _, c := range []struct {
		reason        string
		step          plan.Step
		script        script
		calls, result string
	}{
		{"a create", apply(nil), nil, "prepare create", "done new"},
		{"an update", apply(topic()), nil, "prepare update", "done old"},
		{"a delete", remove(), nil, "prepare delete", "done gone"},
		{"no change makes no call", unchanged, nil, "", "done old"},
		{"nor does a retain", retain, nil, "", "done gone"},
		{"a taken name is refused before any intent", apply(nil), script{"prepare": {fails(providers.AlreadyExists)}}, "prepare", "failed " + events.CodeNameTaken},
		{"an id that comes with already-exists is a stranger's", apply(nil), script{"create": {made("theirs").failing(providers.Error{Class: providers.AlreadyExists})}},
			"prepare create", "failed " + events.CodeNameTaken},
		{"an id that comes with another error is ours", apply(nil), script{"create": {made("half").failing(providers.Error{Class: providers.Terminal})}},
			"prepare create", "failed half dirty " + events.CodeProviderFailed},
		{"a half-made resource goes before a new token makes another", apply(nil), script{"create": {made("half").failing(spent), made("new")}},
			"prepare create prepare delete prepare create", "done new"},
		{"unless the stack holds it under another name", takeover, script{"create": {made("held").failing(spent), made("new")}},
			"prepare create", "failed held dirty " + events.CodeRetriesExhausted},
		{"a create without an id may have left something", apply(nil), script{"create": {{}}},
			"prepare create", "failed " + events.CodePossibleOrphan + " " + events.CodeProviderFailed},
		{"a refusal of a repeat says nothing of the first call", apply(nil), script{"create": {fails(providers.Unclear), fails(providers.Terminal)}, "settle": {made("new").settled(providers.Completed)}},
			"prepare create create settle", "done new"},
		{"a failed update may have changed anything", apply(topic()), script{"update": {fails(providers.Terminal)}}, "prepare update", "failed old dirty " + events.CodeProviderFailed},
		{"an update of what has vanished makes it again", apply(topic()), script{"update": {fails(providers.NotFound)}, "read": {fails(providers.NotFound)}},
			"prepare update read prepare create", "done gone new " + events.CodeResourceRecreated},
		{"an update that misses something else is repeated", apply(topic()), script{"update": {fails(providers.NotFound), {}}}, "prepare update read update", "done old"},
		{"a delete that made no call stays in state", remove(), script{"delete": {{Result: providers.Result{Skipped: "no call"}}}}, "prepare delete", "skipped old " + events.CodeDeleteSkipped},
	} {
		run(t, c.reason, func(t *testing.T) {
			h := stage(t, plan.Applying, c.step, c.script)
			assert.Equal(t, c.result, strings.Join(summary(h.finish()), " "))
			assert.Equal(t, c.result, strings.Join(summary(h.once().Entry), " "), "a repeat finds the result")
			assert.Equal(t, c.calls, strings.Join(h.methods(), " "))
		})
	}
}

func TestARepeatedCallKeepsItsTokenUnlessThatIsSpent(t *testing.T) {
	for _, c := range []struct {
		reason             string
		first              reply
		sameToken, resumed bool
		memo               string
	}{
		{"a pending create goes on from its memo", reply{}.pending(`"polling"`), true, true, `"polling"`},
		{"a lost reply may have taken effect", fails(providers.Unclear), true, true, `"prepared"`},
		{"a throttle had none", fails(providers.Throttled), true, false, `"prepared"`},
		{"a spent token would only fail again", reply{}.failing(providers.Error{Class: providers.Throttled, Spent: true}), false, false, `"prepared"`},
	} {
		run(t, c.reason, func(t *testing.T) {
			h := stage(t, plan.Applying, apply(nil), script{"create": {c.first, made("new")}})
			h.job.Patience = time.Minute
			result, creates := h.finish(), h.callsOf("create")
			require.Len(t, creates, 2)
			assert.False(t, creates[0].Resumed)
			assert.Equal(t, c.resumed, creates[1].Resumed)
			assert.Equal(t, c.sameToken, creates[0].Token == creates[1].Token)
			assert.Equal(t, c.memo, string(creates[1].Memo))
			for _, create := range creates {
				assert.Equal(t, result.Record.Instance, create.Owner, "every attempt sets the same owner tag")
			}
		})
	}
}

func TestTheCallThatLosesTheIntentChangesNothing(t *testing.T) {
	run(t, "two calls at one step", func(t *testing.T) {
		h := stage(t, plan.Applying, apply(nil), script{"create": {reply{}.pending(`"prepared"`)}})
		h.before = func(string) { h.before = nil; h.once() }
		assert.Equal(t, quiet, h.once().Wait)
		assert.Equal(t, []string{"prepare", "prepare", "create"}, h.methods())
	})
}

func TestStops(t *testing.T) {
	pending, throttled := reply{}.pending(`"polling"`), fails(providers.Throttled)
	for _, c := range []struct {
		reason string
		phase  plan.PhaseKind
		stop   journal.Stop
		// first, if set, answers a call that is made before the stop.
		first         *reply
		calls, status string
	}{
		{"a halt starts nothing", plan.Applying, journal.Halt, nil, "", ""},
		{"nor does a cancel", plan.Applying, journal.Cancel, nil, "", ""},
		{"which holds for a destroy too", plan.Destroying, journal.Cancel, nil, "", ""},
		{"a destroy goes on past a failure", plan.Destroying, journal.Halt, nil, "prepare delete", "done"},
		{"so does a rollback", plan.RollingBack, journal.Halt, nil, "prepare delete", "done"},
		{"a rollback cannot be cancelled", plan.RollingBack, journal.Cancel, nil, "prepare delete", "done"},
		{"nor can a cleanup", plan.CleaningUp, journal.Cancel, nil, "prepare delete", "done"},
		{"a fence stops any phase", plan.RollingBack, journal.Fence, nil, "", ""},
		{"and leaves an open step to the next holder", plan.Applying, journal.Fence, &pending, "prepare delete", ""},
		{"a halt lets an operation finish", plan.Applying, journal.Halt, &pending, "prepare delete delete", "done"},
		{"but ends retries", plan.Applying, journal.Halt, &throttled, "prepare delete settle", "skipped"},
		{"a cancel settles what is open", plan.Applying, journal.Cancel, &pending, "prepare delete settle", "skipped"},
	} {
		run(t, c.reason, func(t *testing.T) {
			h := stage(t, c.phase, remove(), nil)
			if c.first != nil {
				h.script = script{"delete": {*c.first, {}}}
				time.Sleep(h.once().Wait)
			}
			h.signal(c.stop)
			var status string
			if entry := h.once().Entry; entry.Finished() {
				status = string(entry.Row.Status)
			}
			assert.Equal(t, c.status, status)
			assert.Equal(t, c.calls, strings.Join(h.methods(), " "))
		})
	}
}

func TestAFailureHaltsOnlyAnApply(t *testing.T) {
	for phase, halts := range map[plan.PhaseKind]bool{plan.Applying: true, plan.RollingBack: false, plan.Destroying: false} {
		run(t, string(phase), func(t *testing.T) {
			h := stage(t, phase, remove(), script{"delete": {fails(providers.Terminal)}})
			h.finish()
			assert.Equal(t, halts, h.once().Stopped)
		})
	}
}

func TestSettlingADeadRunsIntent(t *testing.T) {
	const interrupted, orphan = " " + events.CodeInterrupted, " " + events.CodePossibleOrphan
	completed := made("new").settled(providers.Completed)
	for _, c := range []struct {
		reason  string
		step    plan.Step
		settles []reply
		result  string
	}{
		{"a create that took effect is done", apply(nil), []reply{completed}, "done new"},
		{"one that AWS still runs is followed to its end", apply(nil), []reply{reply{}.pending(`"x"`), fails(providers.Throttled), completed}, "done new"},
		{"a partial one is recorded", apply(nil), []reply{made("half").settled(providers.Partial)}, "failed half dirty" + interrupted},
		{"one with no effect leaves nothing", apply(nil), []reply{{outcome: providers.NoEffect}}, "failed" + interrupted},
		{"doubt is reported, and nothing is adopted", apply(nil), []reply{made("whose").settled(providers.Unsure)}, "failed" + interrupted + orphan},
		{"so is a lookup that keeps failing", apply(nil), []reply{fails(providers.Unclear)}, "failed" + interrupted + orphan},
		{"an update in doubt stays dirty", apply(topic()), []reply{{outcome: providers.Unsure}}, "failed old dirty" + interrupted},
		{"a delete that took effect is done", remove(), []reply{{outcome: providers.Completed}}, "done gone"},
		{"one that did not keeps its record", remove(), []reply{{outcome: providers.NoEffect}}, "failed old dirty" + interrupted},
	} {
		run(t, c.reason, func(t *testing.T) {
			lost := []reply{fails(providers.Unclear)}
			h := stage(t, plan.Applying, c.step, script{"create": lost, "update": lost, "delete": lost, "settle": c.settles})
			h.once()
			h.signal(journal.Fence)
			h.calls, h.job.Settle = nil, true
			assert.Equal(t, c.result, strings.Join(summary(h.finish()), " "))
			assert.Equal(t, h.calls, h.callsOf("settle"), "settling starts nothing")
		})
	}
}

func TestAbandonNamesWhatAnOpenCreateMayHaveLeft(t *testing.T) {
	run(t, "after a lost reply", func(t *testing.T) {
		last := stage(t, plan.Applying, apply(nil), script{"create": {fails(providers.Unclear)}}).once().Entry
		entry := step.Abandon("Topic", topicType, last, time.Now())
		assert.True(t, entry.Finished())
		require.Equal(t, []string{"failed", events.CodeNoProgress, events.CodePossibleOrphan}, summary(entry))
		assert.Contains(t, entry.Warnings[0].Message, "the-name")
		assert.Contains(t, entry.Warnings[0].Message, providers.OwnerTag+"="+last.Work.Draft.Instance)
	})
}

func TestASecretReachesTheProviderAndNothingElse(t *testing.T) {
	for reason, secret := range map[string]any{"a NoEcho value": value.Secret{Value: "hunter2"}, "a dynamic reference": "{{resolve:secretsmanager:db}}"} {
		run(t, reason, func(t *testing.T) {
			s, echo := apply(nil), made("id-hunter2")
			s.Resource.Properties["DisplayName"], echo.Attributes = secret, providers.Properties{"Url": "db://hunter2"}
			refusal := reply{err: &providers.Error{Class: providers.Terminal, Err: errors.New("hunter2 is too weak")}}
			h := stage(t, plan.Applying, s, script{"create": {echo.pending(`"hunter2"`), refusal}})
			assert.Equal(t, "id-hunter2", h.finish().Record.ID())
			last := h.callsOf("create")[1]
			assert.Equal(t, "hunter2", last.Desired["DisplayName"])
			assert.Equal(t, json.RawMessage(`"hunter2"`), last.Memo)

			keys, err := h.bucket.List(t.Context(), "runs/")
			require.NoError(t, err)
			require.NotEmpty(t, keys)
			for _, key := range keys {
				object, err := h.bucket.Get(t.Context(), "runs/"+key)
				require.NoError(t, err)
				assert.NotContains(t, string(object.Body), "hunter2", key)
			}
		})
	}
}

func TestReadingForDrift(t *testing.T) {
	changed := reply{seen: providers.Observation{
		Properties: providers.Properties{"DisplayName": "other"}, Differences: []providers.Difference{{Path: "DisplayName", Expected: "before", Actual: "other"}},
	}}
	for _, c := range []struct {
		reason   string
		recorded any
		ignore   []string
		reads    []reply
		drift    events.DriftStatus
		shown    any
	}{
		{"a difference is drift", "before", nil, []reply{changed}, events.Modified, "other"},
		{"unless it is ignored", "before", []string{"DisplayName"}, []reply{changed}, events.InSync, nil},
		{"or a secret that may have been rotated", "{{resolve:secretsmanager:db}}", nil, []reply{changed}, events.InSync, nil},
		{"what took a secret's place is secret", value.Secret{Value: "before"}, nil, []reply{changed}, events.Modified, events.SecretText},
		{"a throttled read is repeated", "before", nil, []reply{fails(providers.Throttled), {}}, events.InSync, nil},
		{"not found is deleted", "before", nil, []reply{fails(providers.NotFound)}, events.Deleted, nil},
		{"denied is neither deleted nor in sync", "before", nil, []reply{fails(providers.Denied)}, events.DriftUnknown, nil},
	} {
		run(t, c.reason, func(t *testing.T) {
			s := remove()
			s.Kind, s.Prior.Properties["DisplayName"], s.Prior.IgnoreDrift = plan.Read, c.recorded, c.ignore
			row := stage(t, plan.Reading, s, script{"read": c.reads}).finish().Row
			assert.Equal(t, c.drift, row.Drift)
			if c.shown == nil {
				assert.Empty(t, row.Differences)
			} else if assert.Len(t, row.Differences, 1) {
				assert.Equal(t, c.shown, row.Differences[0].Actual)
			}
		})
	}
}
