package route

import (
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/providers/coverage"
	"updraft/schema"
)

// classify finds the keys that are read-only or that the provider, if there is one, would leave out. It also
// reports whether an unresolved value could hide more.
func classify(facts *schema.Type, provider *coverage.Type, properties map[string]any) ([]Key, bool) {
	var w walker
	if facts != nil {
		w.root, w.readOnly = facts.Root, facts.ReadOnly
		for _, path := range facts.ReadOnly {
			if top, _, _ := strings.Cut(path, "."); properties[top] != nil && isSet(properties, path) {
				w.keys = append(w.keys, Key{Path: path, Kind: ReadOnly, Fate: Ignored})
			}
		}
	}
	var trail [8]string
	if provider != nil {
		w.members(properties, provider.Handled, trail[:0])
	} else {
		w.known(properties, w.root, trail[:0])
	}
	if len(w.keys) > 1 {
		slices.SortFunc(w.keys, func(a, b Key) int { return strings.Compare(a.Path, b.Path) })
		w.keys = slices.Compact(w.keys)
	}
	return w.keys, w.unresolved
}

// isSet leaves out a path that only an unresolved parent could hold.
func isSet(properties map[string]any, path string) bool {
	unknown := 0
	if parent := strings.LastIndexByte(path, '.'); parent > 0 {
		for _, v := range value.At(properties, path[:parent]) {
			if _, is := v.(value.Unknown); is {
				unknown++
			}
		}
	}
	return len(value.At(properties, path)) > unknown
}

type walker struct {
	root       *schema.Shape
	readOnly   []string
	keys       []Key
	unresolved bool
}

// handled walks a value beside the provider's tree, which is not a leaf here.
func (w *walker) handled(v any, tree coverage.Tree, trail []string) {
	switch v := v.(type) {
	case value.Unknown:
		w.unresolved = true
	case value.Secret:
		w.handled(v.Value, tree, trail)
	case []any:
		for _, item := range v {
			w.handled(item, tree, trail)
		}
	case map[string]any:
		w.members(v, tree, trail)
	}
}

func (w *walker) members(object map[string]any, tree coverage.Tree, trail []string) {
	for key, item := range object {
		if below, ok := tree[key]; below != nil {
			w.handled(item, below, append(trail, key))
		} else if !ok && item != nil {
			w.unhandled(trail, key)
		}
	}
}

// unhandled notes a key that the provider lacks. Inside a value that the schema leaves free-form, any key is a drop.
func (w *walker) unhandled(trail []string, key string) {
	shape := w.root
	for _, parent := range trail {
		shape = shape.Child(parent)
	}
	if shape.Child(key) != nil || shape != nil && len(trail) > 0 && shape.FreeForm() {
		w.note(trail, key, Drop)
	} else {
		w.foreign(trail, key)
	}
}

// known walks a value beside the schema alone, so that a typo is pointed out before Cloud Control rejects it.
func (w *walker) known(v any, shape *schema.Shape, trail []string) {
	switch v := v.(type) {
	case []any:
		if list := shape.As(schema.List); list != nil {
			for _, item := range v {
				w.known(item, list.Items, trail)
			}
		}
	case map[string]any:
		if shape == nil || shape.Kind != schema.Object || shape.Open || len(shape.Properties) == 0 {
			return
		}
		for key, item := range v {
			if below := shape.Properties[key]; below != nil {
				w.known(item, below, append(trail, key))
			} else if item != nil {
				w.foreign(trail, key)
			}
		}
	}
}

// foreign notes a key that the schema lacks.
func (w *walker) foreign(trail []string, key string) {
	if key == "Ref" || strings.HasPrefix(key, "Fn::") {
		w.note(trail, key, Intrinsic)
	} else {
		w.note(trail, key, Unrecognized)
	}
}

func (w *walker) note(trail []string, key string, kind Kind) {
	path := value.Escape(key)
	if len(trail) > 0 {
		path = strings.Join(trail, ".") + "." + path
	}
	if !schema.Covers(w.readOnly, path) {
		w.keys = append(w.keys, Key{Path: path, Kind: kind, Fate: Ignored})
	}
}
