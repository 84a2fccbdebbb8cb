package template

import (
	"slices"
	"strings"

	"updraft/engine/internal/sam"
	"updraft/engine/value"
)

// ApplicationAt takes apart the address by which Load asks Account.File for an application of the Serverless
// Application Repository. It reports whether the address is one.
func ApplicationAt(address string) (id, version string, is bool) {
	rest, is := strings.CutPrefix(address, sam.Repository)
	i := strings.LastIndex(rest, "/")
	if !is || i < 0 {
		return "", "", false
	}
	return rest[:i], rest[i+1:], true
}

// expandServerless runs the SAM transform, after any loops. It returns nil after an error. Every node of the result
// has the line of what it was made from.
func (s *site) expandServerless(document *Node) *Node {
	before, first := len(s.errors.files), s.extendedFirst(document)
	if document = s.expandExtensions(document, first); len(s.errors.files) > before || s.stopped {
		return nil
	}
	source := newSourceMap(document)
	in := sam.Input{
		Template: source.template, Region: s.in.Scope.Region, Partition: s.in.Scope.Partition,
		Parameters: s.publicParameters(), FillParameters: first, Revision: s.in.Revision,
	}
	result := sam.Transform(in)
	at := func(origin sam.Origin) *site {
		if origin.Resource == "" {
			return s
		}
		return &site{stack: s.stack, logicalID: s.addressOf(origin.Resource)}
	}
	for _, p := range result.Warnings {
		at(p.Origin).warn(p.Code, source.find(p.Path).Line, "%s", p.Message)
	}
	for _, p := range result.Errors {
		at(p.Origin).fail(p.Code, source.find(p.Path).Line, "%s", p.Message)
	}
	if len(result.Errors) > 0 {
		return nil
	}
	s.makers = map[string]string{}
	for id, origin := range result.Origins {
		s.makers[s.addressOf(id)] = s.addressOf(origin.Resource)
		source.place(id, origin.Path)
	}
	return source.node(result.Template, Entry{Line: document.Line, Value: document})
}

// loadServerless is expandServerless for a stack whose conditions are loaded: it adds those that SAM generates.
func (s *site) loadServerless(document *Node) *Node {
	if document = s.expandServerless(document); document != nil && document.Get("Conditions") != nil {
		s.loadConditions(slices.DeleteFunc(slices.Clone(document.Get("Conditions").Entries), func(entry Entry) bool {
			return s.conditions[entry.Key] != nil || isLoop(entry)
		}))
	}
	return document
}

// extendedFirst reports whether AWS::LanguageExtensions comes before SAM, which then sees its results.
func (s *site) extendedFirst(document *Node) bool {
	items := itemsOf(document.Get("Transform"))
	i := slices.IndexFunc(items, func(item *Node) bool { return macroName(item) == sam.Name })
	return s.extended && (i < 0 || slices.ContainsFunc(items[:i], func(item *Node) bool { return macroName(item) == extensionsMacro }))
}

// publicParameters returns the values that SAM may copy into properties and hash into ids. A secret is not among them.
func (s *site) publicParameters() map[string]any {
	values := map[string]any{}
	for name, p := range s.parameters {
		if !isFixed(p.value) {
			continue
		}
		values[name] = p.value
		// SAM takes a Default in the type that it is written in.
		if written := p.Value.Get("Default"); written.IsScalar() && !p.list && !p.fromSSM {
			if text, _ := scalarText(written.Value()); p.value == text {
				values[name] = written.Value()
			}
		}
	}
	return values
}

// isFixed reports whether a value is known now, and holds no secret.
func isFixed(v any) bool {
	_, late := partialValue(v)
	return !late && !value.HasUnknown(v) && !value.HasSecret(v)
}

// blame turns the address of a resource that SAM generated into the one that the user wrote, and a message's start.
func (s *stack) blame(address string) (written, prefix string) {
	if maker := s.makers[address]; maker != "" && maker != address {
		return maker, "in " + address[strings.LastIndex(address, "/")+1:] + ", which SAM generates for it: "
	}
	return address, ""
}
