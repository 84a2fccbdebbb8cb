package kit

import (
	"context"
	"sync/atomic"

	"github.com/aws/smithy-go/middleware"

	"updraft/providers"
)

// tally is what the calls of one of a declaration's functions have achieved.
type tally struct{ succeeded, changed atomic.Bool }

type tallyKey struct{}

// tallied runs one of a declaration's functions, and tells whether any of its calls changed something.
func (o *Operation) tallied(run func(*Operation) error) (changed bool, err error) {
	ctx, calls := o.Ctx, new(tally)
	o.Ctx = context.WithValue(ctx, tallyKey{}, calls)
	defer func() { o.Ctx = ctx }()
	err = run(o)
	return calls.changed.Load(), err
}

func noteSuccess(ctx context.Context) {
	if calls, ok := ctx.Value(tallyKey{}).(*tally); ok {
		calls.succeeded.Store(true)
		if !OnlyReads(middleware.GetOperationName(ctx)) {
			calls.changed.Store(true)
		}
	}
}

// enginesToRetry tells whether a throttle goes to the engine, which slows the whole run down, and not to the SDK's
// retries. It does unless the function would have to repeat calls that have succeeded.
func enginesToRetry(ctx context.Context, err error) bool {
	calls, ok := ctx.Value(tallyKey{}).(*tally)
	return ok && !calls.succeeded.Load() && classify(err, nil).Class == providers.Throttled
}

// refusedOutright tells whether a create that was sent once, and has changed nothing, is known to have made nothing.
// Its attempt can then be closed. Resuming it would search for what is not there, and might warn of an orphan.
func (d *definition) refusedOutright(err error) bool {
	switch failure := classify(err, d.Errors); {
	case d.Creation == Token, d.Creation == Repeats, failure.Class == providers.Unclear:
		return false
	case failure.Patient:
		// It can outlast the attempts that a step may make, so it keeps its own where resuming is only a lookup.
		return d.Creation == Mints
	}
	return d.Creation == Mints || Code(err) != ""
}
