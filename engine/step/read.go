package step

import (
	"context"
	"slices"
	"time"

	"updraft/engine/plan"
	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/value"
	"updraft/events"
	"updraft/providers"
)

const (
	// readPatience is how long a read is tried again. It outlasts the time for which "not found" is doubted after a
	// create, and leaves the call time for its result.
	readPatience     = 40 * time.Second
	longestReadPause = 4 * time.Second
)

// observe reads a resource. A read changes nothing, so it has no intent, and is retried within the call.
func (x *execution) observe(ctx context.Context, record *state.Record) (providers.Observation, error) {
	via := route.Existing(record.Type, record.Route())
	req := NewRequest(&x.part.Context, x.step.Resource.Address, record, via)
	req.Importing = x.step.Kind == plan.Import
	for _, sibling := range x.step.Siblings {
		req.Siblings = append(req.Siblings, *providerRecord(sibling, events.CloudControl))
	}
	inner, cancel := bounded(ctx)
	defer cancel()
	for wait := time.Second; ; wait = min(2*wait, longestReadPause) {
		req.Now = x.Now()
		seen, err := x.account.Provider(record.Type, via).Read(inner, req)
		class := providers.ClassOf(err)
		if err == nil || class != providers.Throttled && class != providers.Transient && class != providers.Unclear || x.Now().Sub(x.began)+wait > readPatience {
			return seen, err
		}
		time.Sleep(x.jitter(wait))
	}
}

// inspect looks for drift.
func (x *execution) inspect(ctx context.Context) error {
	row := &x.entry.Row
	seen, err := x.observe(ctx, x.step.Prior)
	switch {
	case err == nil:
		found := compare(x.step.Prior, &seen, x.redactor())
		row.Differences, x.entry.Observed, x.entry.Ignored = found.differences, found.observed, found.ignored
		if row.Drift = events.InSync; len(row.Differences) > 0 {
			row.Drift = events.Modified
		}
	case providers.ClassOf(err) == providers.NotFound:
		row.Drift = events.Deleted
	default:
		row.Drift = events.DriftUnknown
		return x.fail(ctx, x.problem("READ_FAILED", "%v", err))
	}
	return x.finish(ctx, events.ResourceDone)
}

// adopt records an existing resource. The record holds the account's values where they differ from the
// template's, so that the next deploy shows and makes the difference.
func (x *execution) adopt(ctx context.Context) error {
	x.entry.Row.Action = events.ActionImport
	properties, err := x.resolve(ctx)
	if err != nil {
		return x.fail(ctx, x.problem("UNRESOLVED_VALUE", "%v", err))
	}
	var unknown []string
	for key, v := range properties {
		if value.HasUnknown(v) {
			unknown = append(unknown, key)
		}
	}
	verdict := plan.Judge(&x.part.Context, x.step, nil, value.Without(properties, unknown...), "")
	if len(verdict.Errors) > 0 {
		return x.fail(ctx, verdict.Errors...)
	}
	record := x.draft(nil, &verdict)
	record.Imported, record.Attributes, x.work.Draft = true, value.Map{}, record
	switch {
	case route.Inert(record.Type):
		record = x.inert(record)
	case route.Custom(record.Type):
		record.Identify(x.step.ImportID, x.step.ImportID, x.redactor())
	default:
		seen, refusal := x.find(ctx, record)
		if refusal != nil {
			return x.fail(ctx, *refusal)
		}
		record = x.identified(record, &seen.Identity)
		for _, key := range unknown {
			record.Properties = value.With(record.Properties, []string{key}, x.redactor().Mark(seen.Properties[key]))
		}
		seen.Differences = slices.DeleteFunc(seen.Differences, func(d providers.Difference) bool {
			return slices.ContainsFunc(unknown, func(key string) bool { return value.Under(d.Path, key) })
		})
		found := compare(record, &seen, x.redactor())
		x.entry.Row.Differences, record.Properties = found.differences, value.Apply(record.Properties, found.observed)
		if len(found.differences) > 0 {
			x.warn(x.problem("IMPORT_DIFFERS", "it differs from the template in %d places. The next deploy makes it match the template", len(found.differences)))
		}
	}
	x.entry.Record = record
	return x.finish(ctx, events.ResourceDone)
}

// find reads the resource to import. CloudFormation's physical id is what Ref gives, which is not always the
// identifier, so the template's name is tried too.
func (x *execution) find(ctx context.Context, draft *state.Record) (providers.Observation, *events.Problem) {
	refuse := func(code, format string, args ...any) (providers.Observation, *events.Problem) {
		refusal := x.problem(code, format, args...)
		return providers.Observation{}, &refusal
	}
	read := func(id string) (providers.Observation, error) {
		record := draft.Copy()
		record.PhysicalID = id
		seen, err := x.observe(ctx, record)
		if seen.PhysicalID == "" {
			seen.PhysicalID = id
		}
		return seen, err
	}
	given, address := x.step.ImportID, x.step.Resource.Address
	var seen providers.Observation
	var err error
	if given != "" {
		if seen, err = read(given); err == nil {
			return seen, nil
		}
	}
	if identifier, ok := x.account.Provider(draft.Type, draft.Route()).(providers.Identifier); ok {
		req := NewRequest(&x.part.Context, address, nil, draft.Route())
		req.Type, req.Desired, req.Now = draft.Type, plain(plan.SentOf(draft)), x.Now()
		id, identifyErr := identifier.Identify(ctx, req)
		if id != "" {
			if seen, identifyErr = read(id); identifyErr == nil && (given == "" || seen.Ref == given) {
				return seen, nil
			}
		}
		if given == "" {
			err = identifyErr
		}
	}
	switch {
	case err == nil:
		return refuse("IMPORT_ID_REQUIRED", "the template names no existing resource. Give its physical id with --resource %s=ID", address)
	case providers.ClassOf(err) == providers.NotFound:
		return refuse("IMPORT_NOT_FOUND", "there is no such %s: %v. Check the id, or import without this resource and deploy it afterwards", draft.Type, err)
	}
	return refuse("READ_FAILED", "%v", err)
}
