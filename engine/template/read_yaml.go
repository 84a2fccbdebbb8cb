package template

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"updraft/events"
)

// versionDirective matches the start of a file up to the end of a %YAML 1.x directive.
var versionDirective = regexp.MustCompile(`\A(?:[ \t]*(?:#.*)?\n)*%YAML[ \t]+1\.[0-9]+\b`)

// readYAML needs a parser that is as lenient as CloudFormation's. From v4.0.0-rc.7 on, ours refuses [-, a] and a
// comment that touches a quote, and has no setting for it, so go.mod holds it at rc.6.
func (r *reader) readYAML(text []byte) *Node {
	// The parser builds a whole document before anything can be counted, so a file that would take it seconds and
	// gigabytes is told by its punctuation.
	marks := -bytes.Count(text, []byte("${")) // a variable of Fn::Sub opens nothing
	for _, mark := range []string{"\n", ",", "[", "{", "- - ", "? "} {
		marks += bytes.Count(text, []byte(mark))
	}
	if marks > maxYAMLMarks {
		r.fail(events.CodeLimitExceeded, 0, "the YAML file has more than the limit of %d lines, commas and opening brackets; write it as JSON, or split it into several stacks", maxYAMLMarks)
		return nil
	}
	walk := yamlWalk{reader: r, anchors: map[*yaml.Node]*anchored{}}
	root := &Node{Line: 1}
	// CloudFormation reads every 1.x as 1.1, and the parser refuses the others. So it starts after the directive, on
	// the same line number.
	head := versionDirective.Find(text)
	source := io.MultiReader(strings.NewReader(strings.Repeat("\n", bytes.Count(head, []byte("\n")))), bytes.NewReader(text[len(head):]))
	for decoder := yaml.NewDecoder(source); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			r.explainYAML(text, err)
			return nil
		}
		if len(document.Content) == 0 {
			continue
		}
		switch n := walk.node(document.Content[0], 0); {
		case r.stopped:
			return nil
		case n.Kind == NullNode:
		case root.Kind == NullNode:
			root = n
		default:
			r.fail(events.CodeSyntaxError, n.Line, "the file holds a second YAML document, after ---; keep one document to a file")
			return nil
		}
	}
}

func (r *reader) explainYAML(text []byte, err error) {
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		r.fail(events.CodeSyntaxError, 0, "the file is not valid YAML")
		return
	}
	line, cause, source := load.Mark.Line, load.Message, ""
	if lines := bytes.SplitN(text, []byte("\n"), line+1); line > 0 && line <= len(lines) {
		source = string(lines[line-1])
	}
	indent := source[:len(source)-len(strings.TrimLeft(source, " \t\u00a0"))]
	beforeOddSpace, _, hasOddSpace := bytes.Cut(text, []byte(":\u00a0"))
	switch {
	case strings.Contains(cause, "max depth"):
		r.spend(line, maxDepth+1, 0, 0)
		return
	case strings.Contains(cause, "unknown anchor"):
		cause = "a value that starts with * is an alias, and no anchor has its name; quote it if it is text"
	case strings.Contains(cause, "unknown escape"):
		cause = `text in double quotes has a backslash that begins no escape; write \\ for a backslash and / for a slash, or use single quotes`
	case strings.Contains(indent, "\t"):
		cause = "the line is indented with a tab; use spaces"
	case strings.Contains(indent, "\u00a0"):
		cause = "the line is indented with a no-break space; use plain spaces"
	case strings.HasPrefix(source, "```"):
		cause = "the line is a Markdown code fence; remove it, and the one at the end"
	case hasOddSpace:
		line = 1 + bytes.Count(beforeOddSpace, []byte("\n"))
		cause = "a no-break space follows a colon; use a plain space"
	case hasTwoTags(source):
		cause = "a value takes one short tag; write the outer function in its long form, as in Fn::Base64: !Sub"
	default:
		cause += "; check the indentation and quotes on and before this line"
	}
	r.fail(events.CodeSyntaxError, line, "the file is not valid YAML: %s", cause)
}

func hasTwoTags(source string) bool {
	words := strings.Fields(source)
	for i := 1; i < len(words); i++ {
		if words[i-1][0] == '!' && words[i][0] == '!' {
			return true
		}
	}
	return false
}

// yamlWalk builds nodes from the parser's. It types scalars itself, as CloudFormation does: by YAML 1.1
// without timestamps.
type yamlWalk struct {
	*reader
	anchors map[*yaml.Node]*anchored
	deepest int
}

// anchored is an anchor's node, with what each alias of it adds to the document. node is nil until it is whole.
type anchored struct {
	node                 *Node
	values, text, height int
}

func (w *yamlWalk) node(y *yaml.Node, depth int) *Node {
	if y.Kind == yaml.AliasNode {
		return w.alias(y, depth)
	}
	if y.Anchor == "" {
		return w.tagged(y, depth)
	}
	anchor, values, text, deepest := &anchored{}, w.values, w.text, w.deepest
	w.anchors[y], w.deepest = anchor, depth
	n := w.tagged(y, depth)
	*anchor = anchored{node: n, values: w.values - values, text: w.text - text, height: w.deepest - depth}
	w.deepest = max(w.deepest, deepest)
	return n
}

