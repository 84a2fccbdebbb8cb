package template

import (
	"encoding/json"
	"strings"

	"updraft/engine/value"
)

// Sketch returns resolved, which is what Evaluate gave for expr, with a text in place of each Unknown. The text names
// where the value will come from, as in arn:aws:s3:::${Logs}/* or ${Jobs.Arn}. It is for showing, and is a Secret if
// any part of it is one.
func Sketch(resolved, expr any, r Resolver) any {
	if !value.HasUnknown(resolved) {
		return resolved
	}
	return fill(resolved, expr, limited(r))
}

func fill(resolved, expr any, r *limitedResolver) any {
	switch resolved := resolved.(type) {
	case value.Unknown:
		return sketch(expr, r)
	case map[string]any:
		fields, _ := expr.(map[string]any)
		out := make(map[string]any, len(resolved))
		for key, item := range resolved {
			out[key] = fill(item, fields[key], r)
		}
		return out
	case []any:
		items, _ := expr.([]any)
		if len(items) != len(resolved) {
			if value.HasUnknown(resolved) {
				return sketch(expr, r)
			}
			return resolved
		}
		out := make([]any, len(resolved))
		for i, item := range resolved {
			out[i] = fill(item, items[i], r)
		}
		return out
	}
	return resolved
}

func sketch(expr any, r *limitedResolver) any {
	name, argument, is := asCall(expr)
	if !is {
		return sketchParts(expr, r)
	}
	if pair, _ := argument.([]any); name == fnJoin && len(pair) == 2 {
		if items, literal := pair[1].([]any); literal {
			if joined, err := r.count(join(sketch(pair[0], r), sketchParts(items, r))); err == nil {
				return joined
			}
		}
	} else if v, err := evaluate(expr, r); err == nil && !value.HasUnknown(v) {
		return v
	}
	address, attribute, isAttribute := attributePair(argument)
	switch target, isRef := argument.(string); {
	case name == fnRef && isRef:
		return "${" + target + "}"
	case name == fnGetAtt && isAttribute:
		return "${" + address + "." + attribute + "}"
	case name == fnToJSONString:
		parts := sketch(argument, r)
		text, _ := json.Marshal(value.Reveal(parts)) // values always encode
		if value.HasSecret(parts) {
			return value.Secret{Value: string(text)}
		}
		return string(text)
	}
	return "${" + name + " of " + strings.Join(sortedSet(appendReads(nil, expr)), ", ") + "}"
}

func sketchParts(expr any, r *limitedResolver) any {
	switch expr := expr.(type) {
	case nil, value.Unknown:
		return "${a value known after deploy}"
	case map[string]any:
		out := make(map[string]any, len(expr))
		for key, item := range expr {
			if v := sketch(item, r); item != nil && !isNoValue(v) {
				out[key] = v
			}
		}
		return out
	case []any:
		out := make([]any, 0, len(expr))
		for _, item := range expr {
			if v := sketch(item, r); !isNoValue(v) {
				out = append(out, v)
			}
		}
		return out
	}
	return expr
}
