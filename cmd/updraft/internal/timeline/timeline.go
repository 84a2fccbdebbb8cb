// Package timeline lays a run's resources out in time, for a terminal or as a page.
package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"updraft/events"
)

const barWidth = 32

// Timeline is a final report, arranged by time.
type Timeline struct {
	Report *events.Report
	// Bars are the resources that had a step, by their start.
	Bars []Bar
	// Path is the critical path, first to last.
	Path []Bar
	Span time.Duration
	// Links lead to the run's executions in the Step Functions console, its children last.
	Links []string
}

// Bar is one resource's step, timed from the start of the run.
type Bar struct {
	events.Resource
	From, To time.Duration
	Critical bool
}

// Took returns how long the step lasted.
func (b Bar) Took() time.Duration { return b.To - b.From }

// Outcome says what was done to the resource.
func (b Bar) Outcome() string {
	switch {
	case b.Drift != "" && b.Action == events.ActionNone:
		return string(b.Drift)
	case b.Status == events.ResourceDone:
		return string(b.Action)
	}
	return string(b.Action) + ", " + string(b.Status)
}

// New arranges a report.
func New(r *events.Report) *Timeline {
	t := &Timeline{Report: r, Span: max(r.FinishedAt.Sub(r.StartedAt), time.Millisecond)}
	for _, resource := range r.Resources {
		if resource.StartedAt.IsZero() {
			continue
		}
		// Clocks differ between functions, and a step that died has no end.
		from := max(resource.StartedAt.Sub(r.StartedAt), 0)
		to := max(cmp.Or(resource.FinishedAt, r.FinishedAt).Sub(r.StartedAt), from)
		t.Bars, t.Span = append(t.Bars, Bar{Resource: resource, From: from, To: to}), max(t.Span, to)
	}
	slices.SortStableFunc(t.Bars, func(a, b Bar) int { return cmp.Compare(a.From, b.From) })
	t.markPath()
	for _, execution := range slices.Concat(r.Executions, r.ChildExecutions) {
		if link := consoleLink(execution); link != "" {
			t.Links = append(t.Links, link)
		}
	}
	return t
}

// markPath walks back from the step that ended last, each time to the need that ended last. A step that
// needed nothing, such as a delete in cleanup, may still have waited for the phase before it.
func (t *Timeline) markPath() {
	latest := func(fits func(Bar) bool) int {
		best := -1
		for i, bar := range t.Bars {
			if !bar.Critical && fits(bar) && (best < 0 || bar.To > t.Bars[best].To) {
				best = i
			}
		}
		return best
	}
	for at := latest(func(Bar) bool { return true }); at >= 0; {
		t.Bars[at].Critical = true
		step := t.Bars[at]
		t.Path = append(t.Path, step)
		at = latest(func(b Bar) bool { return slices.Contains(step.Needs, b.LogicalID) })
		if at < 0 && step.Action == events.ActionDelete {
			at = latest(func(b Bar) bool { return b.Action != events.ActionDelete && b.To <= step.From })
		}
	}
	slices.Reverse(t.Path)
}

// PathTime returns the time spent in the steps of the critical path.
func (t *Timeline) PathTime() time.Duration {
	var sum time.Duration
	for _, bar := range t.Path {
		sum += bar.Took()
	}
	return sum
}

func consoleLink(execution string) string {
	parsed, err := arn.Parse(execution)
	plain := func(r rune) bool {
		return r == ':' || r == '-' || r == '_' || r == '.' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z'
	}
	if err != nil || strings.ContainsFunc(execution, func(r rune) bool { return !plain(r) }) {
		return ""
	}
	host, known := map[string]string{
		"aws": "console.aws.amazon.com", "aws-cn": "console.amazonaws.cn", "aws-us-gov": "console.amazonaws-us-gov.com",
	}[parsed.Partition]
	if !known {
		return ""
	}
	return "https://" + host + "/states/home?region=" + parsed.Region + "#/v2/executions/details/" + execution
}

// Origin says what started the run, who, and when.
func (t *Timeline) Origin() string {
	upload, when := t.Report.Upload, t.Report.StartedAt.UTC().Format("2006-01-02 15:04:05Z")
	if upload.Key == "" {
		return "Started " + when + " by the schedule"
	}
	text := fmt.Sprintf("Started %s by %s, version %s", when, upload.Key, upload.VersionID)
	if upload.By != "" {
		text += ", from " + upload.By
	}
	if asked := t.Report.Approved; asked != nil {
		text += fmt.Sprintf(", approving %s from %s", asked.Upload.Key, cmp.Or(asked.Upload.By, "someone unknown"))
	}
	return text
}

// Text returns the timeline for a terminal, followed by the report's summary.
func (t *Timeline) Text() string {
	var out strings.Builder
	line := func(format string, args ...any) {
		out.WriteString(events.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	line("Run %s", t.Report.Run)
	line("%s", t.Origin())
	for _, link := range t.Links {
		line("Console: %s", link)
	}
	line("")
	idWidth, typeWidth := 0, 0
	for _, bar := range t.Bars {
		idWidth, typeWidth = max(idWidth, len(bar.LogicalID)), max(typeWidth, len(bar.Type))
	}
	for _, bar := range t.Bars {
		from := min(int(bar.From*barWidth/t.Span), barWidth-1)
		cells, mark, fill := max(int(bar.To*barWidth/t.Span)-from, 1), " ", "="
		if bar.Critical {
			mark, fill = "*", "#"
		}
		line("%s %-*s  %-*s  %-6s  %7s %7s  |%-*s|  %s", mark, idWidth, bar.LogicalID, typeWidth, bar.Type, bar.ProvisionedBy,
			"+"+brief(bar.From), brief(bar.Took()), barWidth, strings.Repeat(" ", from)+strings.Repeat(fill, cells), bar.Outcome())
	}
	if len(t.Path) > 0 {
		names := make([]string, len(t.Path))
		for i, bar := range t.Path {
			names[i] = bar.LogicalID
		}
		line("")
		line("Critical path (*), %s of %s: %s", brief(t.PathTime()), brief(t.Span), strings.Join(names, " → "))
		line("")
	}
	if t.Report.AwaitsApproval() {
		return out.String() + t.Report.Text() // the approver needs the plan
	}
	return out.String() + t.Report.Summary()
}

// brief rounds a time to what is worth reading.
func brief(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
