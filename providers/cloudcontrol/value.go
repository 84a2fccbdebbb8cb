package cloudcontrol

import (
	"slices"
	"strings"

	"updraft/schema"
)

// valueAt follows a dotted path through objects only.
func valueAt(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		fields, _ := value.(object)
		value = fields[key]
	}
	return value
}

// without returns a deep copy that lacks the paths.
func without(props object, paths []string) object {
	return strip("", props, paths).(object)
}

// strip is without for the value at path.
func strip(path string, value any, paths []string) any {
	switch v := value.(type) {
	case object:
		fields := make(object, len(v))
		for key, child := range v {
			if !slices.Contains(paths, schema.JoinPath(path, key)) {
				fields[key] = strip(schema.JoinPath(path, key), child, paths)
			}
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = strip(path, item, paths)
		}
		return items
	}
	return value
}

// holds reports whether the value at path is, or has inside it, one at any of paths.
func holds(path string, value any, paths []string) bool {
	if value == nil || len(paths) == 0 {
		return false
	}
	switch v := value.(type) {
	case object:
		for key, child := range v {
			if holds(schema.JoinPath(path, key), child, paths) {
				return true
			}
		}
	case []any:
		if slices.ContainsFunc(v, func(item any) bool { return holds(path, item, paths) }) {
			return true
		}
	}
	return schema.Covers(paths, path)
}
