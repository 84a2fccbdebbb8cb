package template

import (
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

func (s *stack) checkRules(entries []Entry) {
	for _, entry := range entries {
		at := &site{stack: s, subject: "rule " + entry.Key, early: "a rule", inRule: true}
		if !at.isMap(entry.Value, "it") || !at.onlyKeys(entry.Value, "part of a rule", "RuleCondition", "Assertions") {
			continue
		}
		assertions := entry.Value.Get("Assertions")
		if assertions == nil || assertions.Kind != ListNode {
			at.fail(events.CodeInvalidTemplate, entry.Line, "it needs a list of Assertions")
			continue
		}
		if when := entry.Value.Get("RuleCondition"); when != nil && at.testRule(when) != yes {
			continue
		}
		for _, assertion := range assertions.Items {
			at.checkAssertion(assertion)
		}
	}
}

func (s *site) checkAssertion(n *Node) {
	if !s.isMap(n, "an assertion") || !s.onlyKeys(n, "part of an assertion", "Assert", "AssertDescription") {
		return
	}
	switch assert, description := n.Get("Assert"), n.Get("AssertDescription"); {
	case assert == nil:
		s.fail(events.CodeInvalidTemplate, n.Line, "an assertion needs an Assert")
	case s.testRule(assert) != no:
	case description.IsScalar():
		s.fail(events.CodeRuleFailed, n.Line, "%s", description.Text)
	default:
		s.fail(events.CodeRuleFailed, n.Line, "the parameters do not meet this assertion; change their values")
	}
}

func (s *site) testRule(n *Node) truth {
	outcome := s.test(n)
	if outcome == later {
		s.warn(events.CodeNotChecked, n.Line, "it is not checked, because a value that it uses is not known before the deploy")
	}
	return outcome
}

// testMembers is Fn::Contains, Fn::EachMemberEquals and Fn::EachMemberIn.
func (s *site) testMembers(f Entry) truth {
	a, b, outcome := s.compared(f)
	if outcome != yes {
		return outcome
	}
	members, others := asList(a), asList(b)
	if f.Key == "Fn::Contains" {
		members, others = others, members
	}
	allowed := make(map[string]bool, len(others))
	for _, other := range others {
		if text, is := other.(string); is {
			allowed[text] = true
		}
	}
	return truthOf(!slices.ContainsFunc(members, func(member any) bool {
		text, is := member.(string)
		return !is || !allowed[text]
	}))
}

func asList(v any) []any {
	if items, is := v.([]any); is {
		return items
	}
	return []any{v}
}

// describeAccount is Fn::RefAll, Fn::ValueOf and Fn::ValueOfAll, which read the account.
func (s *site) describeAccount(f Entry) any {
	if !s.inRule {
		return s.refuse(events.CodeInvalidFunction, f.Line, "%s can be used only in Rules", f.Key)
	}
	thingType, attribute := firstWord(f.Value), ""
	if len(f.Value.Items) == 2 {
		attribute = f.Value.Items[1].Text
	}
	var chosen any
	if f.Key == "Fn::ValueOf" {
		p := s.parameters[thingType]
		if p == nil {
			return s.refuse(events.CodeUnknownReference, f.Line, "Fn::ValueOf names %s, which is not a parameter%s", thingType, didYouMean(thingType, sortedKeys(s.parameters)))
		}
		if known, _ := partialValue(p.value); value.HasUnknown(known) {
			return p.value
		}
		thingType, chosen = p.item, value.Reveal(p.value)
	}
	if !isAWSParameterType(thingType) {
		return s.refuse(events.CodeInvalidFunction, f.Line, "%s reads things of an AWS-specific parameter type, such as AWS::EC2::Subnet::Id, and %q is not one", f.Key, thingType)
	}
	things := s.account.describe(thingType)
	if things.err != nil {
		return s.refuse(events.CodeLookupFailed, f.Line, "list the account's %s: %v", thingType, things.err)
	}
	if things.value == nil {
		return value.Unknown{}
	}
	if chosen == nil {
		chosen = listOf(sortedKeys(things.value))
	}
	if f.Key != "Fn::RefAll" {
		chosen = value.Transform(chosen, func(id any) any {
			text, _ := id.(string)
			return describedAttribute(things.value[text], attribute)
		})
	}
	return s.counted(f.Line, chosen)
}

// describedAttribute reads an attribute such as VpcId or Tags.Name. One that the thing lacks is empty.
func describedAttribute(thing value.Map, name string) any {
	if v, has := thing[name]; has {
		return v
	}
	outer, inner, _ := strings.Cut(name, ".")
	if nested, _ := thing[outer].(map[string]any); nested[inner] != nil {
		return nested[inner]
	}
	return ""
}
