package action

import (
	"context"

	"updraft/engine/plan"
)

// rollback undoes a deploy that did not complete.
type rollback struct{ defaults }

func (rollback) Decide(ctx context.Context, in *Input) (Decision, error) {
	return decide(ctx, in, from(plan.Rollback))
}
