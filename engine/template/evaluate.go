package template

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"updraft/engine/value"
)

// The intrinsics that can be left in an expression. Fn::Sub is left as a Fn::Join. Two have forms of their own:
// Fn::FindInMap has its mapping in place of the name, as rows of [top key, second key, value], and then any
// default as it is; Fn::Split has a third argument if it trims the pieces, as a list parameter does.
const (
	fnRef          = "Ref"
	fnGetAtt       = "Fn::GetAtt"
	fnJoin         = "Fn::Join"
	fnSelect       = "Fn::Select"
	fnSplit        = "Fn::Split"
	fnBase64       = "Fn::Base64"
	fnCidr         = "Fn::Cidr"
	fnFindInMap    = "Fn::FindInMap"
	fnLength       = "Fn::Length"
	fnToJSONString = "Fn::ToJsonString"

	pseudoNoValue = "AWS::NoValue"
)

// noValue is AWS::NoValue, until the list or map that holds it drops it.
type noValue struct{}

func isNoValue(v any) bool { _, is := v.(noValue); return is }

func isUnknown(v any) bool { _, is := v.(value.Unknown); return is }

func call(name string, argument any) any { return map[string]any{name: argument} }

// asCall takes apart an expression that is a call of an intrinsic.
func asCall(expr any) (name string, argument any, is bool) {
	if m, isMap := expr.(map[string]any); isMap && len(m) == 1 {
		for name, argument = range m {
			is = name == fnRef || strings.HasPrefix(name, "Fn::")
		}
	}
	return name, argument, is
}

func isCall(expr any) bool { _, _, is := asCall(expr); return is }

// Evaluate finishes an expression from Load. What is computed from an Unknown is Unknown, and what is computed from
// a Secret is a Secret. A value.Map gives a map[string]any. An error of the resolver is returned as it is; no other
// holds a secret. Dynamic references are left for ResolveReferences. What the functions give is under the limits of
// a template; see Limited.
func Evaluate(expr any, r Resolver) (any, error) {
	v, err := evaluate(expr, limited(r))
	if err != nil || !isNoValue(v) {
		return v, err
	}
	return nil, nil //nolint:nilnil // nil is the value of nothing
}

// Limited returns r with one allowance of values and text for all the calls of Evaluate that it is given to, one at
// a time. With any other Resolver each call has its own.
func Limited(r Resolver) Resolver { return limited(r) }

type limitedResolver struct {
	Resolver
	allowance
}

func limited(r Resolver) *limitedResolver {
	if already, is := r.(*limitedResolver); is {
		return already
	}
	return &limitedResolver{Resolver: r}
}

func evaluate(expr any, r *limitedResolver) (any, error) {
	if name, argument, is := asCall(expr); is {
		return r.count(evaluateCall(name, argument, r))
	}
	switch expr := expr.(type) {
	case value.Map:
		return evaluateMap(expr, r)
	case map[string]any:
		return evaluateMap(expr, r)
	case []any:
		items, err := evaluateEach(expr, r)
		return slices.DeleteFunc(items, isNoValue), err
	}
	return expr, nil
}

// evaluateMap goes in the order of the keys, so that of several errors the same one is always returned.
func evaluateMap(m map[string]any, r *limitedResolver) (any, error) {
	out := make(map[string]any, len(m))
	for _, key := range sortedKeys(m) {
		v, err := evaluate(m[key], r)
		if err != nil {
			return nil, err
		}
		if !isNoValue(v) {
			out[key] = v
		}
	}
	return out, nil
}

func evaluateEach(items []any, r *limitedResolver) ([]any, error) {
	out := make([]any, len(items))
	for i, item := range items {
		var err error
		if out[i], err = evaluate(item, r); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func evaluateCall(name string, argument any, r *limitedResolver) (any, error) {
	arguments := []any{argument}
	switch name {
	case fnRef:
		if argument == pseudoNoValue {
			return noValue{}, nil
		}
		if address, is := argument.(string); is {
			return r.Ref(address)
		}
	case fnGetAtt:
		if address, attribute, is := attributePair(argument); is {
			return r.Attribute(address, attribute)
		}
	case fnJoin, fnSelect, fnSplit, fnCidr, fnFindInMap:
		arguments, _ = argument.([]any)
	}
	arguments, err := evaluateEach(arguments, r)
	if err != nil {
		return nil, err
	}
	return apply(name, arguments)
}

func attributePair(argument any) (address, attribute string, is bool) {
	pair, _ := argument.([]any)
	if len(pair) != 2 {
		return "", "", false
	}
	address, first := pair[0].(string)
	attribute, second := pair[1].(string)
	return address, attribute, first && second
}

// apply computes a function of finished arguments. It checks what it can of them even if some are Unknown.
func apply(name string, arguments []any) (any, error) {
	switch count := len(arguments); {
	case name == fnJoin && count == 2:
		return join(arguments[0], arguments[1])
	case name == fnSelect && count == 2:
		return selectItem(arguments[0], arguments[1])
	case name == fnSplit && (count == 2 || count == 3):
		return split(arguments[0], arguments[1], count == 3)
	case name == fnCidr && count == 3:
		return cidr(arguments[0], arguments[1], arguments[2])
	case name == fnFindInMap && (count == 3 || count == 4):
		return findInRows(arguments[0], arguments[1], arguments[2], arguments[3:])
	case name == fnBase64 && count == 1:
		return encodeBase64(arguments[0])
	case name == fnLength && count == 1:
		return length(arguments[0])
	case name == fnToJSONString && count == 1:
		return toJSONString(arguments[0])
	}
	return nil, fmt.Errorf("this %s is not an expression that Load made", name)
}

// appendReads adds the addresses that an expression refers to.
func appendReads(reads []string, expr any) []string {
	switch name, argument, is := asCall(expr); {
	case is && name == fnRef:
		if address, _ := argument.(string); address != pseudoNoValue {
			reads = append(reads, address)
		}
		return reads
	case is && name == fnGetAtt:
		address, _, _ := attributePair(argument)
		return append(reads, address)
	}
	switch expr := expr.(type) {
	case map[string]any:
		for _, item := range expr {
			reads = appendReads(reads, item)
		}
	case []any:
		for _, item := range expr {
			reads = appendReads(reads, item)
		}
	}
	return reads
}

// partialValue returns what is known of an expression now, with Unknown for each call, and whether it has a call.
func partialValue(expr any) (known any, late bool) {
	if isCall(expr) {
		return value.Unknown{}, true
	}
	switch expr := expr.(type) {
	case map[string]any:
		out := make(map[string]any, len(expr))
		for key, item := range expr {
			v, itemLate := partialValue(item)
			out[key], late = v, late || itemLate
		}
		return out, late
	case []any:
		out := make([]any, len(expr))
		for i, item := range expr {
			v, itemLate := partialValue(item)
			out[i], late = v, late || itemLate
		}
		return out, late
	}
	return expr, false
}

func sortedKeys[V any](m map[string]V) []string {
	keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	return keys
}

func sortedSet(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}
