package template

import (
	"context"
	"slices"

	"updraft/engine/value"
	"updraft/events"
)

// Expand returns a template as its transforms leave it: AWS::Include, AWS::LanguageExtensions and SAM. It checks only
// what they read, so a parameter may lack a value. Of the Input it reads Document, Stack, Parameters, and the region
// and partition of Scope. It asks the Account, which may be nil, only for included files, by their Location as written.
func Expand(ctx context.Context, in Input) (expanded *Node, warnings, errors []events.Problem) {
	l := &loader{in: in, offline: true, account: newAccountCache(ctx, in.Account), result: &Template{Parameters: value.Map{}}}
	top := l.newStack(in.Stack, "").at("")
	if top.isTemplate(in.Document) && top.readTransforms(in.Document.Get("Transform")) {
		expanded = top.expand(in.Document)
	}
	if l.errors.any() {
		return nil, nil, l.errors.sorted()
	}
	return expanded, l.warnings.sorted(), nil
}

func (s *site) expand(document *Node) *Node {
	s.takeParameters(s.section(document, "Parameters"))
	if !s.serverless && !s.refuseMacroResources(document.Get("Resources")) {
		return nil
	}
	document, included := s.includeIfPossible(document)
	if s.extended {
		s.try(func() { s.loadMappings(s.section(document, "Mappings")) })
		conditions := s.expandSection(document, "Conditions")
		s.try(func() { s.loadConditions(conditions) })
	}
	if !s.serverless {
		document = s.expandExtensions(document, s.extended)
	} else if document = s.expandServerless(document); document == nil {
		return nil
	}
	for _, entry := range within(document, "Resources").Entries {
		if _, _, is := ApplicationAt(within(within(entry.Value, "Properties"), "TemplateURL").Text); is {
			s.at(entry.Key).warn(events.CodeNotChecked, entry.Line, "its TemplateURL is a stand-in, since the Serverless Application Repository is asked only while planning")
		}
	}
	out := &Node{Kind: MapNode, Line: document.Line}
	for _, entry := range document.Entries {
		if entry.Key == "Transform" {
			left := slices.DeleteFunc(slices.Clone(itemsOf(entry.Value)), func(item *Node) bool {
				return (macroName(item) != includeMacro || included) && (macroName(item) != extensionsMacro || !usesExtensions(document))
			})
			if entry.Value = (&Node{Kind: ListNode, Line: entry.Line, Items: left}); len(left) == 0 {
				continue
			}
		}
		out.Entries = append(out.Entries, entry)
	}
	return out
}

// includeIfPossible expands every AWS::Include or, with a warning, none.
func (s *site) includeIfPossible(document *Node) (*Node, bool) {
	var whole *Node
	problems := s.attempt(func() {
		whole = s.expandTransforms(document)
		for _, item := range itemsOf(document.Get("Transform")) {
			if macroName(item) == includeMacro && whole != nil {
				whole = s.includeIn(whole, len(whole.Entries), item, false)
			}
		}
	})
	for _, problem := range problems.sorted() {
		s.warn(problem.Code, problem.Line, "every Fn::Transform is left as it is written: %s", problem.Message)
	}
	if problems.any() || whole == nil {
		return document, false
	}
	return whole, true
}

// takeParameters gives each parameter the value that can be told without an account, if there is one.
func (s *site) takeParameters(entries []Entry) {
	for _, entry := range entries {
		p := &parameter{Entry: entry, value: value.Unknown{}}
		s.parameters[entry.Key] = p
		at, written := s.at("parameter "+entry.Key), entry.Value.Get("Default")
		at.try(func() { at.declareParameter(p) })
		text, known := s.in.Parameters[entry.Key]
		if !known && written.IsScalar() {
			text, known = scalarText(written.Value())
		} else if !known && written != nil && written.Kind != NullNode {
			at.fail(events.CodeInvalidTemplate, written.Line, "its Default must be a string, with no functions; write a list as one string with commas")
		}
		if known && !p.fromSSM && !p.noEcho {
			if p.value = text; p.list {
				p.value = listOf(p.items(text))
			}
		}
	}
	for _, name := range sortedKeys(s.in.Parameters) {
		if s.parameters[name] == nil {
			s.warn(events.CodeUnknownParameter, 0, "a value is given for the parameter %s, which the template does not declare%s; a deploy would refuse it",
				name, didYouMean(name, sortedKeys(s.parameters)))
		}
	}
}

// usesExtensions reports whether a node still holds something that only AWS::LanguageExtensions computes.
func usesExtensions(n *Node) bool {
	return slices.ContainsFunc(n.Items, usesExtensions) || slices.ContainsFunc(n.Entries, func(entry Entry) bool {
		return entry.Key == fnLength || entry.Key == fnToJSONString || entry.Key == fnFindInMap && len(entry.Value.Items) == 4 || usesExtensions(entry.Value)
	})
}
