package journal

import (
	"time"

	"updraft/engine/plan"
	"updraft/events"
)

// Watched reports whether the run is in an apply phase that stands only once its alarms have been watched. The next
// phase records that they were, so it follows even if it has no steps.
func (r *Run) Watched() bool {
	gates := r.Header.Goal.Gates
	return r.Last().Phase.Kind == plan.Applying && (len(gates.RollbackAlarms) > 0 || gates.MonitorFor() > 0)
}

// Monitoring returns when the last step ended, and when the monitoring period does. A deploy that changes nothing has none.
func (r *Run) Monitoring(began time.Time) (applied, ends time.Time) {
	applied, changes := began, len(r.Header.Leaving) > 0
	for _, entry := range r.Last().Entries {
		if entry.Row.FinishedAt.After(applied) {
			applied = entry.Row.FinishedAt
		}
		changes = changes || entry.Row.Action != events.ActionNone
	}
	if !changes {
		return applied, applied
	}
	return applied, applied.Add(r.Header.Goal.Gates.MonitorFor())
}
