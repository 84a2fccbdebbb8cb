package value

import (
	"maps"
	"slices"
	"strconv"
)

// Edit sets the value at a path of object keys and list indexes. A nil Value removes an object's key.
type Edit struct {
	Keys  []string `json:"keys"`
	Value any      `json:"value"`
}

// Covers reports whether other's path is this one's or lies below it.
func (e Edit) Covers(other Edit) bool {
	return len(e.Keys) <= len(other.Keys) && slices.Equal(e.Keys, other.Keys[:len(e.Keys)])
}

// Apply returns properties with the edits made. An edit of an item that a list does not have is left out.
func Apply(properties map[string]any, edits []Edit) map[string]any {
	for _, edit := range edits {
		properties, _ = edited(properties, edit.Keys, edit.Value).(map[string]any)
	}
	return properties
}

func edited(v any, keys []string, item any) any {
	if len(keys) == 0 {
		return item
	}
	if list, isList := v.([]any); isList {
		if i, err := strconv.Atoi(keys[0]); err == nil && i >= 0 && i < len(list) {
			list = slices.Clone(list)
			list[i] = edited(list[i], keys[1:], item)
		}
		return list
	}
	object, _ := v.(map[string]any)
	out := make(map[string]any, len(object)+1)
	maps.Copy(out, object)
	if out[keys[0]] = edited(object[keys[0]], keys[1:], item); out[keys[0]] == nil {
		delete(out, keys[0])
	}
	return out
}
