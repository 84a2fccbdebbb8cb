package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
)

// ResolvePolicies gives the values of a step's UpdatePolicy and CreationPolicy, by path.
func ResolvePolicies(step *Step, records Records) (value.Map, error) {
	var policies value.Map
	for _, path := range slices.Sorted(maps.Keys(step.Resource.Policies)) {
		v, err := template.Evaluate(step.Resource.Policies[path], records)
		if err == nil && HasReference(v) {
			v, err = records.World.plainReferences(v)
		}
		switch {
		case err == nil:
			policies = set(policies, path, v)
		case step.Restore == nil: // Going back must not depend on a policy.
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return policies, nil
}

// checkPolicies warns where the route keeps a policy from the SDK provider that would carry it out.
func (j *judge) checkPolicies() {
	if j.Action == events.ActionNone || j.Route.Route != events.CloudControl || j.step.Restore != nil || len(j.step.Resource.Policies) == 0 {
		return
	}
	j.Warnings = append(j.Warnings, problem(events.CodeUpdatePolicyIgnored, "",
		"%s is not applied, because the resource is on Cloud Control, which changes it in one step. To apply it, move the resource to the SDK provider",
		strings.Join(slices.Sorted(maps.Keys(j.step.Resource.Policies)), ", ")))
}
