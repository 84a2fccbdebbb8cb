package plan

import (
	"slices"

	"updraft/engine/value"
)

// HoldsSecret reports whether a value has a secret in it, or a dynamic reference that stands for one.
func HoldsSecret(v any) bool { return value.HasSecret(v) || HasReference(v) }

// SecretsReadBack returns, as Secrets, what the account has in the places where declared has a secret. It need not
// be a value that was ever sent: the resource may have been imported, or its secret rotated by hand.
func SecretsReadBack(declared, live any) []any {
	if live == nil || !HoldsSecret(declared) {
		return nil
	}
	var found []any
	switch declared := declared.(type) {
	case map[string]any:
		if live, ok := live.(map[string]any); ok {
			for key, item := range declared {
				found = append(found, SecretsReadBack(item, live[key])...)
			}
			return found
		}
	case []any:
		if live, ok := live.([]any); ok {
			// Items can come back in any order, and with others among them.
			for _, item := range declared {
				for _, other := range live {
					if HoldsSecret(item) && sameItem(item, other) && !slices.ContainsFunc(declared, func(plain any) bool { return !HoldsSecret(plain) && value.Equal(plain, other) }) {
						found = append(found, SecretsReadBack(item, other)...)
					}
				}
			}
			return found
		}
	}
	return []any{value.Secret{Value: live}}
}

// sameItem reports whether an item of the account's list may be a declared one: they agree in some plain scalar, such
// as a tag's key, unless the declared one has none.
func sameItem(declared, live any) bool {
	fields, _ := declared.(map[string]any)
	others, _ := live.(map[string]any)
	keyed := false
	for key, field := range fields {
		if _, scalar := value.Text(field); scalar && !HasReference(field) {
			if keyed = true; value.Equal(field, others[key]) {
				return true
			}
		}
	}
	return !keyed
}
