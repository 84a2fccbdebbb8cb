package pack

import (
	"reflect"
	"strconv"
	"strings"

	"updraft/engine/template"
)

// Write returns a document as YAML in flow style, with each part on the line that it came from and each
// scalar as it was written. So the lines in a report on it are those of the user's file.
func Write(root *template.Node) []byte {
	// The marker keeps the text from being taken for JSON.
	w := &writer{out: []byte("--- "), line: 1}
	w.node(root)
	return append(w.out, '\n')
}

type writer struct {
	out  []byte
	line int
}

// reach moves down to a line. What an alias repeats lies further up, and is written where the alias was.
func (w *writer) reach(line int) {
	for ; w.line < line; w.line++ {
		w.out = append(w.out, '\n', ' ')
	}
}

func (w *writer) node(n *template.Node) {
	w.reach(n.Line)
	switch n.Kind {
	case template.MapNode:
		w.out = append(w.out, '{')
		for _, entry := range n.Entries {
			w.reach(entry.Line)
			w.out = append(strconv.AppendQuote(w.out, entry.Key), ": "...)
			w.node(entry.Value)
			w.out = append(w.out, ", "...)
		}
		w.out = append(w.out, '}')
	case template.ListNode:
		w.out = append(w.out, '[')
		for _, item := range n.Items {
			w.node(item)
			w.out = append(w.out, ", "...)
		}
		w.out = append(w.out, ']')
	case template.StringNode:
		if bareDigits(n) {
			w.out = append(w.out, n.Text...)
			break
		}
		// Every escape that Go writes means the same in YAML's double quotes.
		w.out = strconv.AppendQuote(w.out, n.Text)
	case template.NullNode:
		w.out = append(w.out, "null"...)
	default:
		w.out = append(w.out, n.Text...)
	}
}

// bareDigits reports whether n is digits such as 0644 that stood without quotes, which CloudFormation reads as
// octal. Only the node's private state tells them from the quoted ones.
func bareDigits(n *template.Node) bool {
	return strings.HasPrefix(n.Text, "0") && strings.Trim(n.Text, "0123456789") == "" &&
		!reflect.DeepEqual(n, &template.Node{Kind: n.Kind, Line: n.Line, Text: n.Text})
}
