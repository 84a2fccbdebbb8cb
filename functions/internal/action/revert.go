package action

import (
	"context"

	"updraft/engine/plan"
)

// revert reads the stack, and puts what has drifted back as it is recorded.
type revert struct{ defaults }

func (revert) Decide(ctx context.Context, in *Input) (Decision, error) {
	return decide(ctx, in, from(plan.Inspect))
}
