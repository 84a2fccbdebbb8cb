package run

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"updraft/engine/journal"
	"updraft/engine/state"
	"updraft/events"
	"updraft/functions/internal/install"
	"updraft/statemachine"
)

// complete commits a run that has nothing left to do, and reports.
func (c *call) complete(ctx context.Context, run *journal.Run, stack *state.Loaded) error {
	contents, report := run.Conclude()
	if !locks(c.action()) {
		if stack.Serial != run.Header.Serial {
			discountOverlap(report)
		}
		return c.finish(ctx, report)
	}
	if c.action() == events.Forget && run.Header.Options.ImportFile {
		if err := c.writeImportFile(ctx, run.Header.Before, report); err != nil {
			return err
		}
	}
	if won, err := c.commit(ctx, stack, contents); err != nil || !won {
		c.Next = statemachine.NextAdvance
		return err
	}
	return c.finish(ctx, report)
}

// commit stores a stack's contents and releases its lock, in one conditional write. Exports and outputs go
// first, while the lock still orders their writers; whoever settles the run would write the same.
func (c *call) commit(ctx context.Context, stack *state.Loaded, contents state.Contents) (bool, error) {
	err := together(func() error {
		return forEach(stack.Lock.Exports, func(_ int, name string) error { return state.TidyExport(ctx, c.State, name, c.Stack, contents) })
	}, func() error {
		return forEach(stack.Lock.Imports, func(_ int, name string) error { return state.TidyImport(ctx, c.State, name, c.Stack, contents) })
	}, func() error {
		outputs, err := json.MarshalIndent(journal.OutputTexts(contents.Outputs), "", "  ")
		if err != nil {
			return err
		}
		return c.Uploads.Put(ctx, events.OutputsKey(c.Stack), append(outputs, '\n'))
	})
	if err != nil {
		return false, err
	}
	next := stack.State
	next.Lock, next.Contents = nil, contents
	saved, err := stack.Save(ctx, c.State, next)
	return saved != nil, err
}

// finish publishes this run's report, and ends its execution in the state that matches.
func (c *call) finish(ctx context.Context, report *events.Report) error {
	report, err := c.publish(ctx, c.Start, report)
	if err != nil {
		return err
	}
	c.end(report)
	return nil
}

func (c *call) end(report *events.Report) {
	c.Summary = summarize(report, install.ReportKey(c.Start))
	switch report.Status {
	case events.Succeeded, events.Superseded:
		c.Next = statemachine.NextSucceeded
	case events.Refused:
		c.Next = statemachine.NextRefused
	case events.RolledBack, events.Cancelled:
		c.Next = statemachine.NextRolledBack
	default:
		c.Next = statemachine.NextFailed
	}
}

func summarize(report *events.Report, key string) *statemachine.Summary {
	summary := &statemachine.Summary{Stack: report.Stack, Action: string(report.Action), Status: string(report.Status), Report: key, Resources: map[string]int{}}
	for _, row := range report.Resources {
		if row.Drift != "" && report.Action == events.Drift {
			summary.Resources[string(row.Drift)]++
		} else {
			summary.Resources[string(row.Action)]++
		}
	}
	if report.Status == events.Succeeded || report.Status == events.Superseded {
		return summary
	}
	first := events.Problem{Code: strings.ToUpper(string(report.Status))}
	if len(report.Errors) > 0 {
		first = report.Errors[0]
	}
	// Step Functions takes 256 characters of an error, and 32,768 of a cause.
	summary.Error, summary.Cause = first.Code, first.Message
	if first.LogicalID != "" {
		summary.Error, summary.Cause = clip(first.Code+": "+first.LogicalID, 250), first.LogicalID+": "+first.Message
	}
	summary.Cause = fmt.Sprintf("%s (%s; report: %s)", clip(summary.Cause, 4000), report.Status, key)
	return summary
}

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

// publish gives a run its final report, once, and returns the one that stands. The marker goes last, so that
// sweep repeats all this if the call dies: an announcement can come twice, but is not lost.
func (c *call) publish(ctx context.Context, start statemachine.Start, report *events.Report) (*events.Report, error) {
	if report.FinishedAt.IsZero() {
		report.FinishedAt = c.Now().UTC()
	}
	c.listExecutions(report)
	body, err := install.Encode(report)
	if err != nil {
		return nil, err
	}
	key, written := install.ReportKey(start), ""
	// The latest report is written beside the run's own, so that whoever sees one soon sees the other.
	err = together(
		func() (err error) { written, err = c.Uploads.PutIf(ctx, key, body, ""); return err },
		func() error { return c.showLatest(ctx, report, false) })
	if err == nil && written == "" {
		if report, err = c.ReadReport(ctx, key); err == nil && report == nil {
			err = fmt.Errorf("%s was deleted while it was being written", key)
		}
		if err == nil {
			err = c.showLatest(ctx, report, true)
		}
	}
	if err != nil {
		return nil, err
	}
	c.nudge(ctx, start)
	c.announce(ctx, report, key)
	return report, c.State.Delete(ctx, install.MarkerKey(start))
}

func (c *call) listExecutions(report *events.Report) {
	legs := 0
	if report.Run == c.Run {
		legs = c.Leg
	}
	for leg := len(report.Executions); leg <= legs; leg++ {
		report.Executions = append(report.Executions, c.ExecutionARN(report.Run, leg))
	}
}

func (c *call) showRunning(ctx context.Context, report *events.Report) error {
	c.listExecutions(report)
	return c.showLatest(ctx, report, false)
}

// showLatest writes <action>.json and .txt, unless a later run has them. A run's final report stays, unless
// correct is set.
func (c *call) showLatest(ctx context.Context, report *events.Report, correct bool) error {
	object, err := c.Uploads.Get(ctx, events.LatestReportKey(report.Stack, report.Action))
	if err != nil {
		return err
	}
	return c.showOver(ctx, object, report, correct)
}

// showOver is showLatest, given an earlier read of <action>.json.
func (c *call) showOver(ctx context.Context, object *state.Object, report *events.Report, correct bool) error {
	if events.SharesAppName(report.Run, report.Stack, report.Upload.Key) {
		return nil
	}
	key := events.LatestReportKey(report.Stack, report.Action)
	body, err := install.Encode(report)
	for err == nil {
		var shown events.Report
		etag := ""
		if object != nil {
			etag = object.ETag
			_ = json.Unmarshal(object.Body, &shown) // what is no report is written over
		}
		switch own := shown.Run == report.Run; {
		case !own && (shown.StartedAt.After(report.StartedAt) && shown.Status != events.Superseded || report.Status == events.Superseded && object != nil),
			own && report.Status == events.Running && (shown.Status != events.Running || string(object.Body) == string(body)):
			return nil
		case own && shown.Status != events.Running && !correct:
			return c.Uploads.Put(ctx, events.TextReportKey(report.Stack, report.Action), []byte(shown.Text()))
		}
		if etag, err = c.Uploads.PutIf(ctx, key, body, etag); etag != "" {
			return c.Uploads.Put(ctx, events.TextReportKey(report.Stack, report.Action), []byte(report.Text()))
		}
		if err == nil {
			object, err = c.Uploads.Get(ctx, key)
		}
	}
	return err
}
