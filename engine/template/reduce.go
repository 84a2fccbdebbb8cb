package template

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// reduce computes all of a node that does not depend on a resource, and returns the expression that is left.
func (s *site) reduce(n *Node) any {
	if !s.spend(n.Line, 1, len(n.Text)) {
		return value.Unknown{}
	}
	switch n.Kind {
	case NullNode:
		return s.refuse(events.CodeInvalidTemplate, n.Line, `null values are not allowed in templates; give a value, write "" for an empty one, or remove the key`)
	case ListNode:
		return slices.DeleteFunc(s.reduceEach(n.Items), isNoValue)
	case MapNode:
		if function, is := functionOf(n); is {
			return s.reduceCall(function)
		}
		return s.reduceMap(n)
	default:
		return s.scalar(n)
	}
}

// refuse records an error, and returns what stands for the value that it made impossible.
func (s *site) refuse(code string, line int, format string, args ...any) any {
	s.fail(code, line, format, args...)
	return value.Unknown{}
}

func (s *site) reduceEach(nodes []*Node) []any {
	out := make([]any, len(nodes))
	for i, n := range nodes {
		out[i] = s.reduce(n)
	}
	return out
}

func (s *site) reduceMap(n *Node) any {
	out := make(map[string]any, len(n.Entries))
	for _, entry := range n.Entries {
		switch {
		case strings.HasPrefix(entry.Key, loopPrefix):
			s.needsExtensions(entry.Line, "Fn::ForEach")
			return value.Unknown{}
		case strings.HasPrefix(entry.Key, "Fn::"):
			return s.refuse(events.CodeInvalidFunction, entry.Line, "%s must be the only key of its map; check the indentation", entry.Key)
		}
		if v := s.reduce(entry.Value); !isNoValue(v) {
			out[entry.Key] = v
		}
	}
	if isCall(out) {
		return s.refuse(events.CodeInvalidFunction, n.Line, "Ref must be the only key of its map; check the indentation")
	}
	return out
}

// scalar judges digits with a leading zero. CloudFormation reads them as octal, or as a float if there is an 8 or a 9.
func (s *site) scalar(n *Node) any {
	if !n.leadingZero {
		return n.Value()
	}
	octal, err := strconv.ParseInt(n.Text, 8, 64)
	if err != nil || len(n.Text) > len("000644") {
		return s.refuse(events.CodeAmbiguousValue, n.Line, "bare digits with a leading zero are ambiguous: YAML reads them as a number, which would change an account id; put them in quotes")
	}
	s.warn(events.CodeAmbiguousValue, n.Line, "bare digits with a leading zero are read as an octal number, as on CloudFormation; put them in quotes if they are text")
	return json.Number(strconv.FormatInt(octal, 10))
}

// functionOf returns the one entry of a node that is a call of a function.
func functionOf(n *Node) (Entry, bool) {
	if len(n.Entries) != 1 {
		return Entry{}, false
	}
	key := n.Entries[0].Key
	return n.Entries[0], key == fnRef || strings.HasPrefix(key, "Fn::")
}

func (s *site) reduceCall(f Entry) any {
	if !s.wellFormed(f) {
		return value.Unknown{}
	}
	items := f.Value.Items
	switch f.Key {
	case fnRef:
		if name, ok := s.identifier(f.Value, "the name in Ref"); ok {
			return s.ref(name, f.Line)
		}
		return value.Unknown{}
	case fnGetAtt:
		return s.reduceGetAtt(f)
	case "Fn::Sub":
		return s.reduceSub(f)
	case "Fn::If":
		return s.reduceIf(items)
	case fnFindInMap:
		return s.reduceFindInMap(f)
	case fnJoin:
		return s.join(f.Line, s.reduce(items[0]), s.reduce(items[1]))
	case fnSelect:
		return s.reduceSelect(f)
	case fnSplit, fnCidr:
		return s.compute(f.Line, f.Key, s.reduceEach(items)...)
	case fnBase64:
		source := s.reduce(f.Value)
		if mayHoldReference(source) {
			s.warn(events.CodeReferenceNotResolved, f.Line, "a dynamic reference inside Fn::Base64 is encoded as it is written, as on CloudFormation; read the value at run time, or use an SSM-typed parameter")
		}
		return s.compute(f.Line, f.Key, source)
	case fnLength:
		return s.compute(f.Line, f.Key, s.reduce(f.Value))
	case fnToJSONString:
		return s.jsonText(f.Value)
	case "Fn::GetAZs":
		return s.availabilityZones(f)
	case "Fn::ImportValue", "Fn::GetStackOutput":
		return s.readOtherStack(f)
	case "Fn::RefAll", "Fn::ValueOf", "Fn::ValueOfAll":
		return s.describeAccount(f)
	}
	return s.refuse(events.CodeInvalidFunction, f.Line, "%s gives no value here: it belongs in Conditions or Rules; name a condition and use Fn::If", f.Key)
}

