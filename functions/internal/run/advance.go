package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/engine/step"
	"updraft/events"
	"updraft/statemachine"
)

const (
	// maxStalls is how many passes in a row may get nowhere before their steps are given up.
	maxStalls = 12
	// Throttling narrows a run down to minWidth lanes. Reads keep to readWidth, and those of a scheduled run,
	// which nobody waits for, to scheduledWidth.
	minWidth       = 4
	readWidth      = 10
	scheduledWidth = 2
)

// advance works out from the journal what is left.
func (c *call) advance(ctx context.Context) error {
	var run *journal.Run
	var stops journal.Stops
	var stack *state.Loaded
	admitted := 0
	if c.Last != nil {
		admitted = c.Last.Limit
	}
	err := together(
		func() (err error) { run, err = c.journal.RunAfterPass(ctx, c.Run, c.Phase, admitted); return err },
		func() (err error) { stops, err = c.journal.Stops(ctx, c.Run); return err },
		func() (err error) { stack, err = state.Load(ctx, c.State, c.Stack); return err })
	switch {
	case err != nil:
		return err
	case run == nil:
		return errors.New("the journal of this run is gone")
	case stops.Has(journal.Fence):
		c.abort(events.CodeTakenOver, "This run was found dead, and another is settling it. Its report says how far it got.")
		return nil
	case locks(c.action()) && (stack.Lock == nil || stack.Lock.Run != c.Run):
		// An earlier call committed, and died before it could report.
		_, report := run.Conclude()
		return c.finish(ctx, report)
	}
	return c.proceed(ctx, run, stack, stops)
}

// proceed starts a pass over what the last phase has left, or decides the next phase, or commits.
func (c *call) proceed(ctx context.Context, run *journal.Run, stack *state.Loaded, stops journal.Stops) error {
	for {
		c.Phase = len(run.Logs)
		log, ref := run.Last(), journal.Ref{Run: c.Run, Phase: c.Phase}
		cancelled := stops.Has(journal.Cancel) && journal.Cancellable(log.Phase.Kind)
		remaining, ready := log.Remaining()
		if cancelled || journal.Halts(log.Phase.Kind) && (stops.Has(journal.Halt) || log.Failed()) {
			// No phase changes while an intent is open.
			remaining, ready = log.Open(), log.Open()
		}
		if len(remaining) > 0 {
			return c.pass(ctx, ref, log, remaining, ready, false)
		}
		var objections []events.Problem
		if log.Phase.Kind == plan.Importing && log.Succeeded() {
			var err error
			if objections, err = c.heldElsewhere(ctx, log.Fold(), run.Header.Before); err != nil {
				return err
			}
		}
		next := run.Next(cancelled, objections)
		if next == nil {
			return c.complete(ctx, run, stack)
		}
		ref.Phase++
		head, err := c.journal.Stage(ctx, ref, &run.Header.Context, next)
		if err != nil {
			return err
		}
		if log, err = c.journal.Decide(ctx, ref, head); err != nil {
			return err
		}
		run.Logs = append(run.Logs, log)
	}
}

// pass fans out the ready steps, within the budgets.
func (c *call) pass(ctx context.Context, ref journal.Ref, log *journal.Log, remaining, ready []int, settle bool) error {
	if c.Width == 0 {
		c.Width = min(cmp.Or(c.Settings.Concurrency, statemachine.MaxWidth), statemachine.MaxWidth)
	}
	if stalled, err := c.review(ctx, ref, log, ready); err != nil || stalled {
		return err
	}
	allowance, ok := statemachine.Allow(c.Used, len(remaining))
	if !ok {
		c.Next, c.HandOver = statemachine.NextAdvance, true
		return nil
	}
	c.Pass++
	pass := statemachine.Pass{
		Run: ref.Run, Phase: ref.Phase, Plan: log.Plan, Settle: settle, Tickets: allowance.Tickets, Limit: remaining[allowance.Steps-1] + 1,
		Name: fmt.Sprintf("%.4x-%d", sha256.Sum256([]byte(c.Run)), c.Pass),
	}
	// The longest chains go first, where not all can go at once.
	steps := log.Phase.Steps
	height := make([]int, len(steps))
	for i, s := range slices.Backward(steps) {
		for _, need := range s.Needs {
			height[need] = max(height[need], height[i]+1)
		}
	}
	var tasks []statemachine.Task
	for _, i := range slices.SortedStableFunc(slices.Values(ready), func(a, b int) int { return height[b] - height[a] }) {
		if i < pass.Limit {
			tasks = append(tasks, statemachine.Task{Step: i, LogicalID: steps[i].Resource.Address})
		}
	}
	width := c.Width
	if log.Phase.Kind == plan.Reading {
		if width = min(width, readWidth); c.Key == "" {
			width = min(width, scheduledWidth)
		}
	}
	if allowance.Steps <= width {
		width = 0 // it cannot be exceeded, so no lane need be held to a share
	}
	c.Next, c.Lanes, c.Used = statemachine.NextFork, statemachine.Spread(pass, tasks, 0, width), c.Used+allowance.Events
	c.Last = &statemachine.PassSummary{Run: ref.Run, Phase: ref.Phase, Name: pass.Name, Limit: pass.Limit, Entries: log.Count}
	return nil
}

// review looks at how the last pass went. It reports true if the run is to pause first.
func (c *call) review(ctx context.Context, ref journal.Ref, log *journal.Log, ready []int) (bool, error) {
	last := c.Last
	if last == nil {
		return false, nil
	}
	drawn, err := c.journal.Drawn(ctx, journal.Ref{Run: last.Run, Phase: last.Phase}, last.Name)
	if err != nil {
		return false, err
	}
	c.Last, c.Used = nil, c.Used+len(drawn)*statemachine.TicketEvents
	if last.Run != ref.Run || last.Phase != ref.Phase {
		c.Stalls = 0
		return false, nil
	}
	progressed := log.Count > last.Entries || len(drawn) > 0
	// A step that was admitted and ready, yet has written nothing, never reached a handler.
	if !progressed || slices.ContainsFunc(ready, func(i int) bool { return i < last.Limit && log.Entries[i] == nil }) {
		c.Width = max(min(c.Width, last.Limit)/3, min(c.Width, minWidth))
	}
	if progressed {
		c.Stalls = 0
		return false, nil
	}
	c.Stalls++
	if c.Next, c.Wait = statemachine.NextAdvance, min(1<<c.Stalls, 60); c.Stalls < maxStalls {
		return true, nil
	}
	c.Stalls, c.Wait = 0, 0
	return true, forEach(ready, func(_, i int) error {
		resource := &log.Phase.Steps[i].Resource
		_, err := c.journal.Append(ctx, ref, i, step.Abandon(resource.Address, resource.Type, log.Entries[i], c.Now()))
		return err
	})
}
