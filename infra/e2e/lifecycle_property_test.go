package e2e

import (
	"flag"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"updraft/engine/state"
	"updraft/engine/value"
	"updraft/events"
	"updraft/infra/sandbox"
)

// TestLifecycleProperties takes a stack through random templates, failures, rollbacks and destroys. -rapid.seed and
// -rapid.checks try other and more histories. It is not parallel, since rapid's settings are global.
func TestLifecycleProperties(t *testing.T) {
	for name, text := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(text))
			t.Cleanup(func() { require.NoError(t, f.Value.Set(f.DefValue)) })
		}
	}
	rapid.Check(t, func(rt *rapid.T) {
		h := &stackHistory{watchedStack: watchStack(newStack(t)), rt: rt}
		defer func() { require.NoError(t, h.Close()) }()
		h.Use(h.sabotage)
		var wanted sketch
		for range rapid.IntRange(3, 7).Draw(rt, "runs") {
			switch run := rapid.SampledFrom([]string{"deploy", "deploy", "no-rollback", "no-rollback", "rollback", "destroy"}).Draw(rt, "run"); {
			case run == "rollback" && h.contents().Undo != nil:
				h.drawFaults()
				h.rollBack()
			case run == "destroy" && h.contents().Exists:
				h.drawFaults()
				h.tearDown()
			default:
				wanted = wanted.edited(rt)
				h.drawFaults()
				h.deploySketch(wanted, run == "no-rollback")
			}
		}
		// Whatever came before, with the faults gone there is a way forward, and then a way out.
		h.setFaults(nil)
		h.deploySketch(wanted, false)
		if h.contents().Exists {
			h.tearDown()
		}
	})
}

// stackHistory is one stack's life, checked after each run.
type stackHistory struct {
	*watchedStack
	rt *rapid.T
	// completed is the template of the last deploy that completed, and partial is set if one has been left half done since.
	completed sketch
	partial   bool

	faultsMu sync.Mutex
	// faults are the places, among a run's changes, of those that fail.
	faults        []int
	made, refused int
}

func (h *stackHistory) drawFaults() {
	h.setFaults(rapid.SliceOfN(rapid.IntRange(0, 5), 0, 2).Draw(h.rt, "faults"))
}

func (h *stackHistory) setFaults(faults []int) {
	h.faultsMu.Lock()
	defer h.faultsMu.Unlock()
	h.faults, h.made, h.refused = faults, 0, 0
	h.taken()
}

func (h *stackHistory) sabotage(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
	if !slices.Contains([]string{"CreateResource", "UpdateResource", "DeleteResource"}, c.Operation) {
		return next(c)
	}
	h.faultsMu.Lock()
	fails := slices.Contains(h.faults, h.made)
	if h.made++; fails {
		h.refused++
	}
	h.faultsMu.Unlock()
	if fails {
		return c.Fail(http.StatusBadRequest, "InvalidRequestException", "refused by the test")
	}
	return next(c)
}

func (h *stackHistory) sabotaged() bool {
	h.faultsMu.Lock()
	defer h.faultsMu.Unlock()
	return h.refused > 0
}

func (h *stackHistory) contents() state.Contents {
	if current := h.state(); current != nil {
		return current.Contents
	}
	return state.Contents{}
}

func (h *stackHistory) deploySketch(wanted sketch, noRollback bool) {
	options := []string{"force-stateful-recreation=true", "allow-delete=A,B,C,D,E"}
	before, planned := h.contents(), h.diff(wanted.template(), options...)
	require.Empty(h.rt, h.taken(), "a diff changes nothing")
	if noRollback {
		options = append(options, "no-rollback=true")
	}
	report := h.deploy(wanted.template(), options...)
	h.rt.Logf("%s%s", wanted.template(), report.Text())
	require.Equal(h.rt, events.Succeeded, planned.Status, planned.Text())
	h.checkAccountEqualsState()

	for _, row := range report.Resources {
		if foreseen := planned.row(row.LogicalID); !foreseen.Conditional {
			require.Equal(h.rt, foreseen.Action, row.Action, "%s, in the plan:\n%s", row.LogicalID, planned.Text())
		}
	}
	require.Len(h.rt, report.Resources, len(planned.Resources))
	if report.Status != events.Succeeded && !h.sabotaged() {
		// The one failure that is the template's own: it asks for the name of something that the stack retained.
		require.Equal(h.rt, "NAME_TAKEN", report.Errors[0].Code)
		require.Contains(h.rt, report.Errors[0].Message, "This stack retained")
	}
	switch report.Status {
	case events.Succeeded:
		h.completed, h.partial = wanted, false
		h.checkAccountHolds(wanted, report.Outputs)
	case events.RolledBack:
		require.Equal(h.rt, before.Addresses(), h.contents().Addresses())
		if !h.partial {
			h.checkAccountHolds(h.completed, report.Outputs)
		}
	default:
		require.Equal(h.rt, events.Failed, report.Status)
		h.partial = true
	}
}

func (h *stackHistory) rollBack() {
	report := h.run(events.Rollback, "")
	h.rt.Log(report.Text())
	h.checkAccountEqualsState()
	if report.Status == events.Succeeded {
		h.checkAccountHolds(h.completed, report.Outputs)
		h.partial = false
	} else {
		require.True(h.rt, h.sabotaged(), "a rollback fails only if a call does")
	}
}

func (h *stackHistory) tearDown() {
	report := h.destroy()
	h.rt.Log(report.Text())
	h.checkAccountEqualsState()
	h.completed, h.partial = nil, report.Status != events.Succeeded
	require.Equal(h.rt, h.sabotaged(), h.partial, "a destroy fails just if a call does")
	if left := h.contents(); !h.partial {
		require.Empty(h.rt, left.Resources)
		require.Empty(h.rt, left.Retiring)
	}
}

// checkAccountEqualsState checks that nothing is lost or imagined, and that a record not marked dirty is exact.
func (h *stackHistory) checkAccountEqualsState() {
	contents := h.contents()
	records := contents.Retiring
	for address, record := range contents.Resources {
		records = append(records, state.Retiring{Address: address, Record: record})
	}
	known := map[string][]string{}
	for _, each := range records {
		record := each.Record
		known[record.Type] = append(known[record.Type], record.PhysicalID)
		written := h.CloudControl().Written(record.Type, record.PhysicalID)
		for name, v := range record.Properties {
			require.True(h.rt, record.Dirty || value.Equal(v, written[name]), "%s.%s is %v in state and %v in the account", each.Address, name, v, written[name])
		}
	}
	for _, left := range contents.Retained {
		known[left.Type] = append(known[left.Type], left.PhysicalID)
	}
	for _, typeName := range sketchTypes() {
		require.ElementsMatch(h.rt, known[typeName], h.listed(typeName), typeName)
	}
}

// checkAccountHolds checks the account against a template, with no help from the engine but the outputs.
func (h *stackHistory) checkAccountHolds(wanted sketch, ids map[string]string) {
	for _, r := range wanted {
		text := r.text
		if r.reads != "" {
			text = ids[r.reads]
		}
		written := h.CloudControl().Written(r.typeName, ids[r.id])
		require.Equal(h.rt, []any{text}, value.At(map[string]any(written), r.valuePath()), r.id)
		if named := r.typeName == iotThing || r.typeName == contactList; named && r.name != "" {
			require.Equal(h.rt, r.name, ids[r.id])
		}
	}
}
