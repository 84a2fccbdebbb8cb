package value

import (
	"maps"
	"strconv"
	"strings"
)

// Escape returns a key as a segment of a path: a dot or a backslash in it gets a backslash.
func Escape(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, `\`, `\\`), ".", `\.`)
}

// Split returns the keys of a path.
func Split(path string) []string {
	var keys []string
	for more := true; more; {
		var key string
		key, path, more = cut(path)
		keys = append(keys, key)
	}
	return keys
}

// cut takes the first key off a path.
func cut(path string) (key, rest string, more bool) {
	if key, rest, more = strings.Cut(path, "."); !strings.Contains(key, `\`) {
		return key, rest, more
	}
	var plain []byte
	for i := 0; i < len(path); i++ {
		if path[i] == '.' {
			return string(plain), path[i+1:], true
		}
		if path[i] == '\\' && i+1 < len(path) {
			i++
		}
		plain = append(plain, path[i])
	}
	return string(plain), "", false
}

// At returns the values at a dotted path that skips list indexes, so that one path can match many values.
// An Unknown on the way stands for whatever is below it.
func At(v any, path string) []any { return at(nil, v, path) }

func at(found []any, v any, path string) []any {
	if path == "" {
		if v == nil {
			return found
		}
		return append(found, v)
	}
	switch v := v.(type) {
	case map[string]any:
		key, rest, _ := cut(path)
		return at(found, v[key], rest)
	case []any:
		for _, item := range v {
			found = at(found, item, path)
		}
	case Secret:
		for _, item := range at(nil, v.Value, path) {
			found = append(found, Secret{item})
		}
	case Unknown:
		return append(found, v)
	}
	return found
}

// Without returns v less the values at the paths, which skip list indexes. An object that this empties goes too.
func Without(v map[string]any, paths ...string) map[string]any {
	for _, path := range paths {
		v, _ = without(v, path).(map[string]any)
	}
	if v == nil {
		return map[string]any{}
	}
	return v
}

func without(v any, path string) any {
	switch v := v.(type) {
	case map[string]any:
		key, rest, nested := cut(path)
		if v[key] == nil {
			return v
		}
		out := maps.Clone(v)
		delete(out, key)
		if nested {
			if left := without(v[key], rest); left != nil {
				out[key] = left
			}
		}
		if len(out) == 0 {
			return nil
		}
		return out
	case []any:
		out := make([]any, 0, len(v))
		for _, item := range v {
			left := without(item, path)
			if left == nil && item != nil {
				left = map[string]any{} // a list keeps its positions
			}
			out = append(out, left)
		}
		return out
	case Secret:
		if left := without(v.Value, path); left != nil {
			return Secret{left}
		}
		return nil
	}
	return v
}

// With returns v with the value at a path of object keys set, or removed if item is nil.
func With(v map[string]any, keys []string, item any) map[string]any {
	out := make(map[string]any, len(v)+1)
	maps.Copy(out, v)
	if len(keys) > 1 {
		inner, _ := v[keys[0]].(map[string]any)
		item = With(inner, keys[1:], item)
	}
	if out[keys[0]] = item; item == nil {
		delete(out, keys[0])
	}
	return out
}

// Overlap reports whether one path is the other or lies below it. List indexes and * are skipped.
func Overlap(a, b string) bool { return Under(a, b) || Under(b, a) }

// Under reports whether path is parent or lies below it. List indexes and * are skipped.
func Under(path, parent string) bool {
	return strings.HasPrefix(withoutIndexes(path), withoutIndexes(parent))
}

func withoutIndexes(path string) string {
	var out strings.Builder
	for segment := range strings.SplitSeq(path, ".") {
		if _, err := strconv.Atoi(segment); err != nil && segment != "*" {
			out.WriteString(segment + ".")
		}
	}
	return out.String()
}
