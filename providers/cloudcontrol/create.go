package cloudcontrol

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol/types"

	"updraft/providers"
	"updraft/schema"
)

var errPossibleOrphan = errors.New("a resource may have been left in the account")

// writable returns properties in the types that Cloud Control demands. It leaves out read-only ones, which a create
// would take for the identifier.
func writable(t *schema.Type, props providers.Properties) (object, error) {
	coerced, err := t.Coerce(without(props, t.ReadOnly))
	if err != nil {
		return nil, &providers.Error{Class: providers.Invalid, Err: err}
	}
	return coerced, nil
}

func (p *provider) prepareCreate(ctx context.Context, t *schema.Type, req *providers.Request, m *memo) (name string, err error) {
	desired, err := writable(t, req.Desired)
	if err != nil {
		return "", err
	}
	generated := generateName(t, req, desired)
	addOwnTags(t, req, desired)
	if m.Document, err = encode(desired); err != nil {
		return "", err
	}
	name = joined(t.NameProperties, desired)
	if m.Expected = namedIdentifier(t, req.Scope, desired); m.Expected == "" {
		return name, nil
	}
	if generated {
		m.Before = free // Nobody else has its random part.
		return name, nil
	}
	_, err = p.get(ctx, t, m.Expected, leaveThrottles)
	switch class := providers.ClassOf(err); {
	case err == nil && namedBy(t) && !slices.Contains(req.Held, m.Expected):
		return "", fail(providers.AlreadyExists, "%s already exists: %s", m.Expected, takenRemedy)
	case err == nil:
		// A setting on another resource reads as present whenever that resource is. Its handler decides.
		m.Before = taken
	case class == providers.NotFound:
		m.Before = free
	case class == providers.Throttled:
		return "", err
	}
	return name, nil
}

// leftover is a resource that a failed create left, and the failure.
type leftover struct {
	Identifier string          `json:"identifier"`
	Class      providers.Class `json:"class"`
	Message    string          `json:"message"`
}

// createFailed works out whether a create that failed left a resource of ours.
func (o *operation) createFailed(ctx context.Context, event *types.ProgressEvent) (providers.Result, error) {
	failure, id := handlerFailure(providers.Create, event), aws.ToString(event.Identifier)
	if slices.Contains(o.req.Held, id) && failure.Class == providers.AlreadyExists {
		failure.Err = fmt.Errorf("%w: another resource of this stack holds it, and Cloud Control cannot take one over: "+
			"keep that resource's logical id, or remove it in a deploy of its own", failure.Err)
	} else if failure.Class == providers.AlreadyExists {
		failure.Err = fmt.Errorf("%w: %s", failure.Err, takenRemedy)
	}
	// After these the identifier is that of a resource which was there before.
	if id == "" || failure.Class == providers.AlreadyExists || event.ErrorCode == types.HandlerErrorCodeResourceConflict ||
		slices.Contains(o.req.Held, id) || o.Before == taken && id == o.Expected {
		return providers.Result{}, failure
	}
	// A handler that waited in vain for a resource had made it.
	if event.ErrorCode != types.HandlerErrorCodeNotStabilized {
		live, err := o.p.get(ctx, o.t, id)
		switch class, owner := providers.ClassOf(err), tagsIn(o.t, live)[providers.OwnerTag]; {
		case class == providers.NotFound, owner != "" && owner != o.req.Owner:
			return providers.Result{}, failure
		case (class == providers.Throttled || class == providers.Transient) && o.Reads < maxReads:
			o.Reads++
			return o.pending(o.readPause()), nil
		case err != nil, id == o.Expected && o.Before != free:
			failure.Err = fmt.Errorf("%w; %w, as %s", failure.Err, errPossibleOrphan, id)
			return providers.Result{}, failure
		}
	}
	if failure.Class != providers.Throttled && failure.Class != providers.Transient {
		return providers.Result{Identity: providers.Identity{PhysicalID: id}}, failure
	}
	// The next attempt would collide with what this one left, or orphan it.
	o.Leftover, o.RequestToken = &leftover{id, failure.Class, failure.Error()}, ""
	return o.removeLeftover(ctx)
}

func (o *operation) removeLeftover(ctx context.Context) (providers.Result, error) {
	left := o.Leftover
	o.resumed = true
	event, err := o.progress(ctx, func(ctx context.Context) (*types.ProgressEvent, error) {
		return o.sendDelete(ctx, left.Identifier, o.req.Token+"-leftover")
	})
	if event == nil && err == nil {
		return o.pending(o.pollPause()), nil
	}
	if event != nil && event.OperationStatus != types.OperationStatusSuccess {
		err = handlerFailure(providers.Delete, event)
	}
	if err == nil || providers.ClassOf(err) == providers.NotFound {
		return providers.Result{}, &providers.Error{Class: left.Class, Spent: true, Err: errors.New(left.Message)}
	}
	return providers.Result{Identity: providers.Identity{PhysicalID: left.Identifier}}, &providers.Error{
		Class: providers.Terminal, Spent: true,
		Err: fmt.Errorf("%s; and deleting the unfinished resource, to try again, failed: %w", left.Message, err),
	}
}
