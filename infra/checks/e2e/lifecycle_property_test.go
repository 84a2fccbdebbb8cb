package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"net/http"
	"slices"
	"strings"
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
// -rapid.checks try other and more histories.
func TestLifecycleProperties(t *testing.T) {
	for name, text := range map[string]string{"rapid.seed": "1", "rapid.checks": "16", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(text))
			t.Cleanup(func() { require.NoError(t, f.Value.Set(f.DefValue)) })
		}
	}
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		h := &stackHistory{watchedStack: watchStack(newStack(t)), rt: rt, doomed: map[string]bool{}}
		defer func() { require.NoError(t, h.Close()) }()
		h.Use(h.sabotage)
		var wanted sketch
		if rapid.IntRange(0, 3).Draw(rt, "start") < 3 {
			wanted = wanted.edited(rt)
			h.deploySketch(wanted, false)
		}
		for range rapid.IntRange(3, 6).Draw(rt, "runs") {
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
	// faults are the places, among a run's changes, of those that fail: at once or, if true, after taking effect.
	faults        map[int]bool
	made, refused int
	// doomed are the tokens of the requests that take effect and are then said to have failed.
	doomed map[string]bool
}

func (h *stackHistory) drawFaults() {
	h.setFaults(rapid.MapOfN(rapid.SampledFrom([]int{1, 2, 3, 0, 4, 5}), rapid.Bool(), 1, 2).Draw(h.rt, "faults"))
}

func (h *stackHistory) setFaults(faults map[int]bool) {
	h.faultsMu.Lock()
	defer h.faultsMu.Unlock()
	h.faults, h.made, h.refused = faults, 0, 0
	h.taken()
}

func (h *stackHistory) sabotage(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
	change := slices.Contains([]string{"CreateResource", "UpdateResource", "DeleteResource"}, c.Operation)
	if !change && c.Operation != "GetResourceRequestStatus" {
		return next(c)
	}
	h.faultsMu.Lock()
	defer h.faultsMu.Unlock()
	late, fails := false, false
	if change {
		late, fails = h.faults[h.made]
		h.made++
	}
	if fails {
		if h.refused++; !late {
			return c.Fail(http.StatusBadRequest, "InvalidRequestException", "refused by the test")
		}
	}
	response := next(c)
	var reply struct{ ProgressEvent struct{ RequestToken string } }
	if response.OK() && json.Unmarshal(response.Body, &reply) == nil && (late || h.doomed[reply.ProgressEvent.RequestToken]) {
		h.doomed[reply.ProgressEvent.RequestToken] = true
		response.Body = bytes.Replace(response.Body, []byte(`"SUCCESS"`), []byte(`"FAILED", "ErrorCode": "InvalidRequest", "StatusMessage": "failed by the test"`), 1)
	}
	return response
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
	options := []string{"force-stateful-recreation=true"}
	before := h.contents()
	if leaving := slices.DeleteFunc(before.Addresses(), wanted.has); len(leaving) > 0 {
		options = append(options, "allow-delete="+strings.Join(leaving, ","))
	}
	planned := h.diff(wanted.template(), options...)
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
		// With no fault, a deploy stops only for the name of something that the stack retained, or, once, for data that is gone.
		if cause := report.Errors[0]; cause.Code == "RESOURCE_MISSING" {
			require.True(h.rt, h.contents().Resources[cause.LogicalID].Missing, "the next deploy must know")
		} else {
			require.Contains(h.rt, cause.Message, "This stack retained")
		}
	}
	switch report.Status {
	case events.Succeeded:
		h.completed, h.partial = wanted, false
		h.checkAccountHolds(wanted, report.Outputs)
	case events.RolledBack:
		after := h.contents()
		require.Subset(h.rt, before.Addresses(), after.Addresses())
		for address, record := range before.Resources {
			require.True(h.rt, after.Resources[address] != nil || record.Missing || record.Unfinished, "the rollback lost %s", address)
		}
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
	require.True(h.rt, !h.partial || h.sabotaged(), "a destroy fails only if a call does")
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
		written := h.CloudControl().Written(record.Type, record.PhysicalID)
		if written == nil && (record.Dirty || record.Missing) {
			continue // a delete that failed may have taken effect
		}
		known[record.Type] = append(known[record.Type], record.PhysicalID)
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
		require.Equal(h.rt, []any{text}, value.At(written, r.valuePath()), r.id)
		if named := r.typeName == iotThing || r.typeName == contactList; named && r.name != "" {
			require.Equal(h.rt, r.name, ids[r.id])
		}
	}
}