// compute applies a function now if it can, and otherwise leaves the call.
func (s *site) compute(line int, name string, arguments ...any) any {
	sketched, late := partialValue(arguments)
	known, _ := sketched.([]any)
	v, err := apply(name, known)
	if errors.As(err, new(limitError)) {
		return s.refuse(events.CodeLimitExceeded, line, "%v", err)
	} else if err != nil {
		return s.refuse(events.CodeInvalidFunction, line, "%v", err)
	}
	if !late || name == fnLength && !isUnknown(v) {
		return s.counted(line, v)
	}
	for i, argument := range arguments {
		if isNoValue(argument) {
			arguments[i] = call(fnRef, pseudoNoValue)
		}
	}
	if len(arguments) == 1 {
		return call(name, arguments[0])
	}
	return call(name, arguments)
}

// join is Fn::Join. If it is left for later, plain strings that are side by side are joined now.
func (s *site) join(line int, delimiter, list any) any {
	joined := s.compute(line, fnJoin, delimiter, list)
	separator, items, late := asJoin(joined)
	if !late {
		return joined
	}
	var merged []any
	for start := 0; start < len(items); {
		var run []string
		for ; start < len(items); start++ {
			text, plain := scalarText(items[start])
			if !plain {
				break
			}
			run = append(run, text)
		}
		if text := strings.Join(run, separator); text != "" || separator != "" && run != nil {
			merged = append(merged, text)
		}
		if start < len(items) {
			merged = append(merged, items[start])
			start++
		}
	}
	return call(fnJoin, []any{separator, merged})
}

// reduceSelect counts the items that are left once AWS::NoValue is dropped, so index 0 is the first that has a value.
func (s *site) reduceSelect(f Entry) any {
	index, list := s.reduce(f.Value.Items[0]), s.reduce(f.Value.Items[1])
	if _, isList := list.([]any); !isList || isCall(index) || value.HasSecret(index) {
		return s.compute(f.Line, fnSelect, index, list)
	}
	item, err := selectItem(index, list)
	if err != nil {
		return s.refuse(events.CodeInvalidFunction, f.Line, "%v", err)
	}
	return item
}

func (s *site) reduceIf(items []*Node) any {
	holds, decided := s.decide(items[0])
	taken, other := items[1], items[2]
	if !decided {
		s.checkUnused(taken)
		s.checkUnused(other)
		return value.Unknown{}
	}
	if !holds {
		taken, other = other, taken
	}
	s.checkUnused(other)
	return s.reduce(taken)
}

// jsonText is Fn::ToJsonString. It joins the text from pieces, so that keys keep their order.
func (s *site) jsonText(n *Node) any {
	if n.Kind == NullNode {
		return "null"
	}
	if _, isFunction := functionOf(n); isFunction || n.IsScalar() {
		v := s.reduce(n)
		if isNoValue(v) {
			return v
		}
		return s.compute(n.Line, fnToJSONString, v)
	}
	var members []any
	for _, item := range n.Items {
		if text := s.jsonText(item); !isNoValue(text) {
			members = append(members, text)
		}
	}
	for _, entry := range n.Entries {
		if text := s.jsonText(entry.Value); !isNoValue(text) {
			members = append(members, s.join(entry.Line, ":", []any{s.compute(entry.Line, fnToJSONString, entry.Key), text}))
		}
	}
	opening, closing := "{", "}"
	if n.Kind == ListNode {
		opening, closing = "[", "]"
	}
	return s.join(n.Line, "", []any{opening, s.join(n.Line, ",", members), closing})
}

// reduceEarly reduces a node in a place that may not refer to a resource.
func (s *site) reduceEarly(n *Node, what string) any {
	outer := s.early
	s.early = what
	v := s.reduce(n)
	s.early = outer
	return v
}

// public reports whether v is known now and is no secret, as a name must be, and refuses it if not.
func (s *site) public(v any, line int, what string) bool {
	switch _, late := partialValue(v); {
	case late:
		s.fail(events.CodeValueNotKnownYet, line, "%s must be known before anything is deployed, but it uses a parameter that the parent stack takes from a resource; pass a fixed value, or deploy this stack apart", what)
	case value.HasUnknown(v):
		if !s.errors.any() {
			s.fail(events.CodeValueNotKnownYet, line, "%s uses a value that is not known yet; deploy the stack that gives it first", what)
		}
	case value.HasSecret(v):
		s.fail(events.CodeSecretNotAllowed, line, "%s is shown in reports, so it may not use a NoEcho parameter or another secret; use a plain parameter", what)
	default:
		return true
	}
	return false
}

// publicText reduces a node to a string that is known now and is no secret.
func (s *site) publicText(n *Node, what string) (string, bool) {
	if n.Kind == StringNode && !n.leadingZero {
		return n.Text, true
	}
	v := s.reduceEarly(n, what)
	if !s.public(v, n.Line, what) {
		return "", false
	}
	text, is := scalarText(v)
	if !is {
		s.fail(events.CodeInvalidFunction, n.Line, "%s must be a string, but is %s", what, kindOf(v))
	}
	return text, is
}

// identifier is publicText for the name of a resource or a condition, where a bare word such as On is no boolean.
func (s *site) identifier(n *Node, what string) (string, bool) {
	if n.IsScalar() {
		return n.Text, true
	}
	return s.publicText(n, what)
}
