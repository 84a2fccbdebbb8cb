package main

import (
	"context"
	"maps"
	"slices"

	"updraft/engine/plan"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/schema"
)

// expected fills in the placeholders of a recorded value.
func (r *replay) expected(v any) any {
	return value.Transform(v, func(leaf any) any {
		if text, is := leaf.(string); is {
			return r.env.Replace(text)
		}
		return leaf
	})
}

func (r *replay) checkOutputs(report *events.Report) {
	for _, outputs := range []value.Map{r.Outputs, r.OutputsEnv} {
		for _, name := range slices.Sorted(maps.Keys(outputs)) {
			if got, has := report.Outputs[name]; !has || !value.Equal(got, r.expected(outputs[name])) {
				r.fault("the output %s is %q, not %q", name, got, r.expected(outputs[name]))
			}
		}
	}
	for _, name := range r.AbsentOutputs {
		if _, has := report.Outputs[name]; has {
			r.fault("the output %s should be absent", name)
		}
	}
}

func (r *replay) checkStack(ctx context.Context) error {
	if r.Resources == nil && r.Exports == nil && r.Properties == nil {
		return nil
	}
	s, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	if want := slices.Sorted(slices.Values(r.Resources)); r.Resources != nil && !slices.Equal(s.Addresses(), want) {
		r.fault("the resources are %v, not %v", s.Addresses(), want)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Exports)) {
		if got, want := s.Exports()[r.env.Replace(name)], r.expected(r.Exports[name]); !value.Equal(got, want) {
			r.fault("the export %s is %v, not %v", name, got, want)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.Properties)) {
		for name, want := range r.Properties[id] {
			r.checkProperty(s, id, name, r.expected(want))
		}
	}
	return nil
}

// checkProperty looks in state and in the account.
func (r *replay) checkProperty(s *snapshot, id, name string, want any) {
	record := s.Resources[id]
	if record == nil {
		r.fault("%s is not in the stack", id)
		return
	}
	if got := record.Properties[name]; !value.Equal(got, want) && got != events.SecretText && !plan.HasReference(got) {
		r.fault("%s.%s is %v in state, not %v", id, name, got, want)
	}
	// An account gives lists and objects back in its own form, with defaults, so only scalars are compared there.
	text, scalar := value.Text(want)
	if s.live[id] == nil || !scalar || schema.Covers(schema.Lookup(record.Type).WriteOnly, name) {
		return
	}
	if got := s.live[id][name]; !value.Equal(got, want) && (got != nil || text != "") {
		r.fault("%s.%s is %v in the account, not %v", id, name, got, want)
	}
}

// checkActions compares a report with a change set, to which it adds what CloudFormation updated without saying so.
func (r *replay) checkActions(report *events.Report, changes []change, updated []string) {
	allowed := map[string][]events.ResourceAction{}
	for _, id := range updated {
		allowed[id] = []events.ResourceAction{events.ActionUpdate, events.ActionReplace}
	}
	for _, c := range changes {
		switch {
		case c.Action == "Add":
			allowed[c.LogicalID] = []events.ResourceAction{events.ActionCreate}
		case c.Action == "Remove":
			allowed[c.LogicalID] = []events.ResourceAction{events.ActionDelete, events.ActionRetain}
		case updated != nil && !slices.Contains(updated, c.LogicalID):
			// The change set foresaw a change that proved to be none, so a plan may do so too.
			allowed[c.LogicalID] = []events.ResourceAction{events.ActionNone}
			if report.Action == events.Diff {
				allowed[c.LogicalID] = append(allowed[c.LogicalID], events.ActionUpdate, events.ActionReplace)
			}
		case c.Replacement == "True":
			allowed[c.LogicalID] = []events.ResourceAction{events.ActionReplace}
		case c.Replacement == "False":
			allowed[c.LogicalID] = []events.ResourceAction{events.ActionUpdate}
		default:
			allowed[c.LogicalID] = []events.ResourceAction{events.ActionUpdate, events.ActionReplace}
		}
	}
	for _, row := range report.Resources {
		want, listed := allowed[row.LogicalID]
		if delete(allowed, row.LogicalID); !listed {
			want = []events.ResourceAction{events.ActionNone}
		}
		if !slices.Contains(want, row.Action) {
			r.fault("the %s's action for %s is %s, not one of %v", report.Action, row.LogicalID, row.Action, want)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(allowed)) {
		r.fault("the %s leaves out %s", report.Action, id)
	}
}

// checkChanges compares the stack with a change set's values. Where a property reads another resource, the
// change set may not know the value, or may give the old one, so it must hold what the account says of that resource.
func (r *replay) checkChanges(ctx context.Context, changes []change, updated []string) error {
	if changes == nil {
		return nil
	}
	s, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	for _, c := range changes {
		for name, want := range c.After {
			var reads []string
			if record := s.Resources[c.LogicalID]; record != nil {
				reads = plan.ReadsOf(record.Source[name])
			}
			stale := slices.ContainsFunc(reads, func(id string) bool { return slices.Contains(updated, id) })
			if !stale && !value.Some(want, func(leaf any) bool { return leaf == knownAfterApply }) {
				r.checkProperty(s, c.LogicalID, name, r.expected(want))
			}
		}
	}
	for _, id := range s.Addresses() {
		for name, expr := range s.Resources[id].Source {
			if want, err := template.Evaluate(expr, s); err != nil {
				return err
			} else if !value.HasUnknown(want) {
				r.checkProperty(s, id, name, want)
			}
		}
	}
	return nil
}
