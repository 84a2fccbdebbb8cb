package publish

import (
	"fmt"
	"strings"

	"updraft/events"
	"updraft/statemachine"
)

// Summary is what an execution ends with. key is where the report is.
func Summary(report *events.Report, key string) *statemachine.Summary {
	summary := &statemachine.Summary{Stack: report.Stack, Action: string(report.Action), Status: string(report.Status), Report: key, Resources: map[string]int{}}
	for _, row := range report.Resources {
		if row.Drift != "" && report.Action.Traits().Drift == events.ReportsDrift {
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
