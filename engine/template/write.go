package template

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
)

// Write returns a document as text that Read gives the same document for, with each part on the line that it came
// from. So the lines in a report on it are those of the user's file. The text is JSON, unless the document has
// something that only YAML can spell, such as 0644 or a key that is a boolean.
func Write(root *Node) []byte {
	w := &writer{line: 1, yaml: root.Kind != MapNode || needsYAML(root)}
	if w.yaml {
		// The marker keeps the text from being taken for JSON.
		w.WriteString("--- ")
	}
	w.node(root)
	return append(w.Bytes(), '\n')
}

func needsYAML(n *Node) bool {
	return n.leadingZero || (n.Kind == BoolNode || n.Kind == NumberNode) && !json.Valid([]byte(n.Text)) ||
		slices.ContainsFunc(n.Items, needsYAML) ||
		slices.ContainsFunc(n.Entries, func(entry Entry) bool { return entry.boolean || needsYAML(entry.Value) })
}

type writer struct {
	bytes.Buffer
	line int
	yaml bool
}

// reach moves down to a line. What an alias repeats lies further up, and is written where the alias was.
func (w *writer) reach(line int) {
	for ; w.line < line; w.line++ {
		w.WriteString("\n ")
	}
}

func (w *writer) node(n *Node) {
	w.reach(n.Line)
	switch n.Kind {
	case MapNode:
		w.WriteByte('{')
		for i, entry := range n.Entries {
			w.separate(i)
			w.key(entry)
			w.node(entry.Value)
		}
		w.WriteByte('}')
	case ListNode:
		w.WriteByte('[')
		for i, item := range n.Items {
			w.separate(i)
			w.node(item)
		}
		w.WriteByte(']')
	case NullNode:
		w.WriteString("null")
	default:
		w.scalar(n.Text, n.Kind != StringNode || n.leadingZero)
	}
}

func (w *writer) separate(i int) {
	if i > 0 {
		w.WriteByte(',')
	}
}

func (w *writer) key(entry Entry) {
	w.reach(entry.Line)
	// YAML takes a key of more than 1,024 characters only after a question mark, and an escape has up to 4 to a byte.
	if w.yaml && len(entry.Key) > 250 {
		w.WriteString("? ")
	}
	w.scalar(entry.Key, entry.boolean)
	w.WriteString(": ")
}

func (w *writer) scalar(text string, bare bool) {
	switch {
	case bare:
		w.WriteString(text)
	case w.yaml:
		// Every escape that Go writes means the same in YAML's double quotes.
		w.WriteString(strconv.Quote(text))
	default:
		_ = writeJSON(&w.Buffer, text) // text always encodes
	}
}

// Clone returns a copy of n in which an anchor and its aliases share nothing, so that one can be changed alone.
func (n *Node) Clone() *Node {
	out := *n
	out.Items, out.Entries = slices.Clone(n.Items), slices.Clone(n.Entries)
	for i, item := range n.Items {
		out.Items[i] = item.Clone()
	}
	for i, entry := range n.Entries {
		out.Entries[i].Value = entry.Value.Clone()
	}
	return &out
}