func (w *yamlWalk) alias(y *yaml.Node, depth int) *Node {
	anchor := w.anchors[y.Alias]
	if anchor == nil || anchor.node == nil {
		if !w.stopped {
			w.fail(events.CodeSyntaxError, y.Line, "this alias is inside its own anchor, so it has no end; move it out")
		}
		return &Node{Line: y.Line}
	}
	w.deepest = max(w.deepest, depth+anchor.height)
	w.spend(y.Line, depth+anchor.height, anchor.values, anchor.text)
	return anchor.node
}

// tagged reads y, and puts it under its function's long name if it has a short tag.
func (w *yamlWalk) tagged(y *yaml.Node, depth int) *Node {
	n := &Node{Line: y.Line}
	w.deepest = max(w.deepest, depth)
	if !w.spend(y.Line, depth, 1, len(y.Value)) {
		return n
	}
	tag := ""
	if y.Style&yaml.TaggedStyle != 0 {
		tag = y.Tag
	}
	switch y.Kind {
	case yaml.MappingNode:
		n.Kind, n.Entries = MapNode, w.entries(y, depth)
	case yaml.SequenceNode:
		n.Kind, n.Items = ListNode, make([]*Node, len(y.Content))
		for i, item := range y.Content {
			n.Items[i] = w.node(item, depth+1)
		}
	default:
		n.Kind, n.Text = StringNode, y.Value
		if y.Style == 0 || tag == "!!int" || tag == "!!float" || tag == "!!bool" || tag == "!!null" {
			typeScalar(n)
		}
	}
	switch tag {
	case "", "!", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq":
		return n
	}
	name := strings.TrimPrefix(tag, "!")
	if name != "Ref" && name != "Condition" {
		name = "Fn::" + name
	}
	if !isFunctionName(name) && name != "Condition" {
		// Bare text that starts with ! is a tag too, and could be a password: only a near miss is quoted.
		hint := didYouMean(strings.TrimPrefix(strings.TrimPrefix(tag, "!"), "Fn::"), shortTags())
		w.fail(events.CodeUnknownFunction, y.Line, "the YAML tag on this line is not one that CloudFormation knows%s; quote text that starts with !", hint)
	}
	if resource, attribute, dotted := strings.Cut(n.Text, "."); name == "Fn::GetAtt" && dotted {
		n = &Node{Kind: ListNode, Line: n.Line, Items: []*Node{
			{Kind: StringNode, Line: n.Line, Text: resource}, {Kind: StringNode, Line: n.Line, Text: attribute}}}
	}
	return &Node{Kind: MapNode, Line: y.Line, Entries: []Entry{{Key: name, Line: y.Line, Value: n}}}
}

func typeScalar(n *Node) {
	switch n.Text {
	case "", "~", "null", "Null", "NULL":
		n.Kind, n.Text = NullNode, ""
		return
	}
	if _, is := yamlBool(n.Text); is {
		n.Kind = BoolNode
	} else if _, is := yamlNumber(n.Text); is {
		n.Kind = NumberNode
	} else {
		n.leadingZero = n.Text[0] == '0' && allDigits(n.Text)
	}
}

// entries reads a map. Its own keys win over merged ones, and an earlier merge over a later.
func (w *yamlWalk) entries(y *yaml.Node, depth int) []Entry {
	entries := make([]Entry, 0, len(y.Content)/2)
	var merged []*Node
	for i := 0; i+1 < len(y.Content) && !w.stopped; i += 2 {
		rawKey := y.Content[i]
		key, item := w.node(rawKey, depth+1), w.node(y.Content[i+1], depth+1)
		switch isMerge := key.Text == "<<" && rawKey.Style == 0; {
		case w.stopped:
		case isMerge && item.Kind == ListNode:
			merged = append(merged, item.Items...)
		case isMerge:
			merged = append(merged, item)
		case key.Kind == MapNode || key.Kind == ListNode:
			w.fail(events.CodeSyntaxError, rawKey.Line, "a key must be text, not %s; quote a value that starts with {{", key.Kind)
		case key.Kind == NullNode:
			entries = append(entries, Entry{Key: rawKey.Value, Line: rawKey.Line, Value: item})
		default:
			entries = append(entries, Entry{Key: key.Text, Line: rawKey.Line, Value: item, boolean: key.Kind == BoolNode})
		}
	}
	w.checkKeys(entries)
	if len(merged) == 0 {
		return entries
	}
	has := make(map[string]bool, len(entries))
	for _, entry := range entries {
		has[entry.Key] = true
	}
	for _, source := range merged {
		if source.Kind != MapNode {
			w.fail(events.CodeSyntaxError, y.Line, "<< merges maps, and was given %s", source.Kind)
		}
		for _, entry := range source.Entries {
			if !has[entry.Key] {
				has[entry.Key] = true
				entries = append(entries, entry)
			}
		}
	}
	return entries
}
