package template

import (
	"maps"
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
	"updraft/providers/coverage"
)

// readPolicies keeps the parts of UpdatePolicy and CreationPolicy that the type's provider carries out. The rest of
// an UpdatePolicy is warned about, and the rest of a CreationPolicy refused.
func (s *site) readPolicies(d *declaration) {
	if left, line := s.keepPolicy(d, "UpdatePolicy", true); left != "" {
		s.warn(events.CodeUpdatePolicyIgnored, line, "%s is not applied to this type: the resource is updated in one step, with no rolling update, traffic shifting or wait for signals", left)
	}
	what, line := "a WaitCondition", d.Line
	if d.Type != WaitConditionType {
		var left string
		if left, line = s.keepPolicy(d, "CreationPolicy", !s.in.SkipSignals); left == "" {
			return
		}
		what = "a CreationPolicy"
	}
	if s.in.SkipSignals {
		s.warn(events.CodeSignalSkipped, line, "%s is not waited for, because of skip-signals: what depends on this resource may start before it is ready", what)
	} else {
		s.fail(events.CodeUnsupportedSignal, line, "%s waits for a signal that only CloudFormation can receive; remove it, or deploy with the option skip-signals to go on without waiting", what)
	}
}

// keepPolicy names the parts of a policy that hold something and are not kept.
func (s *site) keepPolicy(d *declaration, attribute string, wanted bool) (left string, line int) {
	n := d.node.Get(attribute)
	if n == nil {
		return "", 0
	}
	parts := map[string]any{attribute: s.reduce(n)}
	if fields, is := parts[attribute].(map[string]any); is && !isCall(fields) {
		clear(parts)
		for key, part := range fields {
			parts[attribute+"."+key] = part
		}
	}
	var others []string
	provider := coverage.Lookup(d.Type)
	for _, path := range slices.Sorted(maps.Keys(parts)) {
		switch {
		case !value.Some(parts[path], func(leaf any) bool { return !isNoValue(leaf) }):
		case wanted && provider != nil && slices.Contains(provider.Policies, path):
			if d.Policies == nil {
				d.Policies = value.Map{}
			}
			d.Policies[path] = parts[path]
		default:
			others = append(others, path)
		}
	}
	return strings.Join(others, ", "), n.Line
}
