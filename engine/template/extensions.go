package template

import (
	"slices"
	"strings"
)

const extensionsMacro = "AWS::LanguageExtensions"

// expandExtensions is AWS::LanguageExtensions as a step from template to template, for what comes after it to read.
// It expands the loops and, if it is to compute, the functions that depend on no resource and no secret.
func (s *site) expandExtensions(document *Node, compute bool) *Node {
	out := &Node{Kind: MapNode, Line: document.Line, Entries: slices.Clone(document.Entries)}
	for i, entry := range out.Entries {
		if entry.Value.Kind != MapNode || !slices.Contains([]string{"Conditions", "Globals", "Resources", "Outputs"}, entry.Key) {
			continue
		}
		section := &Node{Kind: MapNode, Line: entry.Value.Line, Entries: s.expandSection(document, entry.Key)}
		if compute && entry.Key != "Conditions" {
			section = s.computeEarly(section)
		}
		out.Entries[i].Value = section
	}
	return out
}

func (s *site) computeEarly(n *Node) *Node {
	f, isFunction := functionOf(n)
	if !isFunction {
		out := rewrite(n, s.computeEarly)
		if slices.ContainsFunc(out.Items, isNoValueNode) || slices.ContainsFunc(out.Entries, holdsNoValue) {
			out = &Node{Kind: n.Kind, Line: n.Line,
				Items:   slices.DeleteFunc(slices.Clone(out.Items), isNoValueNode),
				Entries: slices.DeleteFunc(slices.Clone(out.Entries), holdsNoValue)}
		}
		return out
	}
	if items := f.Value.Items; f.Key == "Fn::If" && len(items) == 3 {
		var holds, decided bool
		if s.try(func() { holds, decided = s.decide(items[0]) }) && decided {
			if holds {
				return s.computeEarly(items[1])
			}
			return s.computeEarly(items[2])
		}
	} else if v := any(nil); isEarly(n) && s.try(func() { v = s.reduceEarly(n, "a transform") }) && isFixed(v) {
		if isNoValue(v) {
			v = call(fnRef, pseudoNoValue)
		}
		return (&sourceMap{}).node(v, Entry{Line: n.Line})
	}
	// The arguments keep their places, even those with no value.
	return rewrite(n, func(argument *Node) *Node {
		if argument.Kind == ListNode {
			return rewrite(argument, s.computeEarly)
		}
		return s.computeEarly(argument)
	})
}

func isNoValueNode(n *Node) bool {
	f, isFunction := functionOf(n)
	return isFunction && f.Key == fnRef && f.Value.Text == pseudoNoValue
}

func holdsNoValue(entry Entry) bool { return isNoValueNode(entry.Value) }

// isEarly reports whether a node is free of what CloudFormation computes only after the transforms.
func isEarly(n *Node) bool {
	late := func(entry Entry) bool {
		return slices.Contains([]string{fnGetAtt, "Fn::GetAZs", "Fn::ImportValue", "Fn::GetStackOutput"}, entry.Key) || !isEarly(entry.Value)
	}
	return !strings.Contains(n.Text, "AWS::Stack") && !strings.Contains(n.Text, "AWS::NotificationARNs") &&
		!slices.ContainsFunc(n.Entries, late) && !slices.ContainsFunc(n.Items, func(item *Node) bool { return !isEarly(item) })
}

// try reports whether f finds no error. It keeps none but that of a limit: what fails here is left for later.
func (s *site) try(f func()) bool { return !s.attempt(f).any() && !s.stopped }

// attempt is try, and returns the errors.
func (s *site) attempt(f func()) *problemList {
	kept := s.errors
	s.errors = problemList{}
	f()
	found := s.errors
	if s.errors = kept; s.stopped {
		for problem, file := range found.files {
			s.errors.add(file, problem)
		}
	}
	return &found
}
