package template

import (
	"reflect"
	"slices"

	"updraft/engine/internal/sam"
	"updraft/events"
)

// transform applies a template's transforms in CloudFormation's order: each Fn::Transform from the deepest outwards,
// and then the Transform section from first to last. SAM and AWS::LanguageExtensions are left for the reducer, unless
// a macro follows that must see their results. It returns nil after an error.
func (s *site) transform(document *Node, given map[string]any) *Node {
	before, written := len(s.errors.files), document
	sound := func() bool {
		return document != nil && !s.untransformed && len(s.errors.files) == before && !s.stopped && s.isTemplate(document)
	}
	if s.callsMacro(document) {
		s.loadDefinitions(document)
	}
	document = s.expandTransforms(document)
	section := written.Get("Transform")
	list := itemsOf(section)
	for i, item := range list {
		switch name := macroName(item); {
		case !sound():
			return nil
		case name == includeMacro:
			document = s.includeIn(document, len(document.Entries), item, false)
		case s.isMacro(item):
			if document = s.runMacro(item, withEntry(document, "Transform", nil)); document.Get("Transform") != nil {
				s.fail(events.CodeMacroFailed, item.Line, "the macro %s has added a Transform section, and a macro may not call another; list that one after it", name)
			} else if document != nil && document.Kind == MapNode {
				document = withEntry(document, "Transform", section)
			}
		case slices.ContainsFunc(list[i:], s.isMacro):
			document = s.expandNow(name, document)
		}
	}
	if !sound() {
		return nil
	}
	clear(s.mappings)
	clear(s.conditions)
	if now, was := document.Get("Parameters"), written.Get("Parameters"); now != was && !reflect.DeepEqual(now.Value(), was.Value()) {
		s.forgetParameters()
		s.loadParameters(s.section(document, "Parameters"), given)
	}
	return document
}

// callsMacro reports whether a macro is named at or below a node.
func (s *site) callsMacro(n *Node) bool {
	return slices.ContainsFunc(n.Items, s.callsMacro) || slices.ContainsFunc(n.Entries, func(entry Entry) bool {
		named := entry.Key == "Fn::Transform" || entry.Key == "Transform"
		return named && slices.ContainsFunc(itemsOf(entry.Value), s.isMacro) || s.callsMacro(entry.Value)
	})
}

// loadDefinitions loads what it can of the mappings and conditions, for a transform to use. They may still hold
// things that only a macro understands, so their errors wait until they are loaded for good.
func (s *site) loadDefinitions(document *Node) {
	clear(s.mappings)
	clear(s.conditions)
	s.try(func() {
		s.loadMappings(s.section(document, "Mappings"))
		s.loadConditions(s.expandSection(document, "Conditions"))
	})
}

// expandNow applies SAM or AWS::LanguageExtensions. It returns nil after an error.
func (s *site) expandNow(name string, document *Node) *Node {
	s.loadDefinitions(document)
	if name != sam.Name {
		return s.expandExtensions(document, true)
	}
	s.serverless = false
	return s.expandServerless(document)
}

func (s *stack) forgetParameters() {
	if clear(s.parameters); s.parent == nil {
		clear(s.result.Parameters)
		s.result.Defaulted = nil
	}
}

// withEntry returns a copy of a map that has a value under a key, or with nil lacks the key.
func withEntry(n *Node, key string, v *Node) *Node {
	out := &Node{Kind: MapNode, Line: n.Line, Entries: slices.DeleteFunc(slices.Clone(n.Entries), func(entry Entry) bool { return entry.Key == key })}
	if v != nil {
		out.Entries = append(out.Entries, Entry{Key: key, Line: v.Line, Value: v})
	}
	return out
}

// expandTransforms applies each Fn::Transform to the keys beside it.
func (s *site) expandTransforms(n *Node) *Node {
	n = rewrite(n, s.expandTransforms)
	at := slices.IndexFunc(n.Entries, func(entry Entry) bool { return entry.Key == "Fn::Transform" })
	if at < 0 {
		return n
	}
	out, list := withEntry(n, "Fn::Transform", nil), itemsOf(n.Entries[at].Value)
	for _, item := range list {
		var made *Node
		if s.isMacro(item) {
			made = s.runMacro(item, out)
		} else {
			made = s.includeIn(out, min(at, len(out.Entries)), item, out.Kind == MapNode && len(out.Entries) == 0)
		}
		if made == nil {
			s.untransformed = true
			return out
		}
		out = made
	}
	return out
}

// includeIn puts the keys of an included file among those of a map, at a position. If the file may stand alone it
// is the result, whatever its kind. It returns nil after an error.
func (s *site) includeIn(n *Node, at int, transform *Node, alone bool) *Node {
	switch snippet := s.readSnippet(transform); {
	case snippet == nil:
		return nil
	case alone:
		return snippet
	case snippet.Kind != MapNode || n.Kind != MapNode:
		s.fail(events.CodeInvalidTemplate, transform.Line, "an included file that has keys beside it must be a map, but is %s", snippet.Kind)
		return nil
	default:
		out := &Node{Kind: MapNode, Line: n.Line, Entries: slices.Insert(slices.Clone(n.Entries), at, snippet.Entries...)}
		s.refuseRepeats(out.Entries, includeMacro)
		return out
	}
}
