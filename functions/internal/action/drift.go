package action

import (
	"context"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/events"
	"updraft/functions/internal/install"
)

// drift compares the account with the stack's records.
type drift struct{ defaults }

// Decide waits for a locked stack, since what it read in the middle of a deploy would be false. It leaves a dead
// holder to sweep, since settling one can change the account.
func (drift) Decide(ctx context.Context, in *Input) (Decision, error) {
	if in.Stack.Lock != nil {
		return Decision{}, nil
	}
	return decide(ctx, in, from(plan.Inspect))
}

// Conclude withdraws what was found if the stack has changed meanwhile, since a deploy may have been the cause.
func (drift) Conclude(_ context.Context, _ *install.Installation, run *journal.Run, stack *state.Loaded, report *events.Report) error {
	if stack.Serial == run.Header.Serial {
		return nil
	}
	const reason = "another run changed the stack while it was being read. Look for drift again"
	if report.HasChanges() {
		report.Warnings = append(report.Warnings, events.Problemf(events.CodeDriftOverlapped, reason))
	}
	for i, row := range report.Resources {
		if row.Drifted() {
			report.Resources[i].Drift, report.Resources[i].Differences, report.Resources[i].Reason = events.DriftUnknown, nil, reason
		}
	}
	return nil
}
