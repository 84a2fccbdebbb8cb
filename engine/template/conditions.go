package template

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// truth is the outcome of a condition or an assertion.
type truth uint8

const (
	no truth = iota
	yes
	// later depends on a value that is not known yet.
	later
	// faulty follows an error.
	faulty
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

type condition struct {
	Entry
	started, done bool
	truth         truth
}

// loadConditions computes every condition, since CloudFormation refuses a bad one that nothing uses.
func (s *stack) loadConditions(entries []Entry) {
	for _, entry := range entries {
		s.conditions[entry.Key] = &condition{Entry: entry}
	}
	for _, entry := range entries {
		s.at("").conditionNamed(entry.Key, entry.Line)
	}
}

func (s *site) findCondition(name string, line int) *condition {
	c := s.conditions[name]
	if c == nil && !s.stopped {
		s.fail(events.CodeUnknownReference, line, "the condition %s is not defined under Conditions%s", name, didYouMean(name, sortedKeys(s.conditions)))
	}
	return c
}

func (s *site) conditionNamed(name string, line int) truth {
	c := s.findCondition(name, line)
	switch {
	case c == nil:
		return faulty
	case c.done:
		return c.truth
	case c.started:
		s.fail(events.CodeCircularDependency, line, "circular dependency between conditions: %s depends on itself; break the cycle", name)
		return faulty
	}
	defer func() { s.chain-- }()
	if !s.descend(line) {
		return faulty
	}
	c.started = true
	inside := &site{stack: s.stack, subject: "condition " + name, early: "a condition", inCondition: true}
	c.truth, c.done = inside.test(c.Value), true
	return c.truth
}

// decide gives the outcome of the condition that a node names. decided is false after an error.
func (s *site) decide(n *Node) (holds, decided bool) {
	if _, isFunction := functionOf(n); isFunction && s.inRule {
		outcome := s.test(n)
		return outcome == yes, outcome <= yes
	}
	name, ok := s.conditionName(n)
	if !ok {
		return false, false
	}
	return s.decideNamed(name, n.Line)
}

func (s *site) conditionName(n *Node) (string, bool) {
	if !n.IsScalar() && !s.extended {
		s.fail(events.CodeInvalidTemplate, n.Line, "the name of a condition must be a string, but is %s", n.Kind)
		return "", false
	}
	return s.identifier(n, "the name of a condition")
}

// decidePresence decides the Condition of a resource or an output. One that a function makes AWS::NoValue is as if
// it were not written.
func (s *site) decidePresence(holder *Node) (name string, holds, decided bool) {
	n := holder.Get("Condition")
	if n == nil {
		return "", true, true
	}
	name, ok := s.conditionName(n)
	if !ok || name == "" && n.Kind == MapNode {
		return "", ok, ok
	}
	holds, decided = s.decideNamed(name, n.Line)
	return name, holds, decided
}

func (s *site) decideNamed(name string, line int) (holds, decided bool) {
	outcome := s.conditionNamed(name, line)
	if outcome == later {
		s.fail(events.CodeValueNotKnownYet, line, "the condition %s must be decided before anything is deployed, but it compares a value that comes from a resource or a stack that is yet to be deployed; decide it by a parameter with a fixed value", name)
	}
	return outcome == yes, outcome <= yes
}

// test computes a condition or an assertion.
func (s *site) test(n *Node) truth {
	if !s.spend(n.Line, 1, 0) {
		return faulty
	}
	if named := n.Get("Condition"); named != nil && len(n.Entries) == 1 {
		// SAM generates a Condition inside a Condition.
		if named.Get("Condition") != nil {
			return s.test(named)
		}
		if name, ok := s.identifier(named, "the name of a condition"); ok {
			return s.conditionNamed(name, n.Line)
		}
		return faulty
	}
	f, isFunction := functionOf(n)
	if isFunction && !s.wellFormed(f) {
		return faulty
	}
	switch {
	case !isFunction:
	case f.Key == "Fn::Not":
		outcome := s.test(f.Value.Items[0])
		if outcome > yes {
			return outcome
		}
		return truthOf(outcome == no)
	case f.Key == "Fn::And":
		return s.testAll(f.Value.Items, no)
	case f.Key == "Fn::Or":
		return s.testAll(f.Value.Items, yes)
	case f.Key == "Fn::Equals":
		return s.equals(f)
	case f.Key == "Fn::If":
		holds, decided := s.decide(f.Value.Items[0])
		if !decided {
			return faulty
		} else if holds {
			return s.test(f.Value.Items[1])
		}
		return s.test(f.Value.Items[2])
	case s.inRule && (f.Key == "Fn::Contains" || f.Key == "Fn::EachMemberEquals" || f.Key == "Fn::EachMemberIn"):
		return s.testMembers(f)
	}
	if n.Kind == BoolNode {
		return truthOf(n.Value() == true)
	}
	s.fail(events.CodeInvalidFunction, n.Line, "a condition must be Fn::Equals, Fn::And, Fn::Or, Fn::Not or Condition; compare a value with Fn::Equals")
	return faulty
}

// testAll is Fn::And, which a no decides, or Fn::Or, which a yes does.
func (s *site) testAll(items []*Node, decisive truth) truth {
	outcomes := make([]truth, len(items))
	for i, item := range items {
		outcomes[i] = s.test(item)
	}
	for _, outcome := range []truth{faulty, decisive, later} {
		if slices.Contains(outcomes, outcome) {
			return outcome
		}
	}
	return outcomes[0]
}

// compared reduces the two arguments of a comparison to strings or lists of them. If they are not known, outcome
// says why.
func (s *site) compared(f Entry) (a, b any, outcome truth) {
	pair := value.Transform(value.Reveal(s.reduceEach(f.Value.Items)), func(leaf any) any {
		if text, is := scalarText(leaf); is {
			return text
		}
		return leaf
	})
	if items, _ := pair.([]any); len(items) == 2 {
		a, b = items[0], items[1]
	}
	if value.HasUnknown(pair) && s.errors.any() {
		return a, b, faulty
	}
	if known, _ := partialValue(pair); value.HasUnknown(known) {
		return a, b, later
	}
	return a, b, yes
}

func (s *site) equals(f Entry) truth {
	a, b, outcome := s.compared(f)
	if outcome == later && (a == "" && s.neverEmpty(b) || b == "" && s.neverEmpty(a)) {
		return no
	}
	if outcome != yes {
		return outcome
	}
	for _, v := range []any{a, b} {
		if _, isText := v.(string); !isText && !s.inRule {
			s.fail(events.CodeInvalidFunction, f.Line, "Fn::Equals compares two strings, but was given %s; use Fn::Join or Fn::Select to make a string", kindOf(v))
			return faulty
		}
	}
	for _, n := range f.Value.Items {
		if meaning, _ := yamlBool(n.Text); n.Kind == BoolNode && n.Text != strconv.FormatBool(meaning) {
			s.warn(events.CodeAmbiguousValue, n.Line, "the bare word %s is compared as %t, as on CloudFormation; put it in quotes if it is text", n.Text, meaning)
		}
	}
	return truthOf(reflect.DeepEqual(a, b))
}

// neverEmpty reports whether an expression holds fixed text or a resource's id or ARN. It lets a nested stack ask
// whether it was given an optional resource.
func (s *site) neverEmpty(expr any) bool {
	if _, items, is := asJoin(expr); is {
		return slices.ContainsFunc(items, s.neverEmpty)
	}
	switch name, argument, is := asCall(expr); {
	case !is:
		text, _ := expr.(string)
		return text != ""
	case name == fnGetAtt:
		address, attribute, _ := attributePair(argument)
		target := s.byAddress[address]
		return target != nil && !IsCustomResource(target.Type) && (strings.HasSuffix(attribute, "Arn") || strings.HasSuffix(attribute, "Id"))
	default:
		return name == fnRef
	}
}
