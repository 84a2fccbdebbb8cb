package template

import (
	"strconv"

	"updraft/engine/value"
	"updraft/events"
)

// mapping is one of a template's Mappings, or a level of it. A leaf has only a node.
type mapping struct {
	node *Node
	keys map[string]*mapping
	// malformed is set on a whole mapping that has been refused.
	malformed bool
}

func (s *stack) loadMappings(entries []Entry) {
	for _, entry := range entries {
		at := s.at("mapping " + entry.Key)
		at.checkMappingNames(entry)
		m, ok := at.readMapping(entry.Value, 2)
		m.malformed = !ok
		s.mappings[entry.Key] = m
	}
}

// checkMappingNames is lenient with AWS::LanguageExtensions, where a key can be the result of any function.
func (s *site) checkMappingNames(m Entry) {
	if s.extended {
		return
	}
	s.checkName(m, "mapping name")
	for _, top := range m.Value.Entries {
		if !isName(top.Key, ".-") {
			s.fail(events.CodeInvalidTemplate, top.Line, "the top-level key %q must be 1 to %d letters, digits, periods and hyphens; rename it", top.Key, maxNameLength)
		}
		for _, second := range top.Value.Entries {
			s.checkName(second, "second-level key")
		}
	}
}

func (s *site) readMapping(n *Node, levels int) (*mapping, bool) {
	m := &mapping{node: n}
	if !s.spend(n.Line, 1, 0) {
		return m, false
	}
	if levels == 0 {
		if n.Kind == MapNode || n.Kind == NullNode {
			s.fail(events.CodeInvalidTemplate, n.Line, "every value of a mapping must be a string or a list, but this is %s; functions such as Ref are not allowed in Mappings", n.Kind)
			return m, false
		}
		return m, true
	}
	if n.Kind != MapNode {
		s.fail(events.CodeInvalidTemplate, n.Line, "a mapping has two levels of keys, so this must be a map, but it is %s", n.Kind)
		return m, false
	}
	m.keys = make(map[string]*mapping, len(n.Entries))
	sound := true
	for _, entry := range n.Entries {
		inner, ok := s.readMapping(entry.Value, levels-1)
		m.keys[entry.Key], sound = inner, sound && ok
	}
	// A bare key such as True or yes is a boolean in YAML, and so is the value that looks it up.
	for _, entry := range n.Entries {
		if truth, _ := yamlBool(entry.Key); entry.boolean && m.keys[strconv.FormatBool(truth)] == nil {
			m.keys[strconv.FormatBool(truth)] = m.keys[entry.Key]
		}
	}
	return m, sound
}

func (s *site) reduceFindInMap(f Entry) any {
	const place = "a key of Fn::FindInMap"
	items := f.Value.Items
	top, second := s.reduceEarly(items[1], place), s.reduceEarly(items[2], place)
	name, ok := s.identifier(items[0], "the mapping's name in Fn::FindInMap")
	m := s.mappings[name]
	switch {
	case !ok || s.stopped || m != nil && m.malformed:
		return value.Unknown{}
	case m == nil:
		return s.refuse(events.CodeMappingNotFound, f.Line, "Fn::FindInMap names the mapping %s, which is not defined%s", name, didYouMean(name, sortedKeys(s.mappings)))
	case isCall(top) || isCall(second):
		arguments := []any{s.rows(m), top, second}
		if len(items) == 4 {
			arguments = append(arguments, s.reduce(items[3].Entries[0].Value))
		}
		return s.compute(f.Line, fnFindInMap, arguments...)
	}
	var o operands
	keys := []string{o.text(top, place), o.text(second, place)}
	if o.err != nil {
		return s.refuse(events.CodeInvalidFunction, f.Line, "%v", o.err)
	} else if o.unknown {
		return value.Unknown{}
	}
	for level, key := range keys {
		switch {
		case m.keys[key] != nil:
			m = m.keys[key]
			continue
		case len(items) == 4:
			v, _ := o.result(s.reduce(items[3].Entries[0].Value))
			return v
		}
		missing := o.show(strconv.Quote(key) + didYouMean(key, keysOf(m.node)))
		if level == 0 {
			return s.refuse(events.CodeMappingNotFound, f.Line, "Fn::FindInMap: the mapping %s has no top-level key %s; add it", name, missing)
		}
		return s.refuse(events.CodeMappingNotFound, f.Line, "Fn::FindInMap: under %s, the mapping %s has no second-level key %s; add it", o.show(keys[0]), name, missing)
	}
	v, _ := o.result(s.mappingValue(m))
	return v
}

func (s *site) mappingValue(leaf *mapping) any {
	defer func() { s.chain-- }()
	if !s.descend(leaf.node.Line) {
		return value.Unknown{}
	}
	return s.reduceEarly(leaf.node, "a mapping")
}

// rows writes a mapping out for a Fn::FindInMap whose keys come later.
func (s *site) rows(m *mapping) []any {
	rows := []any{}
	for _, top := range sortedKeys(m.keys) {
		for _, second := range sortedKeys(m.keys[top].keys) {
			rows = append(rows, []any{top, second, s.mappingValue(m.keys[top].keys[second])})
		}
	}
	return rows
}
