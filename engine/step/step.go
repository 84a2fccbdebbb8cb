// Package step takes one resource as far as one call of the resource function can: it resolves the properties,
// runs the routing predicate, calls the provider and journals what happened. Nothing is kept between calls but
// the journal.
package step

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/template"
	"updraft/events"
	"updraft/providers"
)

// Account is a step's way to the account.
type Account interface {
	// SignIn fetches credentials ahead of the first call, which reports any failure to get them.
	SignIn(ctx context.Context)
	Provider(typeName string, route events.Route) providers.Provider
	// Parameter reads a plain SSM parameter.
	Parameter(ctx context.Context, name string) (text string, found bool, err error)
	// Secret reads what an ssm-secure or a secretsmanager reference names.
	Secret(ctx context.Context, ref template.Reference) (string, error)
	// ForeignHolder names the CloudFormation stack that holds a resource, if any, and says whether it would delete it.
	ForeignHolder(ctx context.Context, typeName string, resource *providers.Identity) (stack string, exposed bool, err error)
}

// Runner runs steps.
type Runner struct {
	Journal *journal.Store
	Account func(*plan.Context) Account
	Now     func() time.Time
	// Quiet is how long a call whose outcome is unknown may still take effect.
	Quiet time.Duration
}

// Job is one call for one step.
type Job struct {
	journal.Ref
	Plan string
	Step int
	// Settle closes an open intent, and starts nothing.
	Settle bool
	// Patience is how long the call may go on polling or retrying before it asks for a wait.
	Patience time.Duration
}

// Outcome is where a call left its step.
type Outcome struct {
	Part *journal.Part
	Step *plan.Step
	// Entry is nil if the step has not begun.
	Entry *journal.Entry
	// Wait, if it is not 0, asks for another call after so long.
	Wait time.Duration
	// Stopped is set when the phase starts nothing new.
	Stopped bool
}

// errOvertaken is returned when another call has journaled the step in the meantime.
var errOvertaken = errors.New("another call is handling the step")

// Run makes one call's progress. An error means that the journal could not be read or written.
func (r *Runner) Run(ctx context.Context, job Job) (Outcome, error) {
	x := &execution{Runner: r, job: job, began: r.Now()}
	if err := x.load(ctx); err != nil {
		return Outcome{}, err
	}
	wait, err := x.drive(ctx)
	if errors.Is(err, errOvertaken) {
		wait, err = r.Quiet, nil
	}
	return Outcome{Part: x.part, Step: x.step, Entry: x.saved, Wait: wait, Stopped: x.stopped()}, err
}

// execution is one call's view of its step.
type execution struct {
	*Runner
	job     Job
	began   time.Time
	part    *journal.Part
	step    *plan.Step
	account Account
	stops   journal.Stops
	// sources are the results of the steps that this one reads.
	sources map[string]*journal.Entry
	// saved is the last entry in the journal, and entry what the next will be.
	saved *journal.Entry
	entry journal.Entry
	work  journal.Work
	// called is set once a call under the open attempt may have been made, and resumed unless AWS turned each away.
	called, resumed bool
	// secrets are values to look for in what AWS says, beside those of the records.
	secrets []any
}

