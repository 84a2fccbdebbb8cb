package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"updraft/engine/journal"
	"updraft/engine/state"
	"updraft/events"
	"updraft/functions/internal/install"
	"updraft/statemachine"
)

// Members are started as steps are: whichever finishes last starts the dependent, and the last of all reports
// for the app. The app's own execution only waits, and looks now and then for what a member left undone.

// lostAfter is how long sweep has to give a dead member its report, before its app goes on without.
const lostAfter = 30 * time.Minute

// admission is the once-only decision whether a member starts. So a stack that a report calls not started never
// starts after all.
type admission struct {
	// Denial is nil if it starts.
	Denial *events.Problem `json:"denial,omitempty"`
}

// standing is how far a member is. Both pointers are nil until it is decided.
type standing struct {
	member
	start     statemachine.Start
	admission *admission
	report    *events.Report
}

func (s *standing) status() events.Status {
	switch {
	case s.report != nil:
		return s.report.Status
	case s.admission != nil && s.admission.Denial == nil:
		return events.Running
	}
	return events.NotStarted
}

func (s *standing) over() bool {
	return s.report != nil || s.admission != nil && s.admission.Denial != nil
}

func (c *call) memberStart(a *app, stack string) statemachine.Start {
	start := a.Start
	start.Stack, start.Leg, start.Run = stack, 0, events.MemberRunID(c.Settings.Bucket, start.Key, start.VersionID, stack)
	return start
}

// poll is each later call of an app's own execution.
func (c *call) poll(ctx context.Context) error {
	var a *app
	var report *events.Report
	err := together(
		func() (err error) { a, err = c.readApp(ctx, c.Run); return err },
		func() (err error) { report, err = c.ReadReport(ctx, install.ReportKey(c.Start)); return err })
	switch {
	case err != nil:
		return err
	case report != nil:
		c.end(report)
		return nil
	case a == nil:
		return fmt.Errorf("the list of the stacks of %s is gone", c.Run)
	}
	return c.tend(ctx, a)
}

func (c *call) tend(ctx context.Context, a *app) error {
	report, err := c.steer(ctx, a, nil)
	if c.pause(); report != nil {
		c.end(report)
	}
	return err
}

// nudge lets a member that has its report move its app on. The app would get there by itself, so a failure is
// only logged.
func (c *call) nudge(ctx context.Context, ended statemachine.Start) {
	if !events.IsMemberRun(ended.Run) {
		return
	}
	run := events.RunID(c.Settings.Bucket, ended.Key, ended.VersionID)
	var a *app
	var life install.Life
	err := together(
		func() (err error) { a, err = c.readApp(ctx, run); return err },
		func() (err error) { life, err = c.Life(ctx, run); return err })
	if err == nil && a != nil && life.Running {
		_, err = c.steer(ctx, a, nil)
	}
	if err != nil {
		c.Log.WarnContext(ctx, "app not moved on", "stack", ended.Stack, "run", run, "by", ended.Run, "error", err)
	}
}

// settleApp starts no more members of a dead app, and reports once those under way have ended. It returns false
// for a run that is no app.
func (c *call) settleApp(ctx context.Context, run string) (bool, error) {
	a, err := c.readApp(ctx, run)
	if a == nil {
		return false, err
	}
	report, err := c.steer(ctx, a, new(problem(events.CodeInterrupted, "it was not started, because the app's run was stopped. Upload again")))
	if report == nil {
		c.pause()
	}
	return true, err
}

