package value

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"updraft/events"
)

// Text returns a scalar as CloudFormation spells it, and false for any other value.
func Text(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case json.Number:
		return v.String(), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

// Equal reports whether two values are surely the same. Scalars are compared by spelling, so 60 equals
// "60"; a Secret is compared by what it holds; Unknown equals nothing.
func Equal(a, b any) bool {
	a, b = unwrap(a), unwrap(b)
	switch a := a.(type) {
	case nil:
		return b == nil
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	}
	left, ok := Text(a)
	right, alsoOK := Text(b)
	return ok && alsoOK && left == right
}

func unwrap(v any) any {
	if secret, is := v.(Secret); is {
		return secret.Value
	}
	return v
}

// Changes lists where after differs from before, by dotted path and with both sides masked.
func Changes(before, after map[string]any) []events.Change {
	return changes(nil, "", before, after)
}

func changes(found []events.Change, path string, before, after any) []events.Change {
	if Equal(before, after) {
		return found
	}
	switch old := before.(type) {
	case map[string]any:
		if next, ok := after.(map[string]any); ok {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				found = changes(found, join(path, key), old[key], next[key])
			}
			return found
		}
	case []any:
		if next, ok := after.([]any); ok && len(next) == len(old) {
			for i := range old {
				found = changes(found, join(path, strconv.Itoa(i)), old[i], next[i])
			}
			return found
		}
	}
	return append(found, events.Change{Path: path, Before: Mask(before), After: Mask(after)})
}

func join(path, segment string) string {
	if path == "" {
		return segment
	}
	return path + "." + segment
}
