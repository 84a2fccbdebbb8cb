package ccapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"updraft/schema"
)

// validate checks keys, types and required properties. It converts nothing: "5" is no integer.
func validate(t *schema.Type, doc object) error {
	if faults := check("#", t.Root, doc); len(faults) > 0 {
		return refuse("ValidationException", "Model validation failed (%s)", strings.Join(faults, "\n"))
	}
	return nil
}

func jsonType(value any) string {
	switch v := value.(type) {
	case string:
		return "String"
	case bool:
		return "Boolean"
	case json.Number:
		if strings.ContainsAny(v.String(), ".eE") {
			return "Number"
		}
		return "Integer"
	case []any:
		return "JSONArray"
	case object:
		return "JSONObject"
	}
	return "Null"
}

func typeOfKind(kind schema.Kind) string {
	return [...]string{
		schema.String: "String", schema.Integer: "Integer", schema.Number: "Number", schema.Boolean: "Boolean",
		schema.List: "JSONArray", schema.Object: "JSONObject", schema.Map: "JSONObject",
	}[kind]
}

func check(pointer string, shape *schema.Shape, value any) []string {
	if shape.Kind == schema.Any {
		var faults []string
		for _, alternative := range shape.Alternatives {
			found := check(pointer, alternative, value)
			if len(found) == 0 {
				return nil
			}
			faults = append(faults, found...)
		}
		return faults
	}
	want, got := typeOfKind(shape.Kind), jsonType(value)
	if want != got && (want != "Number" || got != "Integer") {
		return []string{fmt.Sprintf("%s: expected type: %s, found: %s", pointer, want, got)}
	}
	var faults []string
	items, _ := value.([]any)
	for i, item := range items {
		faults = append(faults, check(pointer+"/"+strconv.Itoa(i), shape.Items, item)...)
	}
	fields, _ := value.(object)
	for _, key := range shape.Required {
		if _, ok := fields[key]; !ok {
			faults = append(faults, fmt.Sprintf("%s: required key [%s] not found", pointer, key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if child := shape.Child(key); child != nil {
			faults = append(faults, check(pointer+"/"+key, child, fields[key])...)
		} else if !shape.Open && !shape.FreeForm() {
			faults = append(faults, fmt.Sprintf("%s: extraneous key [%s] is not permitted", pointer, key))
		}
	}
	return faults
}

// applyPatch returns the patched document, or the refusal that AWS gives at once.
func applyPatch(t *schema.Type, before object, text string) (object, error) {
	patch, err := jsonpatch.DecodePatch([]byte(text))
	if err != nil || len(patch) == 0 {
		return nil, refuse("ValidationException", "PatchDocument is not a JSON Patch with at least one operation")
	}
	for _, operation := range patch {
		if path := touched(operation, t.ReadOnly); path != "" {
			return nil, refuse("ValidationException", "Invalid patch update: readOnlyProperties [%s] cannot be updated", pointerTo(path))
		}
		if path := touched(operation, t.CreateOnly); path != "" {
			return nil, notUpdatable(path)
		}
	}
	options := jsonpatch.NewApplyOptions()
	options.SupportNegativeIndices = false
	patched, err := patch.ApplyWithOptions([]byte(encode(before)), options)
	if err != nil {
		return nil, refuse("ValidationException", "The patch cannot be applied (noSuchPath or a failed test): %v", err)
	}
	after, err := parseObject(string(patched))
	if err != nil {
		return nil, refuse("ValidationException", "The patched resource is not a JSON object: %v", err)
	}
	for _, path := range t.CreateOnly {
		if !slices.Equal(valuesAt(before, path), valuesAt(without(after, t.WriteOnly), path)) {
			return nil, notUpdatable(path)
		}
	}
	// The made-up read-only values are not the caller's to get right.
	return after, validate(t, without(after, slices.DeleteFunc(slices.Clone(t.ReadOnly), func(path string) bool {
		return strings.Contains(path, ".") || slices.Contains(t.Root.Required, path)
	})))
}

func pointerTo(path string) string { return "/properties/" + strings.ReplaceAll(path, ".", "/") }

func notUpdatable(path string) error {
	return refuse("NotUpdatableException", "Invalid patch update: createOnlyProperties [%s] cannot be updated", pointerTo(path))
}

func valuesAt(doc object, path string) []string {
	var values []string
	visit(doc, path, func(parent object, key string) { values = append(values, encode(parent[key])) })
	slices.Sort(values)
	return values
}

// touched returns the one of paths that an operation writes, itself or as part of an object, even to the same value.
func touched(operation jsonpatch.Operation, paths []string) string {
	pointer, err := operation.Path()
	if err != nil || operation.Kind() == "test" {
		return ""
	}
	keys := slices.DeleteFunc(strings.Split(pointer, "/"), func(key string) bool { return strings.Trim(key, "-0123456789") == "" })
	target := strings.Join(keys, ".")
	var value any
	if raw := operation["value"]; raw != nil {
		value, _ = parseValue(string(*raw))
	}
	for _, path := range paths {
		rest, below := strings.CutPrefix(path, target+".")
		if schema.Covers([]string{path}, target) || below && valueAt(value, rest) != nil {
			return path
		}
	}
	return ""
}
