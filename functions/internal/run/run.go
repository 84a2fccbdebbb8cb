// Package run steers one run from its upload to its report. Plan and advance are two ways in to it. Every call
// can be made again: what was decided is in the journal or in the payload, never in memory.
package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"updraft/engine/journal"
	"updraft/engine/state"
	"updraft/events"
	"updraft/functions"
	"updraft/functions/internal/account"
	"updraft/functions/internal/install"
	"updraft/statemachine"
)

// Runner holds what outlives a call: clients and caches.
type Runner struct {
	*install.Installation
	journal  *journal.Store
	accounts *account.Pool
}

// New makes no call.
func New(env functions.Env) *Runner {
	own := install.New(env)
	return &Runner{Installation: own, journal: &journal.Store{Bucket: own.State}, accounts: account.NewPool(own)}
}

// call is one call of plan or advance. Its Control is the input, and becomes the output.
type call struct {
	*Runner
	statemachine.Control
}

// Plan is the plan function.
func (r *Runner) Plan(ctx context.Context, event statemachine.Call[statemachine.Control]) (statemachine.Control, error) {
	return r.handle(ctx, event, func(c *call) error {
		switch {
		case c.Phase > 0:
			return c.advance(ctx) // the first call after a hand-over
		case c.App:
			return c.poll(ctx)
		case c.Delay > 0:
			c.Next, c.Wait, c.Delay, c.StartedAt = statemachine.NextPlan, c.Delay, 0, time.Time{}
			return nil
		case c.Action == statemachine.Settle:
			return c.settleSubject(ctx)
		}
		return c.begin(ctx)
	})
}

// Advance is the advance function.
func (r *Runner) Advance(ctx context.Context, event statemachine.Call[statemachine.Control]) (statemachine.Control, error) {
	return r.handle(ctx, event, func(c *call) error {
		if c.Phase == 0 {
			c.Next = statemachine.NextPlan // the pass settled a dead run
			return nil
		}
		return c.advance(ctx)
	})
}

func (r *Runner) handle(ctx context.Context, event statemachine.Call[statemachine.Control], work func(*call) error) (statemachine.Control, error) {
	if event.Warm {
		return statemachine.Control{}, nil
	}
	c := &call{Runner: r, Control: event.Input}
	c.Next, c.Wait, c.Lanes, c.Used = "", 0, nil, c.Used+statemachine.ControlEvents
	if c.StartedAt.IsZero() {
		c.StartedAt = r.Now().UTC()
	}
	var err error
	switch {
	case event.Execution.RedriveCount > 0:
		c.abort(events.CodeRedriven, "A redriven execution changes nothing, since the stack may have moved on. Upload again instead.")
	case !c.genuine(event.Execution.Name):
		c.abort(events.CodeInvalidInput, "The execution's name and input are not those of a run. Start a run by uploading to the bucket.")
	case c.HandOver:
		err = c.handOver(ctx)
	case statemachine.Spent(c.Used):
		c.Next, c.HandOver = statemachine.NextAdvance, true
	default:
		err = work(c)
	}
	if err != nil {
		r.Log.ErrorContext(ctx, "call interrupted", "stack", c.Stack, "run", c.Run, "error", err)
	}
	return c.Control, err
}

// genuine checks that the execution is the one that liveness will be asked about, for the upload that it names.
func (c *call) genuine(execution string) bool {
	if execution != statemachine.ExecutionName(c.Run, c.Leg) || events.CheckStackName(c.Stack) != nil {
		return false
	}
	if c.Key == "" {
		return c.VersionID == "" && (c.Action == string(events.Drift) || c.Action == statemachine.Settle && c.Subject != nil && c.Subject.Stack == c.Stack)
	}
	key, err := events.ParseKey(c.Key)
	if err != nil || string(key.Action) != c.Action || c.VersionID == "" {
		return false
	}
	return key.Stack == c.Stack && c.Run == events.RunID(c.Settings.Bucket, c.Key, c.VersionID) ||
		c.Run == events.MemberRunID(c.Settings.Bucket, c.Key, c.VersionID, c.Stack)
}

// abort ends the execution without touching the stack or its reports.
func (c *call) abort(code, cause string) {
	c.Next = statemachine.NextFailed
	c.Summary = &statemachine.Summary{Stack: c.Stack, Action: c.Action, Status: string(events.Failed), Error: code, Cause: cause}
}

// handOver goes on in a fresh execution, which has a history of its own.
func (c *call) handOver(ctx context.Context) error {
	next := c.Control
	next.Leg, next.Used, next.HandOver = c.Leg+1, 0, false
	name := statemachine.ExecutionName(c.Run, next.Leg)
	c.Next = statemachine.NextSucceeded
	c.Summary = &statemachine.Summary{Stack: c.Stack, Action: c.Action, Status: string(events.Running), ContinuedIn: name}
	return install.Start(ctx, c.Installation, name, next)
}

// pause asks for another call of plan. The wait grows with the time that the run has waited.
func (c *call) pause() {
	c.Next, c.Wait = statemachine.NextPlan, statemachine.Seconds(min(max(c.Now().Sub(c.StartedAt)/8, time.Second), 15*time.Second))
}

func (c *call) action() events.Action { return events.Action(c.Action) }

// locks reports whether an action takes the stack's lock.
func locks(action events.Action) bool {
	return action != events.Diff && action != events.Drift && action != events.Cancel
}

func problem(code, format string, args ...any) events.Problem {
	return events.Problem{Code: code, Message: fmt.Sprintf(format, args...)}
}

// unreadable turns state that must not be used into the refusal for it. Any other error is passed on.
func unreadable(err error) (*events.Problem, error) {
	format, ok := errors.AsType[*state.FormatError](err)
	if !ok {
		return nil, err
	}
	refusal := problem(events.CodeStateDamaged, "%v", format)
	if format.Newer {
		refusal.Code = events.CodeStateTooNew
	}
	return &refusal, nil
}

// together runs the functions side by side, each to its end.
func together(work ...func() error) error {
	failures := make([]error, len(work))
	var group sync.WaitGroup
	for i, f := range work {
		group.Go(func() { failures[i] = f() })
	}
	group.Wait()
	return errors.Join(failures...)
}

// forEach runs f on the items, a bounded number at a time.
func forEach[T any](items []T, f func(i int, item T) error) error {
	slots := make(chan struct{}, 32)
	work := make([]func() error, len(items))
	for i, item := range items {
		work[i] = func() error {
			slots <- struct{}{}
			defer func() { <-slots }()
			return f(i, item)
		}
	}
	return together(work...)
}
