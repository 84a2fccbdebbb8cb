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

// awaitLock waits while the lock's holder runs. Once it is dead, this run becomes the holder, to settle it.
func (c *call) awaitLock(ctx context.Context, stack *state.Loaded) error {
	lock := *stack.Lock
	life, err := c.Life(ctx, lock.Holder)
	if err != nil || life.Running {
		c.pause()
		return err
	}
	if quiet, err := c.awaitQuiet(ctx, life, lock.Run, lock.Since); err != nil || !quiet {
		return err
	}
	next := stack.State
	lock.Holder, lock.Since = c.Run, c.Now().UTC()
	next.Lock = &lock
	if stack, err = stack.Save(ctx, c.State, next); err != nil || stack == nil {
		c.Next = statemachine.NextPlan
		return err
	}
	return c.takeOver(ctx, stack)
}

// awaitQuiet reports whether no call of a closed run can still be running, or have handed over unseen. Until
// then it asks for a wait, after which the caller looks at the run's life again.
func (c *call) awaitQuiet(ctx context.Context, life install.Life, run string, since time.Time) (bool, error) {
	if life.Stopped.After(since) {
		since = life.Stopped
	}
	wait := since.Add(statemachine.QuietRun).Sub(c.Now())
	if wait <= 0 {
		return true, nil
	}
	c.Next, c.Wait = statemachine.NextPlan, statemachine.Seconds(wait)
	// A run that ended normally may have handed over to an execution that is not visible yet.
	if !life.Broken {
		c.pause()
		return false, nil
	}
	return false, c.journal.Signal(ctx, run, journal.Fence)
}

// takeOver settles the open intents of the dead run whose lock this one holds, commits what its journal folds
// to, and gives it its report. Nothing is rolled back: the next upload decides which way to go.
func (c *call) takeOver(ctx context.Context, stack *state.Loaded) error {
	lock := stack.Lock
	run, err := c.journal.Run(ctx, lock.Run, 1)
	if err != nil {
		return err
	}
	dead := statemachine.Start{Run: lock.Run, Stack: c.Stack, Action: string(lock.Action), Key: lock.Upload.Key, VersionID: lock.Upload.VersionID, By: lock.Upload.By}
	contents, report := stack.Contents, c.unstarted(dead)
	if run != nil {
		if open := run.Last().Open(); len(open) > 0 {
			return c.pass(ctx, journal.Ref{Run: lock.Run, Phase: len(run.Logs)}, run.Last(), open, open, true)
		}
		contents, report = run.Conclude()
	}
	c.Next = statemachine.NextPlan
	if won, err := c.commit(ctx, stack, contents); err != nil || !won {
		return err
	}
	c.Log.InfoContext(ctx, "settled a dead run", "stack", c.Stack, "run", lock.Run, "by", c.Run)
	_, err = c.publish(ctx, dead, report)
	return err
}

func (c *call) unstarted(start statemachine.Start) *events.Report {
	return c.NewReport(start, events.Failed, problem(events.CodeInterrupted, "the run was stopped before it had touched anything. Upload again"))
}

// settleSubject is the whole of a run that sweep starts: it sees to it that a dead run is committed and reported.
func (c *call) settleSubject(ctx context.Context) error {
	subject := *c.Subject
	stack, err := state.Load(ctx, c.State, c.Stack)
	damage, err := unreadable(err)
	if err != nil {
		return err
	}
	var lock state.Lock
	if damage == nil && stack.Lock != nil {
		lock = *stack.Lock
	}
	if lock.Holder == c.Run {
		return c.takeOver(ctx, stack)
	}
	c.Next, c.Summary = statemachine.NextSucceeded, &statemachine.Summary{Stack: c.Stack, Action: c.Action, Status: string(events.Succeeded), Report: install.ReportKey(subject)}
	life, err := c.Life(ctx, subject.Run)
	if err != nil || life.Running {
		return err
	}
	if lock.Run == subject.Run {
		if holder, err := c.Life(ctx, lock.Holder); err != nil || holder.Running {
			return err // someone else is settling it
		}
		return c.awaitLock(ctx, stack)
	}
	report, err := c.ReadReport(ctx, install.ReportKey(subject))
	if err != nil {
		return err
	}
	if report == nil {
		if quiet, err := c.awaitQuiet(ctx, life, subject.Run, time.Time{}); err != nil || !quiet {
			return err
		}
		if isApp, err := c.settleApp(ctx, subject.Run); isApp || err != nil {
			return err
		}
		// A last call may have taken the lock since the state was read, but none can now.
		if again, err := state.Load(ctx, c.State, c.Stack); err == nil && again.Lock != nil && again.Lock.Run == subject.Run {
			c.Next = statemachine.NextPlan
			return nil
		} else if _, err := unreadable(err); err != nil {
			return err
		}
		run, err := c.journal.Run(ctx, subject.Run, 1)
		if err != nil {
			return err
		}
		if report = c.unstarted(subject); run != nil && damage != nil {
			c.abort(damage.Code, damage.Message)
			return nil
		} else if run != nil {
			if _, report = run.Conclude(); !locks(report.Action) && stack.Serial != run.Header.Serial {
				discountOverlap(report)
			}
		}
	}
	_, err = c.publish(ctx, subject, report)
	return err
}
