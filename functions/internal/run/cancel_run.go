package run

import (
	"context"
	"time"

	"updraft/engine/journal"
	"updraft/engine/state"
	"updraft/events"
	"updraft/functions/internal/install"
	"updraft/statemachine"
)

// toldToStop returns a cancellation that covers a run which its app, or a cancel that names it, has told to stop.
// For any other it returns nil.
func (c *call) toldToStop(ctx context.Context, run string) (*cancellation, error) {
	if stops, err := c.journal.Stops(ctx, run); err != nil || !stops.Has(journal.Cancel) {
		return nil, err
	}
	return &cancellation{Uploaded: c.Now().Add(time.Hour)}, nil
}

// cancelRun cancels one run, and no other that holds the stack or waits for it. The run may not have begun yet, so
// it is told to stop even if there is no sign of it.
func (c *call) cancelRun(ctx context.Context, o *opening, id string) error {
	if !events.IsRunOf(c.Stack, id) {
		return c.conclude(ctx, o, events.Refused, problem(events.CodeInvalidOption, "%s is not the id of a run of %s. Give the run of its report", id, c.Stack))
	}
	var run *journal.Run
	var marker *state.Object
	var target *app
	err := together(
		func() (err error) { run, err = c.journal.Run(ctx, id, 1); return err },
		func() (err error) { target, err = c.readApp(ctx, id); return err },
		func() (err error) {
			marker, err = c.State.Head(ctx, install.MarkerKey(statemachine.Start{Stack: c.Stack, Run: id}))
			return err
		})
	if err != nil {
		return err
	}
	report := c.report(events.Succeeded)
	switch {
	case marker == nil:
		report.Notes = []events.Problem{problem(events.CodeNothingToCancel, "%s is not running. If it has yet to begin, it is cancelled", id)}
	case run != nil && !journal.Cancellable(run.Last().Phase.Kind):
		report.Warnings = []events.Problem{pastCancelling(id, run)}
		return c.concludeWith(ctx, o, report)
	default:
		report.Notes = []events.Problem{cancelling(id)}
	}
	if err = c.journal.Signal(ctx, id, journal.Cancel); err == nil && target != nil && marker != nil {
		_, err = c.steer(ctx, target, nil)
	}
	if err != nil {
		return err
	}
	return c.concludeWith(ctx, o, report)
}

func cancelling(id string) events.Problem {
	return problem(events.CodeCancelling, "%s was told to stop. Its own report says how it ended", id)
}

func pastCancelling(id string, run *journal.Run) events.Problem {
	return problem(events.CodeCancelIgnored, "%s is in its %s phase, which cannot be cancelled, and goes on", id, run.Last().Phase.Kind)
}
