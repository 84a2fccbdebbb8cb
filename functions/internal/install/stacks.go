package install

import (
	"context"
	"errors"

	"updraft/engine/state"
	"updraft/events"
)

// LoadStack reads a stack's state. For state that must not be used it returns no stack, but the refusal.
func (i *Installation) LoadStack(ctx context.Context, name string) (*state.Loaded, *events.Problem, error) {
	stack, err := state.Load(ctx, i.State, name)
	format, unusable := errors.AsType[*state.FormatError](err)
	switch {
	case !unusable:
		return stack, nil, err
	case format.Newer:
		return nil, new(events.Problemf(events.CodeStateTooNew, "%v", format)), nil
	}
	return nil, new(events.Problemf(events.CodeStateDamaged, "%v", format)), nil
}
