package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"updraft/engine/assembly"
	"updraft/engine/journal"
	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/upload"
	"updraft/events"
	"updraft/functions/internal/account"
	"updraft/functions/internal/install"
	"updraft/statemachine"
)

// opening is what a run reads before it decides anything.
type opening struct {
	// object is the upload, and current its key's current version. Either may be nil.
	object, current *state.Object
	stack           *state.Loaded
	cancel          *cancellation
	// latest is the report that <action>.json showed, or nil.
	latest *state.Object
	// published and planned are set if an earlier call of this run got that far.
	published *events.Report
	planned   bool
	refusal   *events.Problem
	upload    *upload.Upload
	// brief is set for one stack of an assembly. Its object then has no body.
	brief *brief
}

func (c *call) open(ctx context.Context) (*opening, error) {
	o := &opening{}
	var tooLarge *state.TooLargeError
	reads := []func() error{
		func() error { return state.Write(ctx, c.State, install.MarkerKey(c.Start), &c.Start) },
		func() (err error) { o.published, err = c.ReadReport(ctx, install.ReportKey(c.Start)); return err },
		func() (err error) {
			o.latest, err = c.Uploads.Get(ctx, events.LatestReportKey(c.Stack, c.action()))
			return err
		},
		func() (err error) { o.planned, err = c.journal.Planned(ctx, c.Run); return err },
		func() (err error) {
			o.stack, err = state.Load(ctx, c.State, c.Stack)
			o.refusal, err = unreadable(err)
			return err
		},
	}
	if events.IsMemberRun(c.Run) {
		reads = append(reads, func() error { return c.openBrief(ctx, o) })
	} else if c.Key != "" {
		reads = append(reads, func() (err error) {
			if o.object, err = c.Uploads.GetVersion(ctx, c.Key, c.VersionID, assembly.MaxZipBytes); errors.As(err, &tooLarge) {
				return nil
			}
			return err
		})
	}
	if locks(c.action()) {
		reads = append(reads,
			func() (err error) { o.current, err = c.Uploads.Head(ctx, c.Key); return err },
			func() (err error) { o.cancel, err = c.cancellation(ctx); return err })
	}
	if err := together(reads...); err != nil {
		return nil, err
	}
	if o.brief != nil && o.current != nil && choiceOf(o.current) != o.brief.Choice {
		o.current = nil
	}
	switch {
	case o.refusal != nil:
	case tooLarge != nil:
		o.refusal = new(problem(events.CodeUploadTooLarge, "the upload is too large: %v", tooLarge))
	case c.Key != "" && o.object == nil:
		o.refusal = new(problem(events.CodeUploadGone, "this version of %s was deleted before the run could read it. Upload it again", c.Key))
	}
	return o, nil
}

// begin takes a run as far as its first pass, or to a wait for the lock.
func (c *call) begin(ctx context.Context) error {
	o, err := c.open(ctx)
	if err != nil {
		return err
	}
	var lock *state.Lock
	if o.stack != nil {
		lock = o.stack.Lock
	}
	switch {
	case lock != nil && lock.Holder == c.Run && lock.Run != c.Run:
		return c.takeOver(ctx, o.stack)
	case o.planned:
		c.Phase = 1
		return c.advance(ctx)
	case o.published != nil:
		return c.finish(ctx, o.published)
	case c.mayBeApp(o):
		return c.beginApp(ctx, o)
	case o.refusal != nil:
		return c.conclude(ctx, o, events.Refused, *o.refusal)
	}
	held := lock != nil && lock.Run == c.Run
	if locks(c.action()) && !held {
		if o.current != nil && o.current.VersionID != c.VersionID || o.object.Modified.Before(o.stack.LastUpload.Time) {
			return c.conclude(ctx, o, events.Superseded)
		}
		if o.cancel.covers(o.object.Modified, c.StartedAt) {
			return c.conclude(ctx, o, events.Cancelled, problem(events.CodeCancelled, "the run was cancelled before it began. Nothing was touched"))
		}
	}
	if refusals, err := c.read(ctx, o); err != nil {
		return err
	} else if len(refusals) > 0 {
		return c.conclude(ctx, o, events.Refused, refusals...)
	}
	switch {
	case c.action() == events.Cancel && o.upload.Options.Run != "":
		return c.cancelRun(ctx, o, o.upload.Options.Run)
	case c.action() == events.Cancel:
		return c.cancel(ctx, o)
	case lock != nil && c.action() == events.Drift:
		// What it read in the middle of a deploy would be false. It leaves a dead holder to sweep, since settling
		// one can change the account.
		c.pause()
		return c.showRunning(ctx, c.report(events.Running))
	case lock != nil && !held && c.action() != events.Diff && !o.upload.Options.DryRun:
		return errors.Join(c.showRunning(ctx, c.report(events.Running)), c.awaitLock(ctx, o.stack))
	}
	return c.plan(ctx, o)
}

