package main

import (
	"regexp"
	"slices"
	"strings"

	"updraft/events"
	"updraft/infra/checks/internal/trial"
)

// cause pairs one of CloudFormation's refusals with what ours must say: one of the codes, and each thing that
// the pattern captures.
type cause struct{ pattern, codes string }

func causes() []cause {
	return []cause{
		{`Unresolved resource dependencies \[(\w+)`, "UNKNOWN_REFERENCE SKIPPED_RESOURCE"},
		{`Circular dependency between resources: \[(\w+)`, "CIRCULAR_DEPENDENCY"},
		{`does not support attribute \{(.+?)\}`, "UNKNOWN_ATTRIBUTE"},
		{`Unable to get mapping for (\w+)::`, "MAPPING_NOT_FOUND"},
		{`Parameters: \[(\w+).*must have values`, "MISSING_PARAMETER"},
		{`Parameters: \[(\w+).*do not exist`, "UNKNOWN_PARAMETER"},
		{`Parameter '(\w+)' must`, "INVALID_PARAMETER"},
		{`The property \{/(\w+)\} is required`, "MISSING_PROPERTY"},
		{`No export named (\S+) found`, "EXPORT_NOT_FOUND"},
		{`Resource name (\S+) is non (alphanumeric)`, "INVALID_TEMPLATE"},
		{`Invalid template resource property '(.+)'`, "INVALID_TEMPLATE"},
		{`must contain a (\w+)`, "INVALID_TEMPLATE"},
		{`At least one (Resources) member`, "INVALID_TEMPLATE"},
		{`Every (Mapping)s `, "INVALID_TEMPLATE"},
		{`'(null)' values are not allowed`, "INVALID_TEMPLATE"},
		{`(Fn::\w+) (?:object )?requires`, "INVALID_FUNCTION"},
	}
}

// checkRefusal checks that a template which CloudFormation rejected is refused, for the same cause.
func (r *replay) checkRefusal(report *events.Report) {
	if report.Status != events.Refused && report.Status != events.RolledBack {
		r.fault("the deploy ended as %s, but CloudFormation rejects the template: %s", report.Status, r.Error)
		return
	}
	for _, c := range causes() {
		match := regexp.MustCompile(c.pattern).FindStringSubmatch(r.AWSMessage)
		if match == nil {
			continue
		}
		if !slices.ContainsFunc(report.Errors, func(ours events.Problem) bool {
			said := strings.ToLower(ours.LogicalID + " " + ours.Message)
			unsaid := func(word string) bool { return !strings.Contains(said, strings.ToLower(word)) }
			return slices.Contains(strings.Fields(c.codes), ours.Code) && !slices.ContainsFunc(match[1:], unsaid)
		}) {
			r.fault("%v; CloudFormation gives another cause: %s", trial.Outcome(report), r.AWSMessage)
		}
		return
	}
	r.remarks = append(r.remarks, "the cause is not compared. CloudFormation's: "+r.Error+". Here: "+trial.Outcome(report).Error())
}
