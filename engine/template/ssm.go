package template

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
	"updraft/schema"
)

// parameterAttribute begins the name of an attribute that no resource has. It stands for an SSM parameter, as it is
// once that resource is deployed.
const parameterAttribute = "the SSM parameter "

// ParameterAfter returns the name of the SSM parameter that a Resolver is to read in place of an attribute, if the
// attribute stands for one.
func ParameterAfter(attribute string) (name string, is bool) {
	return strings.CutPrefix(attribute, parameterAttribute)
}

// ParameterPath gives the one spelling of an SSM parameter's name, which at the top level may have a slash or not,
// and may be given as an ARN in the scope's account and region.
func ParameterPath(name, region, account string) string {
	if _, path, own := strings.Cut(name, ":ssm:"+region+":"+account+":parameter"); own {
		name = path
	}
	return "/" + strings.TrimPrefix(name, "/")
}

// parameterKey identifies an SSM parameter in loader.makers by its name, which may be an expression.
func (l *loader) parameterKey(name any) string {
	if text, is := scalarText(value.Reveal(name)); is {
		return ParameterPath(text, l.in.Scope.Region, l.in.Scope.Account)
	}
	var key bytes.Buffer
	_ = writeJSON(&key, value.Reveal(name)) // expressions always encode
	return key.String()
}

// NameOf returns the AWS-specific parameter type whose values are names of resources like r, and the name that the
// template gives r. Both are "" if there is none.
func NameOf(r *Resource) (parameterType, name string) {
	for _, parameterType := range awsParameterTypes() {
		if rest, of := strings.CutPrefix(parameterType, r.Type); of && strings.HasPrefix(rest, "::") {
			if name, _ := r.Properties[rest[len("::"):]].(string); name != "" {
				return parameterType, name
			}
		}
	}
	return "", ""
}

// offer notes what a loaded resource makes that others can look up.
func (l *loader) offer(d *declaration) {
	var keys []string
	if name, _, writes := schema.WrittenParameter(d.Type, d.Properties); writes {
		if keys = append(keys, l.parameterKey(call(fnRef, d.Address))); name != nil {
			keys = append(keys, l.parameterKey(name))
		}
	} else if parameterType, name := NameOf(&d.Resource); name != "" {
		keys = append(keys, parameterType+" "+name)
	}
	for _, key := range keys {
		if other := l.makers[key]; other == nil || d.Address < other.Address {
			l.makers[key] = d
		}
	}
	l.hasCustom = l.hasCustom || IsCustomResource(d.Type)
}

var errNameNotKnown = errors.New("its name is not known yet")

// readParameter gives an SSM parameter as it will be when a stack starts: a string, a Secret, Unknown or an
// expression. holder is nil for the root, which starts before anything is deployed.
func (l *loader) readParameter(holder *declaration, name any) answer[any] {
	if holder != nil {
		if writer := l.makerBefore(holder, l.parameterKey(name)); writer != nil {
			if v, writes := l.valueWrittenBy(writer); writes {
				return answer[any]{value: v, found: true}
			}
			name, _, _ = schema.WrittenParameter(writer.Type, writer.Properties)
		}
	}
	text, known := scalarText(value.Reveal(name))
	if !known {
		return answer[any]{err: errNameNotKnown}
	}
	now := l.parameterNow(text)
	if holder != nil && now.err == nil {
		if custom := l.customWriter(holder, text, now.found); custom != nil {
			return answer[any]{value: call(fnGetAtt, []any{custom.Address, parameterAttribute + text}), found: true}
		}
	}
	return now
}

// parameterNow gives an SSM parameter as it is when the run starts.
func (l *loader) parameterNow(name string) answer[any] {
	if l.in.ExpectedParameter != nil {
		if v, changes := l.in.ExpectedParameter(name); changes {
			return answer[any]{value: v, found: v != nil}
		}
	}
	now := l.account.parameter(name)
	return answer[any]{value: now.value, found: now.found, err: now.err}
}

// valueWrittenBy returns the value that a resource gives its SSM parameter. writes is false if the resource is
// deployed as it is written: the run then leaves the parameter alone, with whatever value someone gave it since.
func (l *loader) valueWrittenBy(writer *declaration) (v any, writes bool) {
	name, v, _ := schema.WrittenParameter(writer.Type, writer.Properties)
	if mayHoldReference(v) {
		return call(fnGetAtt, []any{writer.Address, schema.ParameterValue}), true
	}
	if text, is := scalarText(v); is {
		v = text
	}
	deployed := l.in.Deployed[writer.Address]
	if _, late := partialValue([]any{name, v}); late || name == nil || deployed == nil {
		return v, true
	}
	for _, key := range slices.Concat(sortedKeys(deployed), sortedKeys(writer.Properties)) {
		was, _ := scalarText(value.Reveal(deployed[key]))
		if is, _ := scalarText(value.Reveal(writer.Properties[key])); is != was {
			return v, true
		}
	}
	return v, false
}