// cancelApps passes a recorded cancel on to the members of the apps with this name, and returns a note for each app.
func (c *call) cancelApps(ctx context.Context, cancel *cancellation) ([]events.Problem, error) {
	runs, err := c.State.List(ctx, install.MarkerPrefix+c.Stack+"/")
	if err != nil {
		return nil, err
	}
	var notes []events.Problem
	for _, run := range slices.DeleteFunc(runs, func(run string) bool { return run == c.Run }) {
		a, err := c.readApp(ctx, run)
		if err == nil && a != nil && locks(events.Action(a.Start.Action)) && cancel.covers(a.Uploaded, a.StartedAt) {
			notes = append(notes, problem(events.CodeCancelling, "%s was told to stop. Its own report says how each of its stacks ended", run))
			_, err = c.steer(ctx, a, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return notes, nil
}

// steer starts the members that are ready, or denies them all with halt. It returns the app's final report once
// there is one. Any number of calls may run at once.
func (c *call) steer(ctx context.Context, a *app, halt *events.Problem) (*events.Report, error) {
	members := make([]*standing, len(a.Members))
	var cancel *cancellation
	// Only the app's own execution and its settler look for members that never started or never ended.
	thorough := c.Run == a.Start.Run || halt != nil
	err := together(func() (err error) {
		if !locks(events.Action(a.Start.Action)) {
			return nil
		}
		if cancel, err = c.toldToStop(ctx, a.Start.Run); err == nil && cancel == nil {
			cancel, err = state.Read[cancellation](ctx, c.State, "cancel/"+a.Start.Stack)
		}
		return err
	}, func() error {
		return forEach(a.Members, func(i int, m member) (err error) {
			members[i], err = c.standingOf(ctx, a, m, thorough)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	cancelled := cancel.covers(a.Uploaded, a.StartedAt)
	if cancelled {
		halt = new(problem(events.CodeCancelled, "it was not started, because the app's run was cancelled"))
	}
	if err := c.admit(ctx, a, members, halt); err != nil {
		return nil, err
	}
	report := c.appReport(a, members)
	if report.Status != events.Running {
		return c.publish(ctx, a.Start, report)
	}
	return nil, together(func() error { return c.showRunning(ctx, report) }, func() error {
		return forEach(members, func(_ int, s *standing) error {
			if cancelled && s.status() == events.Running {
				return c.journal.Signal(ctx, s.start.Run, journal.Cancel)
			}
			return nil
		})
	})
}

func (c *call) standingOf(ctx context.Context, a *app, m member, thorough bool) (*standing, error) {
	s := &standing{member: m, start: c.memberStart(a, m.Stack)}
	err := together(
		func() (err error) {
			s.admission, err = state.Read[admission](ctx, c.State, appKey(a.Start.Run, "admitted/"+m.Stack))
			return err
		},
		func() (err error) { s.report, err = c.ReadReport(ctx, install.ReportKey(s.start)); return err })
	if err != nil || !thorough || s.status() != events.Running {
		return s, err
	}
	switch life, err := c.Life(ctx, s.start.Run); {
	case err != nil || life.Running:
		return s, err
	case life.Stopped.IsZero():
		return s, install.Start(ctx, c.Installation, s.start.Run, s.start) // whoever admitted it died first
	case c.Now().Sub(life.Stopped) > lostAfter:
		s.report = c.NewReport(s.start, events.Failed, problem(events.CodeInterrupted, "its run ended and was not settled. The next upload for the stack settles it"))
	}
	return s, nil
}

// admit decides each member that can be decided, and starts those that are admitted.
func (c *call) admit(ctx context.Context, a *app, members []*standing, halt *events.Problem) error {
	byName := map[string]*standing{}
	for _, s := range members {
		byName[s.Stack] = s
	}
	for {
		var due []*standing
		var proposals []*admission
		for _, s := range members {
			if proposal := propose(s, byName, halt); proposal != nil {
				due, proposals = append(due, s), append(proposals, proposal)
			}
		}
		if len(due) == 0 {
			return nil
		}
		err := forEach(due, func(i int, s *standing) error {
			key := appKey(a.Start.Run, "admitted/"+s.Stack)
			won, err := state.Create(ctx, c.State, key, proposals[i])
			if s.admission = proposals[i]; err == nil && !won {
				s.admission, err = state.Read[admission](ctx, c.State, key)
			}
			if err != nil || s.status() != events.Running {
				return err
			}
			return install.Start(ctx, c.Installation, s.start.Run, s.start)
		})
		if err != nil {
			return err
		}
	}
}

// propose returns nil for a member that is decided, or has to wait.
func propose(s *standing, byName map[string]*standing, halt *events.Problem) *admission {
	if s.admission != nil || s.report != nil {
		return nil
	}
	if halt != nil {
		return &admission{Denial: halt}
	}
	proposal := &admission{}
	for _, name := range s.After {
		if first := byName[name]; !first.over() {
			proposal = nil
		} else if first.status() != events.Succeeded {
			return &admission{Denial: new(problem(events.CodeStackNotStarted, "it was not started, because it comes after %s, which ended as %s", name, first.status()))}
		}
	}
	return proposal
}

// appReport joins the members' reports. Its status is Running until all are over.
func (c *call) appReport(a *app, members []*standing) *events.Report {
	report := c.NewReport(a.Start, appStatus(events.Action(a.Start.Action), members))
	report.StartedAt, report.Outputs = a.StartedAt, map[string]string{}
	report.Warnings, report.Notes = slices.Clone(a.Warnings), slices.Clone(a.Notes)
	var denials []events.Problem
	for _, s := range members {
		of := func(problems ...events.Problem) []events.Problem {
			problems = slices.Clone(problems)
			for i := range problems {
				problems[i].Stack = s.Stack
			}
			return problems
		}
		row := events.StackRun{Stack: s.Stack, Status: s.status()}
		if row.Status != events.NotStarted {
			row.Run, row.ReportKey = s.start.Run, install.ReportKey(s.start)
		} else if s.over() {
			row.Reason, denials = s.admission.Denial.Message, append(denials, of(*s.admission.Denial)...)
		}
		if report.Stacks = append(report.Stacks, row); s.report == nil {
			continue
		}
		for _, resource := range s.report.Resources {
			resource.Stack = s.Stack
			report.Resources = append(report.Resources, resource)
		}
		for name, text := range s.report.Outputs {
			report.Outputs[report.Qualify(s.Stack, name)] = text
		}
		report.Notes, report.Warnings = append(report.Notes, of(s.report.Notes...)...), append(report.Warnings, of(s.report.Warnings...)...)
		if report.Errors = append(report.Errors, of(s.report.Errors...)...); len(members) == 1 {
			report.PlanHash = s.report.PlanHash
		}
	}
	if report.Status != events.Superseded {
		report.Errors = append(report.Errors, denials...)
	}
	return report
}

// appStatus keeps the meaning of each status. A stack that succeeded is not undone for another's failure, so an
// app that is changed only in part needs attention.
func appStatus(action events.Action, members []*standing) events.Status {
	ended := map[events.Status]bool{}
	changed := false
	for _, s := range members {
		if !s.over() {
			return events.Running
		}
		status := s.status()
		if s.report == nil {
			status = map[string]events.Status{events.CodeCancelled: events.Cancelled, events.CodeInterrupted: events.Failed}[s.admission.Denial.Code]
		}
		ended[status] = true
		changed = changed || status == events.Succeeded && action != events.Diff &&
			slices.ContainsFunc(s.report.Resources, func(r events.Resource) bool { return r.Action != events.ActionNone && r.Status == events.ResourceDone })
	}
	for _, status := range []events.Status{events.Failed, events.Cancelled, events.RolledBack, events.Refused} {
		if ended[status] && changed {
			return events.Failed
		} else if ended[status] {
			return status
		}
	}
	if ended[events.Superseded] {
		return events.Superseded
	}
	return events.Succeeded
}
