package step

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"updraft/engine/plan"
	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/value"
	"updraft/providers"
)

// readIgnored finds the account's values under ignore-drift that an update is to leave as they are: all but those
// that the template itself changes. A revert has read them already.
func (x *execution) readIgnored(ctx context.Context, prior, draft *state.Record) ([]value.Edit, error) {
	if len(draft.IgnoreDrift) == 0 || x.part.Kind == plan.Reverting || route.Custom(prior.Type) {
		return nil, nil
	}
	watched := prior.Copy()
	watched.IgnoreDrift = draft.IgnoreDrift
	seen, err := x.observe(ctx, watched)
	if err != nil {
		if providers.ClassOf(err) == providers.NotFound {
			err = nil // The update finds that out for itself.
		}
		return nil, err
	}
	var edits []value.Edit
	for _, edit := range compare(watched, &seen, x.redactor()).ignored {
		// An update that did not finish may be what wrote the value.
		if len(prior.Attempted) > 0 && !value.Equal(valueAt(plan.SentOf(prior), edit.Keys), valueAt(map[string]any(prior.Attempted), edit.Keys)) {
			continue
		}
		edits = append(edits, unchanged(edit, plan.SentOf(prior), plan.SentOf(draft), nil)...)
	}
	return edits, nil
}

// unchanged returns the parts of an edit of before that still apply to after, with the paths that they have there.
func unchanged(edit value.Edit, before, after any, path []string) []value.Edit {
	if len(edit.Keys) == 0 {
		if value.Equal(before, after) {
			return []value.Edit{{Keys: path, Value: edit.Value}}
		}
		var parts []value.Edit
		live, _ := edit.Value.(map[string]any)
		if _, isObject := after.(map[string]any); isObject {
			for _, key := range slices.Sorted(maps.Keys(live)) {
				parts = append(parts, unchanged(value.Edit{Keys: []string{key}, Value: live[key]}, before, after, path)...)
			}
		}
		return parts
	}
	key := edit.Keys[0]
	item, place := valueAt(before, []string{key}), key
	if items, isList := after.([]any); isList {
		// An item that has moved is found by its value. One that has changed is known by its place, if none came or went.
		if i := slices.IndexFunc(items, func(other any) bool { return value.Equal(item, other) }); i >= 0 {
			place = strconv.Itoa(i)
		} else if old, _ := before.([]any); len(old) != len(items) {
			return nil
		}
	} else if before != nil && after == nil {
		return nil // What held the value has left the template.
	}
	rest := value.Edit{Keys: edit.Keys[1:], Value: edit.Value}
	return unchanged(rest, item, valueAt(after, []string{place}), append(slices.Clip(path), place))
}

func valueAt(v any, keys []string) any {
	for _, key := range keys {
		object, _ := v.(map[string]any)
		items, _ := v.([]any)
		v = object[key]
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
			v = items[i]
		}
	}
	return v
}

// keepIgnored puts the account's values on both sides of an update, where something else owns them. The record keeps
// the template's, so that the next deploy sees no change there.
func (x *execution) keepIgnored(req *providers.Request) {
	if edits := slices.Concat(x.step.Ignored, x.work.Ignored); req.Op == providers.Update && len(edits) > 0 {
		req.Prior.Properties = plain(value.Apply(req.Prior.Properties, edits))
		req.Desired = plain(value.Apply(req.Desired, edits))
	}
}
