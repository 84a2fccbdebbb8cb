package run

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"updraft/events"
)

// announce emits a finished run's events, message and metrics. The run stands whatever becomes of them, so a
// failure is logged and counted.
func (c *call) announce(ctx context.Context, report *events.Report, key string) {
	drift := events.NewDriftFound(report, key)
	err := together(
		func() error { return emit(ctx, c, events.RunFinishedType, events.NewRunFinished(report, key)) },
		func() error {
			switch {
			case report.Action == events.Diff:
			case slices.ContainsFunc(report.Stacks, func(s events.StackRun) bool { return alarming(s.Status) }): // that stack has told of it
			case report.Upload.Key == "" && len(report.Errors) > 0 && report.Errors[0].Code == events.CodeStackNotFound: // destroyed before its turn
			case alarming(report.Status):
				return c.notify(ctx, fmt.Sprintf("%s %s: %s", report.Action, report.Status, report.Stack), c.failureMessage(report, key))
			case report.Action == events.Drift:
				return c.announceDrift(ctx, report, drift)
			}
			return nil
		},
		func() error {
			if report.Status == events.Refused || report.Action != events.Revert && report.Action != events.Accept {
				return nil
			}
			return c.forgetDrift(ctx, report)
		})
	if err != nil {
		c.Log.ErrorContext(ctx, "run not announced", "stack", report.Stack, "run", report.Run, "error", err)
	}
	count := func(condition bool) float64 {
		if condition {
			return 1
		}
		return 0
	}
	c.measure(ctx, report, []metric{
		{"Runs", "Count", 1},
		{"FailedRuns", "Count", count(report.Status == events.Failed || report.Status == events.RolledBack)},
		{"RefusedRuns", "Count", count(report.Status == events.Refused)},
		{"UnannouncedRuns", "Count", count(err != nil)},
		{"DriftedResources", "Count", count(report.Action == events.Drift) * float64(drift.Modified+drift.Deleted)},
		{"UnreadResources", "Count", count(report.Action == events.Drift) * float64(unread(report))},
		{"Duration", "Seconds", report.FinishedAt.Sub(report.StartedAt).Seconds()},
	})
}

// unread counts the resources whose read failed.
func unread(report *events.Report) int {
	count := 0
	for _, row := range report.Resources {
		if row.Drift == events.DriftUnknown && row.Status == events.ResourceFailed {
			count++
		}
	}
	return count
}

func alarming(status events.Status) bool {
	return status == events.Failed || status == events.RolledBack || status == events.Refused
}

func (c *call) announceDrift(ctx context.Context, report *events.Report, drift events.DriftFound) error {
	news, remember, err := c.newDrift(ctx, report)
	if err == nil && drift.Modified+drift.Deleted > 0 {
		err = emit(ctx, c, events.DriftFoundType, drift)
	}
	if err == nil && news {
		var text strings.Builder
		fmt.Fprintf(&text, "The stack %s has drifted: %d modified, %d deleted.\n\n", report.Stack, drift.Modified, drift.Deleted)
		for _, resource := range drift.Resources {
			fmt.Fprintf(&text, "  %s: %s %s\n", events.Printable(resource.LogicalID), resource.Drift, events.Printable(strings.Join(resource.Paths, ", ")))
		}
		if more := drift.Modified + drift.Deleted - len(drift.Resources); more > 0 {
			fmt.Fprintf(&text, "  and %d more\n", more)
		}
		fmt.Fprintf(&text, "\nTo put the account back: updraft revert %s\nTo keep the changes:     updraft accept %[1]s\nReport: s3://%s/%s\n", report.Stack, c.Settings.Bucket, drift.ReportKey)
		err = c.notify(ctx, "drift: "+report.Stack, text.String())
	}
	if err != nil {
		return err
	}
	return remember()
}

func (c *call) failureMessage(report *events.Report, key string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The %s of %s ended as %s.\n\n", report.Action, report.Stack, report.Status)
	for _, cause := range report.Errors[:min(len(report.Errors), 5)] {
		fmt.Fprintf(&text, "  %s %s: %s\n", cause.Code, events.Printable(cause.LogicalID), clip(events.Printable(cause.Message), 1000))
	}
	fmt.Fprintf(&text, "\nTo see what happened: updraft history %s %s\nTo go on: fix the cause and upload again.\n", report.Stack, report.Run)
	if report.Status == events.Failed && report.Action == events.Deploy && len(report.Stacks) == 0 {
		fmt.Fprintf(&text, "To go back: updraft rollback %s\n", report.Stack)
	}
	fmt.Fprintf(&text, "Report: s3://%s/%s\n", c.Settings.Bucket, key)
	return text.String()
}

func (c *call) notify(ctx context.Context, subject, message string) error {
	if c.Settings.TopicARN == "" {
		return nil
	}
	subject = "Updraft " + subject
	// SNS takes a subject of under 100 characters.
	_, err := sns.NewFromConfig(c.Own).Publish(ctx, &sns.PublishInput{TopicArn: &c.Settings.TopicARN, Subject: aws.String(subject[:min(len(subject), 99)]), Message: &message})
	return err
}

func emit[T events.RunFinished | events.DriftFound](ctx context.Context, c *call, detailType string, detail T) error {
	text, err := json.Marshal(detail)
	if err != nil {
		return err
	}
	out, err := eventbridge.NewFromConfig(c.Own).PutEvents(ctx, &eventbridge.PutEventsInput{Entries: []types.PutEventsRequestEntry{{
		Source: aws.String(events.Source), DetailType: &detailType, Detail: aws.String(string(text)), Resources: []string{c.Settings.StateMachineARN},
	}}})
	if err == nil && out.FailedEntryCount > 0 && len(out.Entries) > 0 {
		err = fmt.Errorf("put the event %q: %s", detailType, aws.ToString(out.Entries[0].ErrorMessage))
	}
	return err
}

type metric struct {
	Name, Unit string
	value      float64
}

// measure logs the run in CloudWatch's embedded metric format.
func (c *call) measure(ctx context.Context, report *events.Report, metrics []metric) {
	type directive struct {
		Namespace  string
		Dimensions [][]string
		Metrics    []metric
	}
	attrs := []slog.Attr{
		slog.Any("_aws", struct {
			Timestamp         int64
			CloudWatchMetrics []directive
		}{c.Now().UnixMilli(), []directive{{"Updraft", [][]string{{"installation", "action"}}, metrics}}}),
		slog.String("installation", c.Settings.Bucket), slog.String("action", string(report.Action)),
		slog.String("stack", report.Stack), slog.String("run", report.Run), slog.String("status", string(report.Status)),
	}
	if len(report.Errors) > 0 && report.Errors[0].LogicalID != "" {
		attrs = append(attrs, slog.String("logicalId", report.Errors[0].LogicalID))
	}
	for _, m := range metrics {
		attrs = append(attrs, slog.Float64(m.Name, m.value))
	}
	c.Log.LogAttrs(ctx, slog.LevelInfo, "run finished", attrs...)
}