func (x *execution) load(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { x.saved, err = x.Journal.Latest(ctx, x.job.Ref, x.job.Step); return err })
	group.Go(func() (err error) { x.stops, err = x.Journal.Stops(ctx, x.job.Run); return err })
	group.Go(func() (err error) {
		if x.part, x.step, err = x.Journal.Step(ctx, x.job.Ref, x.job.Plan, x.job.Step); err != nil {
			return err
		}
		var addresses []string
		var steps []int
		for address, step := range x.step.FromSteps {
			addresses, steps = append(addresses, address), append(steps, step)
		}
		results, err := x.Journal.Results(ctx, x.job.Ref, steps)
		x.sources = make(map[string]*journal.Entry, len(results))
		for i, result := range results {
			x.sources[addresses[i]] = result
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	x.account = x.Account(&x.part.Context)
	if x.saved != nil {
		x.entry, x.called, x.resumed = *x.saved, true, true
		if x.saved.Work != nil {
			x.work = *x.saved.Work
		}
	}
	return nil
}

func (x *execution) cancelled() bool {
	return x.stops.Has(journal.Cancel) && journal.Cancellable(x.part.Kind)
}

func (x *execution) stopped() bool {
	return x.job.Settle || x.stops.Has(journal.Fence) || x.cancelled() || x.stops.Has(journal.Halt) && journal.Halts(x.part.Kind)
}

// drive takes turns until the step has a result, or wants a wait that is not worth holding the call for.
func (x *execution) drive(ctx context.Context) (time.Duration, error) {
	if x.stops.Has(journal.Fence) && !x.job.Settle || x.saved == nil && x.stopped() {
		return 0, nil
	}
	for !x.saved.Finished() {
		wait, err := x.turn(ctx)
		if err != nil {
			return 0, err
		}
		if spent := x.Now().Sub(x.began); wait > longestSleep || wait > 0 && spent+wait > x.job.Patience || spent > longestCall && !x.saved.Finished() {
			return max(wait, time.Millisecond), nil
		}
		time.Sleep(wait)
	}
	return 0, nil
}

const (
	// longestCall is when a call stops taking turns, so that none is cut off by the function's timeout.
	longestCall = 20 * time.Second
	// longestSleep is the longest wait that a call sits out. Longer ones are the workflow's.
	longestSleep = 2 * time.Second
)

func (x *execution) turn(ctx context.Context) (time.Duration, error) {
	if x.work.Op == "" {
		return x.begin(ctx)
	}
	if wait := x.work.NotBefore.Sub(x.Now()); wait > 0 {
		return wait, nil
	}
	retrying := !x.work.FailingSince.IsZero()
	switch {
	case x.work.Cause != nil:
		return x.settle(ctx)
	case x.job.Settle:
		return 0, x.giveUp(ctx, x.problem(events.CodeInterrupted, "the run was stopped during this %s. Upload again to go on", x.work.Op), true)
	case x.cancelled():
		return 0, x.giveUp(ctx, x.problem(events.CodeCancelled, "the run was cancelled during this %s", x.work.Op), true)
	case retrying && x.stopped():
		return 0, x.giveUp(ctx, x.problem(events.CodeHalted, "this %s was not tried again, since another resource failed", x.work.Op), true)
	case x.work.Open == nil:
		return x.prepare(ctx)
	}
	return x.call(ctx)
}

// save journals the entry as it stands.
func (x *execution) save(ctx context.Context, kind journal.Kind) error {
	entry, work := x.entry, x.work
	entry.Kind, entry.Work = kind, nil
	entry.Sequence++
	if kind != journal.Result {
		entry.Work = &work
	}
	won, err := x.Journal.Append(ctx, x.job.Ref, x.job.Step, &entry)
	if err != nil {
		return err
	}
	if !won {
		return errOvertaken
	}
	x.entry.Sequence, x.saved = entry.Sequence, &entry
	return nil
}

// finish journals the result.
func (x *execution) finish(ctx context.Context, status events.ResourceStatus) error {
	row := &x.entry.Row
	row.Status, row.FinishedAt = status, x.Now().UTC()
	if record := x.entry.Record; record != nil {
		row.PhysicalID, row.ProvisionedBy = record.PhysicalID, record.Route()
	}
	return x.save(ctx, journal.Result)
}

// fail journals a failure. The halt goes first, so that no failure is ever journaled without it.
func (x *execution) fail(ctx context.Context, causes ...events.Problem) error {
	x.entry.Row.Reason = causes[0].Message
	switch code := causes[0].Code; {
	case (code == events.CodeHalted || code == events.CodeCancelled) && x.part.Kind == plan.Applying:
		// The cause of the rollback lies elsewhere.
		return x.finish(ctx, events.ResourceSkipped)
	case journal.Halts(x.part.Kind) && !x.stopped():
		if err := x.Journal.Signal(ctx, x.job.Run, journal.Halt); err != nil {
			return err
		}
	}
	x.entry.Errors = causes
	return x.finish(ctx, events.ResourceFailed)
}

func (x *execution) problem(code, format string, args ...any) events.Problem {
	resource := &x.step.Resource
	return events.Problem{Code: code, LogicalID: resource.Address, Line: resource.Line, Message: x.redactor().Text(fmt.Sprintf(format, args...))}
}

// derive gives 32 hex digits that belong to this step and purpose alone, and are the same on every call.
func (x *execution) derive(purpose string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d/%d/%s", x.job.Run, x.job.Phase, x.job.Step, purpose))
	return hex.EncodeToString(sum[:16])
}
