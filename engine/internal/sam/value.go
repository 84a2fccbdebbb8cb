package sam

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// object is a map in a template.
type object = map[string]any

func asObject(v any) object { m, _ := v.(object); return m }
func asList(v any) []any    { list, _ := v.([]any); return list }
func asString(v any) string { text, _ := v.(string); return text }
func isString(v any) bool   { _, is := v.(string); return is }

// itemsOf returns a list's items, or a list of the one value.
func itemsOf(v any) []any {
	if list, is := v.([]any); is || v == nil {
		return list
	}
	return []any{v}
}

func listOf(texts ...string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

func keys[V any](m map[string]V) []string {
	names := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(names)
	return names
}

// copyOf returns a map of its own with the entries of v, if that is a map.
func copyOf(v any) object {
	out := make(object, len(asObject(v)))
	maps.Copy(out, asObject(v))
	return out
}

// child returns the map under a key, which it makes if need be.
func child(m object, key string) object {
	// A call is still shared with the input: see editable.
	if asObject(m[key]) == nil || isCall(m[key]) {
		m[key] = copyOf(m[key])
	}
	return asObject(m[key])
}

func push(m object, key string, items ...any) { m[key] = append(asList(m[key]), items...) }

// compact removes a map's absent values.
func compact(m object) object {
	maps.DeleteFunc(m, func(_ string, v any) bool {
		inner, isMap := v.(object)
		list, isList := v.([]any)
		return v == nil || isMap && inner == nil || isList && list == nil
	})
	return m
}

// isSet reports whether v is there and is not false, zero or empty. SAM takes such values for absent in many places.
func isSet(v any) bool {
	switch v := v.(type) {
	case bool:
		return v
	case string:
		return v != ""
	case json.Number:
		return strings.Trim(v.String(), "-0.") != ""
	case []any:
		return len(v) > 0
	case object:
		return len(v) > 0
	}
	return false
}

// firstSet returns the first value that is set, or nil.
func firstSet(values ...any) any {
	if i := slices.IndexFunc(values, isSet); i >= 0 {
		return values[i]
	}
	return nil
}

func ref(name string) object                { return object{"Ref": name} }
func getAtt(id, attribute string) object    { return object{"Fn::GetAtt": []any{id, attribute}} }
func sub(text string) object                { return object{"Fn::Sub": text} }
func subWith(text string, v object) object  { return object{"Fn::Sub": []any{text, v}} }
func join(with string, items ...any) object { return object{"Fn::Join": []any{with, items}} }
func ifElse(condition, yes, no any) object  { return object{"Fn::If": []any{condition, yes, no}} }
func noValue() object                       { return ref("AWS::NoValue") }

// onlyIf puts a value under a condition, if there is one.
func onlyIf(condition string, v any) any {
	if condition == "" {
		return v
	}
	return ifElse(condition, v, noValue())
}

// callOf takes a call of an intrinsic function apart. The name is "" for any other value.
func callOf(v any) (name string, argument any) {
	if m := asObject(v); len(m) == 1 {
		for name, argument := range m {
			if name == "Ref" || strings.HasPrefix(name, "Fn::") {
				return name, argument
			}
		}
	}
	return "", nil
}

func isCall(v any) bool { name, _ := callOf(v); return name != "" }

func isNoValue(v any) bool { return refName(v) == "AWS::NoValue" }

// refName returns the name in a Ref, or "".
func refName(v any) string {
	if name, argument := callOf(v); name == "Ref" {
		return asString(argument)
	}
	return ""
}

// referredID returns the logical id in a Ref or a Fn::GetAtt, or "".
func referredID(v any) string {
	if name, argument := callOf(v); name == "Fn::GetAtt" && len(itemsOf(argument)) > 0 {
		id, _, _ := strings.Cut(asString(itemsOf(argument)[0]), ".")
		return id
	}
	return refName(v)
}

// branches takes a well-formed Fn::If apart.
func branches(v any) (condition string, yes, no any, is bool) {
	name, argument := callOf(v)
	if items := asList(argument); name == "Fn::If" && len(items) == 3 {
		return asString(items[0]), items[1], items[2], true
	}
	return "", nil, nil, false
}

// eachBranch applies f to a value or, if that is a Fn::If, to each of its outcomes but AWS::NoValue.
func eachBranch(v any, f func(any) any) any {
	if condition, yes, no, is := branches(v); is {
		return ifElse(condition, eachBranch(yes, f), eachBranch(no, f))
	} else if isNoValue(v) {
		return v
	}
	return f(v)
}

// rewrite returns v with f applied from the top down. Where f reports a change, it does not look further in.
// Only the maps and lists that hold a change are copied.
func rewrite(v any, f func(any) (any, bool)) (any, bool) {
	if out, changed := f(v); changed {
		return out, true
	}
	return rewriteInside(v, f)
}

func rewriteInside(v any, f func(any) (any, bool)) (any, bool) {
	switch v := v.(type) {
	case object:
		var out object
		for key, item := range v {
			if item, changed := rewrite(item, f); changed {
				if out == nil {
					out = maps.Clone(v)
				}
				out[key] = item
			}
		}
		if out != nil {
			return out, true
		}
	case []any:
		var out []any
		for i, item := range v {
			if item, changed := rewrite(item, f); changed {
				if out == nil {
					out = slices.Clone(v)
				}
				out[i] = item
			}
		}
		if out != nil {
			return out, true
		}
	}
	return v, false
}

// editable copies a value so that it may be changed. Calls other than Fn::If are never changed, and stay shared.
func editable(v any) any {
	if name, _ := callOf(v); name != "" && name != "Fn::If" {
		return v
	}
	switch v := v.(type) {
	case object:
		out := make(object, len(v))
		for key, item := range v {
			out[key] = editable(item)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = editable(item)
		}
		return out
	}
	return v
}

func isAlphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// alphanumeric keeps a text's letters and digits.
func alphanumeric(text string) string {
	return strings.Map(func(c rune) rune {
		if isAlphanumeric(c) {
			return c
		}
		return -1
	}, text)
}

// tagList turns maps of tags into CloudFormation's list.
func tagList(sets ...object) []any {
	var list []any
	for _, tags := range sets {
		for _, key := range keys(tags) {
			v := tags[key]
			if v == nil {
				v = ""
			}
			list = append(list, object{"Key": key, "Value": v})
		}
	}
	return list
}

// createdBy returns the tag by which SAM marks what it made.
func createdBy(kind string) object { return object{kind + ":createdBy": "SAM"} }
