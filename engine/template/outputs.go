package template

import (
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// export is an output that a stack of this graph exports.
type export struct {
	stack  *stack
	output string
	value  any
}

func (s *stack) loadOutputs(entries []Entry) {
	for _, entry := range entries {
		at := s.at("output " + entry.Key)
		at.checkName(entry, "output name")
		s.outputs[entry.Key] = at.loadOutput(entry)
	}
}

func (s *site) loadOutput(entry Entry) any {
	n := entry.Value
	if !s.isMap(n, "it") {
		return value.Unknown{}
	}
	known := s.onlyKeys(n, "part of an output", "Value", "Description", "Condition", "Export")
	written := n.Get("Value")
	if written == nil {
		if known {
			s.fail(events.CodeInvalidTemplate, entry.Line, "it has no Value; every output needs one")
		}
		return value.Unknown{}
	}
	if description := n.Get("Description"); description != nil && !description.IsScalar() && !s.extended {
		s.fail(events.CodeInvalidTemplate, description.Line, "its Description must be a string, with no functions, but is %s", description.Kind)
	}
	if _, holds, decided := s.decidePresence(n); !decided {
		return value.Unknown{}
	} else if !holds {
		s.checkUnused(written)
		return noValue{}
	}
	v := s.reduce(written)
	if isNoValue(v) {
		s.warn(events.CodeSettingIgnored, written.Line, "its Value is AWS::NoValue, so it is left out; give the output a Condition")
		return v
	}
	if v = s.asString(v, written.Line, "its Value"); mayHoldReference(v) {
		s.checkReferences("", []string{"an output"}, v, written)
	}
	output := Output{Name: s.addressOf(entry.Key), Line: entry.Line, Value: v}
	if exported := n.Get("Export"); exported != nil {
		output.Export = s.exportName(exported, output)
	}
	if text, known := value.Reveal(v).(string); known && output.Export != "" && strings.TrimSpace(text) == "" {
		s.fail(events.CodeInvalidExport, written.Line, "an exported value may not be empty or blank; give the output a Condition, or export a placeholder")
	}
	if s.parent == nil || output.Export != "" {
		s.result.Outputs = append(s.result.Outputs, output)
	}
	return v
}

// asString spells a known scalar as a string, and refuses a list or a map.
func (s *site) asString(v any, line int, what string) any {
	if s.givesList(v) {
		v = []any{}
	} else if isCall(v) {
		return v
	}
	var o operands
	v, err := o.result(o.text(v, what))
	if err != nil {
		return s.refuse(events.CodeInvalidTemplate, line, "%v; use Fn::Join to make a string of a list", err)
	}
	return v
}

func (s *site) exportName(n *Node, output Output) string {
	if f, is := functionOf(n); is && f.Key == "Fn::If" && s.wellFormed(f) {
		holds, decided := s.decide(f.Value.Items[0])
		if n = f.Value.Items[2]; holds {
			n = f.Value.Items[1]
		}
		if !decided || within(n, fnRef).Text == pseudoNoValue {
			return ""
		}
	}
	if n.Get("Name") == nil || len(n.Entries) != 1 {
		s.fail(events.CodeInvalidExport, n.Line, "Export must be a map with only a Name")
		return ""
	}
	name, ok := s.publicText(n.Get("Name"), "the name of an export")
	switch other := s.exports[name]; {
	case !ok:
	case !isName(name, ":-"):
		s.fail(events.CodeInvalidExport, n.Line, "the export name %q must be 1 to %d letters, digits, colons and hyphens; rename it", name, maxNameLength)
	case other != nil:
		s.fail(events.CodeInvalidExport, n.Line, "the output %s exports the name %s too; export names must be unique", other.output, name)
	case s.imports[name]:
		if s.parent != nil {
			s.lateExports[name] = s.address
		}
		s.fail(events.CodeInvalidExport, n.Line, "the stack imports its own export %s, in a place that must be deployed before the export is made; refer to the value directly", name)
	default:
		s.exports[name] = &export{stack: s.stack, output: output.Name, value: output.Value}
	}
	return name
}
