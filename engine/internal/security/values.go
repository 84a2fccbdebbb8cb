package security

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"updraft/engine/value"
)

func termOf(v any) term { return term{canonical(v), display(v)} }

func termsOf(v any) []term {
	var terms []term
	for _, item := range itemsOf(v) {
		terms = append(terms, termOf(item))
	}
	return terms
}

// itemsOf takes a single value for a list of one.
func itemsOf(v any) []any {
	switch v := v.(type) {
	case nil:
		return nil
	case []any:
		return v
	case value.Secret:
		var items []any
		for _, item := range itemsOf(v.Value) {
			items = append(items, value.Secret{Value: item})
		}
		return items
	}
	return []any{v}
}

// canonical spells a value, secrets included, the same whatever the order of its lists. It is never shown.
func canonical(v any) string {
	var parts []string
	switch v := v.(type) {
	case value.Secret:
		return canonical(v.Value)
	case map[string]any:
		for key, item := range v {
			parts = append(parts, strconv.Quote(key)+":"+canonical(item))
		}
	case []any:
		for _, item := range v {
			parts = append(parts, canonical(item))
		}
	default:
		text, _ := value.Text(v)
		return strconv.Quote(text)
	}
	slices.Sort(parts)
	return "(" + strings.Join(slices.Compact(parts), ",") + ")"
}

// display shows a scalar bare, and anything else as JSON.
func display(v any) string {
	v = value.Mask(v)
	if text, is := value.Text(v); is {
		return text
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // values always encode
	return strings.TrimSpace(out.String())
}

func sortedKeys(m map[string]any) []string { return slices.Sorted(maps.Keys(m)) }
