package plan

import (
	"path"
	"strings"

	"updraft/events"
	"updraft/providers"
	"updraft/schema"
)

// warnOfStackQuery warns of a resource that would ask CloudFormation about this stack.
func (j *judge) warnOfStackQuery(c *Context) {
	holder, _ := path.Split(j.step.Resource.Address)
	if j.Action != events.ActionNone && schema.NeedsRealStack(j.step.Resource.Type, j.properties, c.NestedIDs.Of(c.StackID, strings.TrimSuffix(holder, "/"))) {
		j.Warnings = append(j.Warnings, problem(events.CodeSettingIgnored, "",
			"it takes its members from CloudFormation, which does not have this stack. Give it a ResourceQuery of the type TAG_FILTERS_1_0, on the tag %s", providers.StackTag))
	}
}
