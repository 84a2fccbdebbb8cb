package action

import (
	"context"

	"golang.org/x/sync/errgroup"

	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/events"
)

// checkStateDeleted looks for signs that a stack without a state file once had one. A deploy would then make every
// resource that has a generated name a second time. An import makes nothing, and is one way to mend that.
func (p *planner) checkStateDeleted(ctx context.Context) (found plan.Findings, err error) {
	own, stack := p.in.Own, p.in.Start.Stack
	if p.in.Stack.Serial > 0 {
		return found, nil
	}
	var version string
	var versioned bool
	var current, outputs *state.Object
	var group errgroup.Group
	group.Go(func() (err error) { version, versioned, err = state.Deleted(ctx, own.State, stack); return err })
	group.Go(func() (err error) { outputs, err = own.Uploads.Head(ctx, events.OutputsKey(stack)); return err })
	if err := group.Wait(); err != nil || version == "" && (versioned || outputs == nil) {
		return found, err
	}
	// Another run may have written the first state since this one looked. Taking the lock then finds that out.
	if current, err = own.State.Head(ctx, state.Key(stack)); err != nil || current != nil {
		return found, err
	}
	if version == "" {
		found.Warnings = []events.Problem{events.Problemf(events.CodeStateDeleted,
			"a stack %s was here before, and no version of its state is left. If its resources still exist, import them: a deploy makes new ones", stack)}
		return found, nil
	}
	deleted := []events.Problem{events.Problemf(events.CodeStateDeleted,
		"the state of %s was deleted while it held resources, and a deploy would make them again. Restore it with: aws s3api copy-object --bucket %s --key %s --copy-source '%[2]s/%[3]s?versionId=%[4]s'. "+
			"To start afresh, restore it and then forget the stack", stack, own.State.Name, state.Key(stack), version)}
	if traits := p.in.Traits(); traits.Template && !traits.Provisions {
		return plan.Findings{Warnings: deleted}, nil
	}
	return plan.Findings{Errors: deleted}, nil
}
