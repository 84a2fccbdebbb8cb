package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"updraft/events"
)

// looksLikeJSON tells JSON from YAML's flow style by the first key being quoted. Broken JSON is never handed to
// the YAML parser, which would read some of it, such as a // comment, as data.
func looksLikeJSON(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\n")
	if bytes.HasPrefix(text, []byte("//")) || bytes.HasPrefix(text, []byte("/*")) {
		return true
	}
	inner := bytes.TrimLeft(text, "[{ \t\n")
	return len(inner) < len(text) && (len(inner) == 0 || strings.IndexByte(`"}]/`, inner[0]) >= 0)
}

func (r *reader) readJSON(text []byte) *Node {
	if !json.Valid(text) {
		r.explainJSON(text)
		return nil
	}
	walk := jsonWalk{reader: r, source: string(text), line: 1}
	return walk.value(0)
}

func (r *reader) explainJSON(text []byte) {
	var syntax *json.SyntaxError
	if err := json.Unmarshal(text, new(json.RawMessage)); !errors.As(err, &syntax) {
		r.fail(events.CodeSyntaxError, 0, "the file is not valid JSON")
		return
	}
	at := min(max(int(syntax.Offset)-1, 0), len(text)-1)
	line, cause := 1+bytes.Count(text[:at], []byte("\n")), syntax.Error()
	switch before := bytes.TrimRight(text[:at], " \t\n"); {
	case strings.Contains(cause, "max depth"):
		r.spend(line, maxDepth+1, 0, 0)
		return
	case strings.Contains(cause, "unexpected end"):
		cause = "it ends too soon; close every bracket and quote"
	case strings.Contains(cause, "in string"):
		cause = `a string holds a raw line break or tab, or a bad escape; write \n, \t or \\, or close the quote`
	case text[at] == '/' || text[at] == '#':
		cause = "JSON has no comments; remove this one, or write the file as YAML"
	case (text[at] == '}' || text[at] == ']') && bytes.HasSuffix(before, []byte(",")):
		line, cause = 1+bytes.Count(before, []byte("\n")), "a trailing comma comes before a closing bracket; remove it"
	case text[at] >= 0x80:
		cause = "a character that is not ASCII, such as a curly quote or a no-break space, is outside a string; retype it"
	}
	r.fail(events.CodeSyntaxError, line, "the file is not valid JSON: %s", cause)
}

// jsonWalk builds nodes from JSON that is known to be valid. encoding/json keeps neither order nor lines.
type jsonWalk struct {
	*reader
	source   string
	at, line int
}

// next moves past white space and separators, and returns the byte that it stops at.
func (w *jsonWalk) next() byte {
	for ; ; w.at++ {
		switch c := w.source[w.at]; c {
		case '\n':
			w.line++
		case ' ', '\t', ',', ':':
		default:
			return c
		}
	}
}

func (w *jsonWalk) value(depth int) *Node {
	first := w.next()
	n := &Node{Line: w.line}
	if !w.spend(w.line, depth, 1, 0) {
		return n
	}
	switch first {
	case '{':
		n.Kind = MapNode
		for w.at++; !w.stopped && w.next() != '}'; {
			line, key := w.line, w.quoted()
			n.Entries = append(n.Entries, Entry{Key: key, Line: line, Value: w.value(depth + 1)})
		}
		w.at++
		w.checkKeys(n.Entries)
	case '[':
		n.Kind = ListNode
		for w.at++; !w.stopped && w.next() != ']'; {
			n.Items = append(n.Items, w.value(depth+1))
		}
		w.at++
	case '"':
		n.Kind, n.Text = StringNode, w.quoted()
	case 'n':
		w.at += len("null")
	default:
		n.Kind, n.Text = NumberNode, w.source[w.at:]
		if end := strings.IndexAny(n.Text, ",]} \t\n"); end >= 0 {
			n.Text = n.Text[:end]
		}
		w.at += len(n.Text)
		if first == 't' || first == 'f' {
			n.Kind = BoolNode
		}
	}
	return n
}

func (w *jsonWalk) quoted() string {
	start, escaped := w.at, false
	for w.at++; w.source[w.at] != '"'; w.at++ {
		if w.source[w.at] == '\\' {
			escaped = true
			w.at++
		}
	}
	w.at++
	if !escaped {
		return w.source[start+1 : w.at-1]
	}
	var text string
	if err := json.Unmarshal([]byte(w.source[start:w.at]), &text); err != nil {
		w.fail(events.CodeSyntaxError, w.line, "the file is not valid JSON: a string has a bad escape")
	}
	return text
}
