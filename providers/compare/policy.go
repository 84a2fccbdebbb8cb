package compare

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// Policies reports whether two IAM policy documents say the same, in any of the forms that AWS rewrites one to. Each
// may be an object, JSON text, or URL-encoded JSON text, as IAM returns it.
func Policies(a, b any) bool {
	x, isX := policyDocument(a).(map[string]any)
	y, isY := policyDocument(b).(map[string]any)
	if !isX || !isY {
		return isEmpty(policyDocument(a)) && isEmpty(policyDocument(b)) || reflect.DeepEqual(a, b)
	}
	// Some services add an Id.
	withID := x["Id"] != nil && y["Id"] != nil
	return canonicalPolicy(x, withID) == canonicalPolicy(y, withID)
}

func policyDocument(value any) any {
	if s, ok := value.(string); ok && strings.HasPrefix(s, "%") {
		if decoded, err := url.PathUnescape(s); err == nil {
			value = decoded
		}
	}
	return document(value)
}

func isPolicy(value any) bool {
	policy, _ := value.(map[string]any)
	statements := listOf(policy["Statement"])
	if len(statements) == 0 {
		return false
	}
	// A WAF rule has a Statement too, but no Effect.
	first, _ := statements[0].(map[string]any)
	return first["Effect"] != nil
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func canonical(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		return text(value)
	}
	return string(encoded)
}

// set returns one value or a list of them as sorted, distinct texts.
func set(value any, normal func(any) string) []string {
	members := []string{}
	for _, member := range listOf(value) {
		members = append(members, normal(member))
	}
	slices.Sort(members)
	return slices.Compact(members)
}

func canonicalPolicy(policy map[string]any, withID bool) string {
	// IAM's default version is the older one.
	out := map[string]any{"Version": "2008-10-17"}
	maps.Copy(out, policy)
	out["Statement"] = set(policy["Statement"], canonicalStatement)
	if !withID {
		delete(out, "Id")
	}
	return canonical(out)
}

func canonicalStatement(value any) string {
	statement, ok := value.(map[string]any)
	if !ok {
		return canonical(value)
	}
	out := map[string]any{}
	for key, element := range statement {
		switch {
		case isEmpty(element):
		case key == "Action" || key == "NotAction":
			out[key] = set(element, func(action any) string { return strings.ToLower(text(action)) })
		case key == "Principal" || key == "NotPrincipal":
			out[key] = canonicalPrincipal(element)
		case key == "Condition":
			out[key] = canonicalCondition(element)
		default:
			out[key] = set(element, text)
		}
	}
	return canonical(out)
}

func canonicalPrincipal(value any) map[string][]string {
	kinds, ok := value.(map[string]any)
	if !ok {
		kinds = map[string]any{"AWS": value}
	}
	out := map[string][]string{}
	for kind, principals := range kinds {
		out[kind] = set(principals, func(principal any) string {
			// AWS turns an account's id into its root's ARN.
			if arn := strings.Split(text(principal), ":"); len(arn) == 6 && arn[2] == "iam" && arn[5] == "root" {
				return arn[4]
			}
			return text(principal)
		})
	}
	return out
}

// canonicalCondition lowers the condition keys, whose letter case IAM ignores.
func canonicalCondition(value any) any {
	operators, ok := value.(map[string]any)
	if !ok {
		return value
	}
	out := map[string][]string{}
	for operator, tests := range operators {
		keys, ok := tests.(map[string]any)
		if !ok {
			return value
		}
		for key, values := range keys {
			name := operator + " " + strings.ToLower(key)
			out[name] = append(out[name], canonical(set(values, text)))
			slices.Sort(out[name])
		}
	}
	return out
}
