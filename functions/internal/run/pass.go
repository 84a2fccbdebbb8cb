package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/step"
	"updraft/functions/internal/install"
	"updraft/functions/internal/pace"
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
	parallelWrites = 32
)

// dispatcher turns the steps that are left into lanes.
type dispatcher struct {
	own     *install.Installation
	journal *journal.Store
}

// pass fans out the ready steps, within the budgets.
func (d *dispatcher) pass(ctx context.Context, c *statemachine.Control, ref journal.Ref, log *journal.Log, remaining, ready []int, settle bool) error {
	if c.Width == 0 {
		c.Width = min(cmp.Or(d.own.Settings.Concurrency, statemachine.MaxWidth), statemachine.MaxWidth)
	}
	if stalled, err := d.review(ctx, c, ref, log, ready); err != nil || stalled {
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
		Name: fmt.Sprintf("%.4x-%d", sha256.Sum256([]byte(c.Run)), c.Pass), Served: pace.Served(log),
	}
	// The longest chains go first, where not all can go at once.
	steps := log.Phase.Steps
	height := make([]int, len(steps))
	for i, s := range slices.Backward(steps) {
		for _, need := range s.Needs {
			height[need] = max(height[need], height[i]+1)
		}
	}
	var admitted []plan.Dependent
	for _, i := range slices.SortedStableFunc(slices.Values(ready), func(a, b int) int { return height[b] - height[a] }) {
		if i < pass.Limit {
			s := plan.Dependent{Index: i, Address: steps[i].Resource.Address, Reach: steps[i].Reach}
			if log.Entries[i] == nil {
				s.Pace = steps[i].Pace
			}
			admitted = append(admitted, s)
		}
	}
	now := d.own.Now()
	tasks, width := pace.Tasks(admitted, pass.Served, now), c.Width
	if log.Phase.Kind == plan.Reading {
		if width = min(width, readWidth); c.Key == "" {
			width = min(width, scheduledWidth)
		}
	}
	branches := cmp.Or(c.Branches, statemachine.Branches)
	if settle {
		width = min(width, statemachine.Branches) // a dead run's children are all that anyone has to look for
	} else if min(width, breadth(steps, remaining[:allowance.Steps])) > statemachine.Room(branches) {
		c.Branches, pass.Branches, pass.Number = branches, branches, c.Pass
	}
	if allowance.Steps <= width {
		width = 0 // it cannot be exceeded, so no lane need be held to a share
	}
	c.Next, c.Lanes, c.Used = statemachine.NextFork, statemachine.Await(statemachine.Spread(pass, tasks, 0, width), now), c.Used+allowance.Events
	c.Last = &statemachine.PassSummary{Run: ref.Run, Phase: ref.Phase, Name: pass.Name, Limit: pass.Limit, Entries: log.Count}
	return d.own.RecordChildren(ctx, c.Run, c.Lanes)
}

// breadth is how many of the admitted steps would run at once, if all took the same time.
func breadth(steps []plan.Step, admitted []int) (most int) {
	level, count := make([]int, len(steps)), map[int]int{}
	for _, i := range admitted {
		level[i] = 1
		for _, need := range steps[i].Needs {
			level[i] = max(level[i], level[need]+1)
		}
		count[level[i]]++
		most = max(most, count[level[i]])
	}
	return most
}

// review looks at how the last pass went. It reports true if the run is to pause first.
func (d *dispatcher) review(ctx context.Context, c *statemachine.Control, ref journal.Ref, log *journal.Log, ready []int) (bool, error) {
	last := c.Last
	if last == nil {
		return false, nil
	}
	drawn, err := d.journal.Drawn(ctx, journal.Ref{Run: last.Run, Phase: last.Phase}, last.Name)
	if err != nil {
		return false, err
	}
	c.Last = nil
	for _, ticket := range drawn {
		if !strings.Contains(ticket, "/") { // a child's calls are in its own history
			c.Used += statemachine.TicketEvents
		}
	}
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
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for _, i := range ready {
		group.Go(func() error {
			resource := &log.Phase.Steps[i].Resource
			_, err := d.journal.Append(ctx, ref, i, step.Abandon(resource.Address, resource.Type, log.Entries[i], d.own.Now()))
			return err
		})
	}
	return true, group.Wait()
}
