package template

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
)

// sourceMap turns a document into plain values for a transform, and the transform's result back into nodes that have
// the lines of what they were made from.
type sourceMap struct {
	root     *Node
	template map[string]any
	// nodes has the node of each map of the template, by the map's identity: one that is passed on whole gets it back.
	nodes map[uintptr]*Node
	// placed says where generated resources were written, by logical id.
	placed  map[string]Entry
	indexes map[*Node]map[string]Entry
}

func newSourceMap(document *Node) *sourceMap {
	m := &sourceMap{root: document, nodes: map[uintptr]*Node{}, placed: map[string]Entry{}, indexes: map[*Node]map[string]Entry{}}
	m.template, _ = m.value(document).(map[string]any)
	return m
}

func (m *sourceMap) value(n *Node) any {
	switch n.Kind {
	case ListNode:
		out := make([]any, len(n.Items))
		for i, item := range n.Items {
			out[i] = m.value(item)
		}
		return out
	case MapNode:
		out := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			out[entry.Key] = m.value(entry.Value)
		}
		m.nodes[reflect.ValueOf(out).Pointer()] = n
		return out
	default:
		return n.Value()
	}
}

// inside returns a key of a map or an index of a list, and whether there is one. If not, it has the line of its parent.
func (m *sourceMap) inside(parent Entry, key string) (Entry, bool) {
	n := parent.Value
	if n == nil {
		return parent, false
	}
	if n.Kind == ListNode {
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(n.Items) {
			return Entry{Line: n.Items[i].Line, Value: n.Items[i]}, true
		}
	}
	if m.indexes[n] == nil {
		m.indexes[n] = make(map[string]Entry, len(n.Entries))
		for _, entry := range n.Entries {
			m.indexes[n][entry.Key] = entry
		}
	}
	if entry, has := m.indexes[n][key]; has {
		return entry, true
	}
	return Entry{Line: parent.Line}, false
}

// find returns as much of a path as the document has.
func (m *sourceMap) find(path []string) Entry {
	at := Entry{Value: m.root}
	for _, key := range path {
		inner, has := m.inside(at, key)
		if !has {
			break
		}
		at = inner
	}
	return at
}

func (m *sourceMap) place(id string, path []string) { m.placed[id] = m.find(path) }

// node turns a value into a node. like is what was written in its place, whose keys lend their lines to those of the same name.
func (m *sourceMap) node(v any, like Entry) *Node {
	n := &Node{Line: like.Line}
	switch v := v.(type) {
	case map[string]any:
		if whole := m.nodes[reflect.ValueOf(v).Pointer()]; whole != nil {
			return whole
		}
		n.Kind, n.Entries = MapNode, m.entries(v, like)
		return n
	case []any:
		n.Kind, n.Items = ListNode, make([]*Node, len(v))
		for i, item := range v {
			n.Items[i] = m.node(item, Entry{Line: like.Line})
		}
		return n
	case string:
		n.Kind, n.Text = StringNode, v
	case json.Number:
		n.Kind, n.Text = NumberNode, v.String()
	case bool:
		n.Kind, n.Text = BoolNode, strconv.FormatBool(v)
	}
	if like.Value.IsScalar() && like.Value.Value() == v {
		return like.Value
	}
	return n
}

func (m *sourceMap) entries(v map[string]any, like Entry) []Entry {
	entries, areResources := make([]Entry, 0, len(v)), like.Value != nil && like.Value == m.root.Get("Resources")
	for key, item := range v {
		inner, _ := m.inside(like, key)
		if placed, generated := m.placed[key]; generated && areResources {
			inner = placed
		}
		entries = append(entries, Entry{Key: key, Line: inner.Line, Value: m.node(item, inner)})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key)) })
	return entries
}
