package action

import (
	"context"

	"updraft/engine/plan"
)

// accept reads the stack, and takes the account's values into its records.
type accept struct{ defaults }

func (accept) Decide(ctx context.Context, in *Input) (Decision, error) {
	return decide(ctx, in, from(plan.Inspect))
}
