package run

import (
	"context"
	"time"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/events"
	"updraft/functions/internal/alarms"
	"updraft/statemachine"
)

// watch judges an apply phase that has nothing left to run by its rollback alarms. It reports true if the run is to
// come back later. The period is worked out from the journal and the lock, so no input of an execution can shorten it.
func (d *driver) watch(ctx context.Context, c *statemachine.Control, run *journal.Run, stack *state.Loaded, cancelled bool) (v alarms.Verdict, later bool, err error) {
	if !run.Watched() {
		return v, false, nil
	}
	watcher := &alarms.Watcher{Own: d.services.Own, Journal: d.services.Journal, Accounts: d.services.Accounts}
	if v.Objections, err = watcher.Fired(ctx, c.Run); err != nil {
		return v, false, err
	}
	if next := run.Next(cancelled, v.Objections); next == nil || next.Kind != plan.CleaningUp {
		return v, false, nil
	}
	if !d.reachesAccount {
		c.Next = statemachine.NextPlan
		return v, true, nil
	}
	period := alarms.Period{Began: stack.Lock.Since}
	period.Applied, period.Ends = run.Monitoring(period.Began)
	if v = watcher.AfterSteps(ctx, &run.Header.Context, period); len(v.Objections) > 0 || v.Wait == 0 {
		return v, false, nil
	}
	planAgain(c, d.services.Own.Now(), v.Wait)
	report := run.Report()
	report.Notes = append(report.Notes, events.Problemf(events.CodeMonitoring,
		"the steps are done. The deploy cleans up at %s, unless an alarm fires or it is cancelled first", period.Ends.UTC().Format(time.RFC3339)))
	return v, true, d.reporter.publisher.Running(ctx, report, c.Leg)
}
