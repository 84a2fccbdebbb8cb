package kit

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/smithy-go/middleware"

	"updraft/providers"
)

// retryEarlyNotFound makes a not-found error Transient where it may only mean "not yet": the service is eventually consistent,
// the resource is new, and nothing in this operation has shown it. Believed, it would orphan the resource.
func (o *Operation) retryEarlyNotFound(err error) error {
	req := o.Request
	if !o.def.Eventual || !o.def.missing(err) || o.memo.Seen || req.Prior.Created.IsZero() || req.Now.Sub(req.Prior.Created) >= o.def.Grace {
		return err
	}
	return Errorf(providers.Transient, "it may be too new to be seen: %w", classify(err, o.def.Errors).Err)
}

// seenKey holds the flag that a successful changing call sets. A read proves less: it may return an empty list.
type seenKey struct{}

// watch makes the operation's calls set memo.Seen.
func (o *Operation) watch() { o.Ctx = context.WithValue(o.Ctx, seenKey{}, &o.memo.Seen) }

// markSeen notes a call that succeeded.
func markSeen(ctx context.Context) {
	if seen, ok := ctx.Value(seenKey{}).(*bool); ok && !OnlyReads(middleware.GetOperationName(ctx)) {
		*seen = true
	}
}

// OnlyReads tells by its name whether an API operation changes nothing.
func OnlyReads(operation string) bool {
	return slices.ContainsFunc([]string{"Get", "List", "Describe", "Head", "BatchGet", "Search"}, func(verb string) bool {
		return strings.HasPrefix(operation, verb)
	})
}
