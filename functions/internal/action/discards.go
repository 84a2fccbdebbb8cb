package action

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"updraft/engine/plan"
	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/step"
	"updraft/events"
	"updraft/providers"
)

// unusedFor is how long after a failed deploy its resources are taken to be unused, where they cannot be asked.
const unusedFor = time.Hour

// checkDiscards refuses to delete, unasked, what an incomplete deploy made and someone has used since.
func (p *planner) checkDiscards(ctx context.Context, decided *plan.Plan) {
	if len(decided.Discards) == 0 || len(decided.Errors) > 0 {
		return
	}
	// What a custom resource of the stack has put there, as a bucket deployment does, is no sign of use.
	seeded := map[string]bool{}
	for _, record := range p.in.Stack.Resources {
		for _, read := range record.Reads {
			seeded[read] = seeded[read] || route.Custom(record.Type)
		}
	}
	signs := make([]string, len(decided.Discards))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, each := range decided.Discards {
		group.Go(func() error { signs[i] = p.signOfUse(ctx, each, seeded[each.Address]); return nil })
	}
	_ = group.Wait()
	for i, each := range decided.Discards {
		if signs[i] == "" {
			continue
		}
		refusal := events.Problem{Code: events.CodeStatefulDelete, LogicalID: each.Address, Message: fmt.Sprintf(
			"this would delete %s, which an incomplete deploy made, and %s. To keep it, deploy a template that has it as it is. If it may go, add --allow-delete %s",
			each.Record.PhysicalID, signs[i], each.Address)}
		if p.in.Traits().Preview {
			refusal.Message = "the real run would be refused: " + refusal.Message
			p.Warnings = append(p.Warnings, refusal)
		} else {
			p.Errors = append(p.Errors, refusal)
		}
	}
}

// signOfUse returns "" for a resource that may go. Only a service can say what it holds, whichever route made it.
func (p *planner) signOfUse(ctx context.Context, each state.Retiring, seeded bool) string {
	record, now := each.Record, p.in.Own.Now()
	recent := now.Sub(cmp.Or(record.LeftAt, record.Created)) <= unusedFor
	if recent && seeded {
		return ""
	}
	if checker, ok := p.lookups.Provider(record.Type, events.SDK).(providers.DataChecker); ok {
		req := step.NewRequest(&p.request.Context, each.Address, record, events.SDK)
		req.Op, req.Now = providers.Delete, now
		switch holds, err := checker.HoldsData(ctx, req); {
		case err == nil && holds:
			return "which holds data"
		case err == nil:
			return ""
		}
	}
	if recent {
		return ""
	}
	return "which has been there for over an hour, so it may hold data"
}