// read parses the upload, and fetches the template that it refers to.
func (c *call) read(ctx context.Context, o *opening) ([]events.Problem, error) {
	if o.object == nil {
		o.upload = &upload.Upload{}
		return nil, nil
	}
	var refusals []events.Problem
	if o.brief != nil {
		o.upload, refusals = o.brief.upload(c.action())
		return refusals, nil
	}
	key, err := events.ParseKey(c.Key)
	if err != nil {
		return nil, err
	}
	if o.upload, refusals = upload.Parse(key, o.object.Body, o.object.Metadata); len(refusals) > 0 || o.upload.TemplatePath == "" {
		return refusals, nil
	}
	path := o.upload.TemplatePath
	if err := account.Readable(path); err != nil {
		return []events.Problem{problem(events.CodeTemplateNotFound, "template-file-path: %v", err)}, nil
	}
	object, err := c.Uploads.GetVersion(ctx, path, c.TemplateVersion, account.MaxFileBytes)
	if tooLarge, ok := errors.AsType[*state.TooLargeError](err); ok {
		return []events.Problem{problem(events.CodeUploadTooLarge, "%s is too large: %v", path, tooLarge)}, nil
	}
	if err != nil {
		return nil, err
	}
	if object == nil {
		return []events.Problem{problem(events.CodeTemplateNotFound, "template-file-path names %s, which is not in the bucket. Upload the template there first", path)}, nil
	}
	c.TemplateVersion = object.VersionID
	o.upload.Template, refusals = template.Read(object.Body)
	return refusals, nil
}

func (c *call) report(status events.Status, errs ...events.Problem) *events.Report {
	report := c.NewReport(c.Start, status, errs...)
	report.StartedAt = c.StartedAt
	return report
}

// conclude ends a run that has touched nothing.
func (c *call) conclude(ctx context.Context, o *opening, status events.Status, errs ...events.Problem) error {
	report := c.report(status, errs...)
	if status == events.Superseded {
		report.Notes = []events.Problem{problem(events.CodeSuperseded, "a newer upload for this stack takes this one's place. Nothing was touched")}
	}
	return c.concludeWith(ctx, o, report)
}

func (c *call) concludeWith(ctx context.Context, o *opening, report *events.Report) error {
	if o.stack != nil {
		report.Outputs = journal.OutputTexts(o.stack.Outputs)
		if lock := o.stack.Lock; lock != nil && lock.Run == c.Run {
			if won, err := c.commit(ctx, o.stack, o.stack.Contents); err != nil || !won {
				c.Next = statemachine.NextPlan
				return err
			}
		}
	}
	return c.finish(ctx, report)
}

// cancellation is cancel/<Stack>: the latest cancel, for runs that have yet to take the lock.
type cancellation struct {
	// Uploaded is S3's time, in whole seconds. Seen breaks a tie.
	Uploaded time.Time `json:"uploaded"`
	Seen     time.Time `json:"seen"`
}

func (c *call) cancellation(ctx context.Context) (*cancellation, error) {
	var own, told *cancellation
	err := together(
		func() (err error) { own, err = state.Read[cancellation](ctx, c.State, "cancel/"+c.Stack); return err },
		func() (err error) { told, err = c.toldToStop(ctx, c.Run); return err })
	return cmp.Or(told, own), err
}

func (k *cancellation) covers(uploaded, started time.Time) bool {
	return k != nil && (k.Uploaded.After(uploaded) || k.Uploaded.Equal(uploaded) && !k.Seen.Before(started))
}

// cancel records the cancel and then looks for a holder. A run takes the lock and then looks for a cancel, so
// one of the two sees the other.
func (c *call) cancel(ctx context.Context, o *opening) error {
	earlier, err := c.cancellation(ctx)
	if err == nil && (earlier == nil || !earlier.Uploaded.After(o.object.Modified)) {
		err = state.Write(ctx, c.State, "cancel/"+c.Stack, &cancellation{o.object.Modified, c.StartedAt})
	}
	if err != nil {
		return err
	}
	stack, err := state.Load(ctx, c.State, c.Stack)
	if err != nil {
		return err
	}
	report, lock := c.report(events.Succeeded), stack.Lock
	if report.Notes, err = c.cancelApps(ctx, &cancellation{o.object.Modified, c.StartedAt}); err != nil {
		return err
	}
	if lock == nil {
		if len(report.Notes) == 0 {
			report.Notes = []events.Problem{problem(events.CodeNothingToCancel, "no run holds the stack. Any upload that was waiting is cancelled")}
		}
		return c.concludeWith(ctx, o, report)
	}
	run, err := c.journal.Run(ctx, lock.Run, 1)
	switch {
	case err != nil:
		return err
	case o.object.Modified.Before(stack.LastUpload.Time):
		report.Warnings = []events.Problem{problem(events.CodeCancelIgnored, "%s was uploaded after this cancel, and goes on", lock.Run)}
	case run != nil && !journal.Cancellable(run.Last().Phase.Kind):
		report.Warnings = []events.Problem{pastCancelling(lock.Run, run)}
	default:
		if err := c.journal.Signal(ctx, lock.Run, journal.Cancel); err != nil {
			return err
		}
		report.Notes = append(report.Notes, cancelling(lock.Run))
	}
	return c.concludeWith(ctx, o, report)
}
