package step

import (
	"context"
	"slices"

	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/events"
)

// checkRules asks the run's rules again, now that the values and the action are known, and returns their refusals.
// A rollback is never held up: it puts back what was there.
func (x *execution) checkRules(ctx context.Context, prior *state.Record, verdict *plan.Verdict) []events.Problem {
	c, resource := &x.part.Context, &x.step.Resource
	if len(c.Rules) == 0 || verdict.Action == events.ActionNone || x.part.Kind == plan.RollingBack {
		return nil
	}
	subject := plan.Subject{Address: resource.Address, Type: resource.Type, Line: resource.Line, Actions: []events.ResourceAction{verdict.Action}, After: verdict.Sent}
	if prior != nil && !prior.Missing {
		subject.Before = plan.SentOf(prior)
	}
	ruling := x.Rules.Judge(ctx, c, []plan.Subject{subject})
	x.entry.Warnings = slices.Concat(x.entry.Warnings, ruling.Warnings)
	refusals := slices.Concat(ruling.Broken, ruling.Denials)
	for _, asking := range ruling.Approvals {
		if c.Approved == nil {
			refusals = append(refusals, x.problem(events.CodePolicyDenied,
				"this needs approval, which its plan did not foresee. Deploy with approval: always to ask for it. Now %s", asking.Message))
		}
	}
	return refusals
}
