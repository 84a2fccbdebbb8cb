package template

import (
	"slices"
	"strings"

	"updraft/events"
)

const loopPrefix = "Fn::ForEach::"

func isLoop(entry Entry) bool { return strings.HasPrefix(entry.Key, loopPrefix) }

// expandSection returns the entries of a section with every Fn::ForEach in it expanded.
func (s *site) expandSection(document *Node, key string) []Entry {
	entries := s.section(document, key)
	if s.extended {
		return s.expandLoops(&Node{Kind: MapNode, Entries: entries}).Entries
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool {
		return isLoop(entry) && !s.needsExtensions(entry.Line, "Fn::ForEach")
	})
}

func (s *site) expandLoops(n *Node) *Node {
	if !slices.ContainsFunc(n.Entries, isLoop) {
		return rewrite(n, s.expandLoops)
	}
	out := &Node{Kind: MapNode, Line: n.Line}
	for _, entry := range n.Entries {
		if isLoop(entry) {
			out.Entries = append(out.Entries, s.expandLoop(entry)...)
		} else {
			out.Entries = append(out.Entries, Entry{Key: entry.Key, Line: entry.Line, Value: s.expandLoops(entry.Value)})
		}
	}
	if !s.stopped {
		s.refuseRepeats(out.Entries, "Fn::ForEach")
	}
	return out
}

func (s *site) expandLoop(loop Entry) []Entry {
	const place = "the collection of Fn::ForEach"
	parts := loop.Value.Items
	if len(parts) != 3 || !parts[0].IsScalar() || parts[2].Kind != MapNode {
		s.fail(events.CodeInvalidFunction, loop.Line, "%s takes a list of three: an identifier, a collection and a map to repeat", loop.Key)
		return nil
	}
	collection := s.reduceEarly(parts[1], place)
	if !s.public(collection, parts[1].Line, place) {
		return nil
	}
	var o operands
	var entries []Entry
	for _, item := range o.list(collection, place) {
		text := o.text(item, "each item of "+place)
		if o.err != nil || s.stopped {
			break
		}
		turn := loopIteration{site: s, identifier: parts[0].Text, item: text}
		entries = append(entries, s.expandLoops(turn.fill(parts[2])).Entries...)
	}
	if o.err != nil {
		s.fail(events.CodeInvalidFunction, parts[1].Line, "%v", o.err)
	}
	if s.stopped {
		return nil
	}
	return entries
}

// loopIteration is one turn of a Fn::ForEach.
type loopIteration struct {
	*site
	identifier, item string
}

// fill puts the item into the keys, the Ref calls, the Fn::Sub strings and the names of a fragment.
func (t loopIteration) fill(n *Node) *Node {
	if !t.spend(n.Line, 1, 0) {
		return n
	}
	if f, is := functionOf(n); is && f.Key == fnRef && f.Value.Text == t.identifier {
		return &Node{Kind: StringNode, Line: n.Line, Text: t.item}
	}
	if n.Kind == StringNode && strings.Contains(n.Text, "${"+t.identifier+"}") {
		t.warn(events.CodeAmbiguousValue, n.Line, "${%s} in a plain string is left as it is written; put the string in Fn::Sub if the item of Fn::ForEach is meant", t.identifier)
	}
	if n.Kind != MapNode {
		return rewrite(n, t.fill)
	}
	out := &Node{Kind: MapNode, Line: n.Line, Entries: make([]Entry, len(n.Entries))}
	for i, entry := range n.Entries {
		filled := entry.Value
		switch entry.Key {
		case "Fn::Sub":
			filled = t.fillSub(filled)
		case fnRef, fnGetAtt, "DependsOn", "Condition":
			filled = t.fill(t.fillNames(filled, len(filled.Items)))
		case "Fn::If":
			filled = t.fill(t.fillNames(filled, 1))
		case fnFindInMap:
			filled = t.fill(t.fillNames(filled, 3))
		default:
			filled = t.fill(filled)
		}
		out.Entries[i] = Entry{Key: t.replace(entry.Key, t.item, entry.Line), Line: entry.Line, Value: filled}
	}
	return out
}

func (t loopIteration) fillSub(n *Node) *Node {
	switch {
	case n.Kind == StringNode:
		t.spend(n.Line, 1, 0)
		return &Node{Kind: StringNode, Line: n.Line, Text: t.replace(n.Text, strings.ReplaceAll(t.item, "${", "${!"), n.Line)}
	case len(n.Items) != 2:
		return t.fill(n)
	}
	source, variables := n.Items[0], t.fill(n.Items[1])
	if variables.Get(t.identifier) == nil {
		source = t.fillSub(source)
	}
	return &Node{Kind: ListNode, Line: n.Line, Items: []*Node{source, variables}}
}

// fillNames fills a string, or the first count items of a list, that name something. No name can hold ${…} as text.
func (t loopIteration) fillNames(n *Node, count int) *Node {
	if n.Kind == StringNode && strings.Contains(n.Text, "{") {
		return &Node{Kind: StringNode, Line: n.Line, Text: t.replace(n.Text, t.item, n.Line)}
	}
	if n.Kind != ListNode {
		return n
	}
	items := slices.Clone(n.Items)
	for i := range min(count, len(items)) {
		items[i] = t.fillNames(items[i], 0)
	}
	return &Node{Kind: ListNode, Line: n.Line, Items: items}
}

// replace puts item for ${identifier}, and its letters and digits for &{identifier}.
func (t loopIteration) replace(text, item string, line int) string {
	braced := "{" + t.identifier + "}"
	count := strings.Count(text, braced)
	if !t.spend(line, 0, len(text)+count*len(item)) || count == 0 {
		return text
	}
	if !strings.Contains(text, "&") {
		return strings.ReplaceAll(text, "$"+braced, item)
	}
	stripped := strings.Map(func(c rune) rune {
		if isAlphanumeric(c) {
			return c
		}
		return -1
	}, item)
	return strings.ReplaceAll(strings.ReplaceAll(text, "&"+braced, stripped), "$"+braced, item)
}