// customWriter returns a custom resource before a nested stack that may write an SSM parameter: one that is told
// its name or whose handler holds it, or any if nothing else can account for a parameter that does not exist yet.
func (l *loader) customWriter(holder *declaration, name string, exists bool) (writer *declaration) {
	if !l.hasCustom {
		return nil
	}
	mentions := func(address string) bool {
		d := l.byAddress[address]
		return d != nil && value.Some(map[string]any(d.Properties), func(leaf any) bool {
			text, _ := leaf.(string)
			return text == name || strings.Contains(text, `"`+name+`"`) || strings.Contains(text, "'"+name+"'")
		})
	}
	l.upstream(&declaration{Resource: Resource{Needs: holder.inherited}}, func(d *declaration) bool {
		if !IsCustomResource(d.Type) {
			return false
		}
		named := mentions(d.Address) || slices.ContainsFunc(d.Reads, mentions)
		if named || !exists && writer == nil {
			writer = d
		}
		return named
	})
	return writer
}

// replaceReferences replaces the ssm dynamic references in a string expression by what read gives, unless that is nil.
func (s *site) replaceReferences(expr any, line int, read func(name string) any) any {
	if !mayHoldReference(expr) {
		return expr
	}
	if separator, items, is := asJoin(expr); is {
		replaced := make([]any, len(items))
		for i, item := range items {
			replaced[i] = s.replaceReferences(item, line, read)
		}
		return s.join(line, separator, replaced)
	}
	text, is := value.Reveal(expr).(string)
	if !is {
		return expr
	}
	var pieces []any
	for {
		before, written, after, found := cutReference(text)
		if !found {
			break
		}
		var v any = written
		if reference, err := parseReference(written); err == nil && reference.Service == ServiceSSM {
			if resolved := read(reference.Name); resolved != nil {
				v = resolved
			}
		}
		pieces, text = append(pieces, before, v), after
	}
	joined := s.join(line, "", append(pieces, text))
	if value.HasSecret(expr) {
		return markSecretExpr(joined)
	}
	return joined
}

// linkReferences puts each resource that has an ssm dynamic reference after the one that writes the parameter, unless
// that has to come after it. Outputs come after all, and are given what is written.
func (l *loader) linkReferences(root *stack) {
	for _, address := range sortedKeys(l.byAddress) {
		d := l.byAddress[address]
		if len(l.makers) == 0 || !mayHoldReference(map[string]any(d.Properties)) {
			continue
		}
		_, _ = ResolveReferences(d.Properties, func(reference Reference) (any, error) { // its form has been checked
			writer := l.makers[l.parameterKey(reference.Name)]
			if reference.Service == ServiceSSM && writer != nil && !slices.Contains(d.Needs, writer.Address) && !l.follows(writer, address) {
				d.Needs = sortedSet(append(d.Needs, writer.Address))
			}
			return nil, nil
		})
	}
	for i := range l.result.Outputs {
		output := &l.result.Outputs[i]
		at := root.at("output " + output.Name)
		output.Value = at.replaceReferences(output.Value, output.Line, func(name string) any {
			if writer := l.makers[l.parameterKey(name)]; writer != nil {
				if v, writes := l.valueWrittenBy(writer); writes {
					return v
				}
			}
			return nil
		})
		if _, err := Evaluate(output.Value, journalResolver{}); errors.Is(err, errNotInJournal) {
			at.fail(events.CodeValueNotKnownYet, output.Line, "it uses an SSM parameter that a custom resource may write, and outputs cannot read SSM once anything is deployed; use an attribute of that resource")
		}
	}
}

var errNotInJournal = errors.New("outputs are computed from the journal alone")

// journalResolver fails on what an output cannot read.
type journalResolver struct{}

func (journalResolver) Ref(string) (any, error) { return value.Unknown{}, nil }

func (journalResolver) Attribute(_, name string) (any, error) {
	if _, is := ParameterAfter(name); is {
		return nil, errNotInJournal
	}
	return value.Unknown{}, nil
}
