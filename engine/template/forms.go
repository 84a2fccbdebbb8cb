package template

import (
	"slices"
	"strings"

	"updraft/events"
)

// form says what a function takes, and whether its argument is written so.
func form(f Entry) (want string, fits bool) {
	n, items := f.Value, f.Value.Items
	text := func(n *Node) bool { _, isFunction := functionOf(n); return isFunction || n.IsScalar() }
	list := func(n *Node) bool { _, isFunction := functionOf(n); return isFunction || n.Kind == ListNode }
	switch f.Key {
	case fnRef:
		return "the name of a parameter or a resource", text(n)
	case fnGetAtt:
		resource, attribute, _ := strings.Cut(n.Text, ".")
		named := func(n *Node) bool { return text(n) && (n.Text != "" || n.Kind == MapNode) }
		return "two non-empty arguments, the resource name and the attribute name",
			resource != "" && attribute != "" || n.Kind == MapNode && text(n) || len(items) >= 2 && !slices.ContainsFunc(items, func(n *Node) bool { return !named(n) })
	case "Fn::Sub":
		return "a string, or a list of a string and a map of variables",
			n.IsScalar() || len(items) == 2 && items[0].IsScalar() && items[1].Kind == MapNode
	case "Fn::If":
		return "a list of three: a condition's name, the value if it holds and the value if not", len(items) == 3 && text(items[0])
	case fnFindInMap:
		return "a list of a mapping's name, two keys and at most a {DefaultValue: value}",
			len(items) == 3 || len(items) == 4 && len(items[3].Entries) == 1 && items[3].Get("DefaultValue") != nil
	case fnJoin:
		return "a list of two: a delimiter and a list", len(items) == 2 && text(items[0]) && list(items[1])
	case fnSelect:
		return "a list of two: an index and a list to select from", len(items) == 2 && text(items[0]) && list(items[1])
	case fnSplit:
		return "a list of two: a delimiter and a string", len(items) == 2 && text(items[0]) && text(items[1])
	case fnCidr:
		return "a list of three: an address block, a count and a number of host bits", len(items) == 3
	case fnBase64, "Fn::GetAZs", "Fn::ImportValue", "Fn::RefAll":
		return "a string", text(n)
	case fnLength:
		return "a list", list(n)
	case fnToJSONString:
		return "a map or a list", n.Kind == MapNode || n.Kind == ListNode
	case "Fn::GetStackOutput":
		return "a map with StackName and OutputName", n.Get("StackName") != nil && n.Get("OutputName") != nil
	case "Fn::And", "Fn::Or":
		return "a list of 2 to 10 conditions", len(items) >= 2 && len(items) <= 10
	case "Fn::Not":
		return "a list of one condition", len(items) == 1
	case "Fn::Equals":
		return "a list of two strings", len(items) == 2
	}
	return "a list of two arguments", len(items) == 2
}

// wellFormed checks what can be told of a call without computing it.
func (s *site) wellFormed(f Entry) bool {
	if strings.HasPrefix(f.Key, loopPrefix) {
		s.needsExtensions(f.Line, "Fn::ForEach")
		return false
	}
	if !isFunctionName(f.Key) {
		s.fail(events.CodeUnknownFunction, f.Line, "%s is not an intrinsic function%s", f.Key, didYouMean(strings.TrimPrefix(f.Key, "Fn::"), shortTags()))
		return false
	}
	if want, fits := form(f); !fits {
		s.fail(events.CodeInvalidFunction, f.Line, "%s takes %s", f.Key, want)
		return false
	}
	switch items := f.Value.Items; {
	case f.Key == fnLength, f.Key == fnToJSONString:
		return s.needsExtensions(f.Line, f.Key)
	case f.Key == fnRef && f.Value.Kind == MapNode:
		return s.needsExtensions(f.Line, "a function inside Ref")
	case f.Key == fnGetAtt && itemsOf(f.Value)[0].Kind == MapNode:
		return s.needsExtensions(f.Line, "a function as the resource name of Fn::GetAtt")
	case (f.Key == fnJoin || f.Key == fnSplit) && items[0].Kind == MapNode:
		return s.needsExtensions(f.Line, "a function as the delimiter of "+f.Key)
	}
	return true
}

// needsExtensions reports whether the template has AWS::LanguageExtensions, and refuses what needs it if not.
func (s *site) needsExtensions(line int, what string) bool {
	if !s.extended {
		s.fail(events.CodeTransformRequired, line, "%s needs the line Transform: AWS::LanguageExtensions at the top of the template", what)
	}
	return s.extended
}

// checkUnused checks a part that a condition leaves out. Nothing in it is computed. A malformed call is refused, and
// a name that nothing defines is warned about, since it fails as soon as the condition turns.
func (s *site) checkUnused(n *Node) {
	if n == nil || !s.spend(n.Line, 1, 0) {
		return
	}
	if f, is := functionOf(n); is {
		if !s.wellFormed(f) {
			return
		}
		switch name := firstWord(f.Value); {
		case f.Key == "Fn::Sub" && len(f.Value.Items) == 2:
			for _, variable := range f.Value.Items[1].Entries {
				s.checkUnused(variable.Value)
			}
			return
		case name == "":
		case f.Key == "Fn::If":
			s.findCondition(name, f.Line)
		case f.Key == fnRef, f.Key == fnGetAtt:
			name, _, _ = strings.Cut(name, ".")
			if !s.defines(name) && !s.warnings.full() {
				s.warn(events.CodeUnknownReference, f.Line, "%s names %s, which is not defined%s; a condition leaves it out for now", f.Key, name, didYouMean(name, s.names()))
			}
		}
	}
	for _, item := range n.Items {
		s.checkUnused(item)
	}
	for _, entry := range n.Entries {
		s.checkUnused(entry.Value)
	}
}

// firstWord returns the text of a scalar, or of the first item of a list.
func firstWord(n *Node) string {
	if len(n.Items) > 0 {
		return n.Items[0].Text
	}
	return n.Text
}
