package template

import (
	"errors"
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// parameter is a declared parameter.
type parameter struct {
	Entry
	// item is the type of the value or of each item, without List<> and AWS::SSM::Parameter::Value<>.
	item                  string
	list, fromSSM, noEcho bool
	// value is what Ref gives. In a nested stack it can be an expression.
	value any
}

const ssmNameType = "AWS::SSM::Parameter::Name"

// awsParameterTypes are the AWS-specific parameter types, whose values name things in the account.
func awsParameterTypes() []string {
	return []string{
		"AWS::EC2::AvailabilityZone::Name", "AWS::EC2::Image::Id", "AWS::EC2::Instance::Id", "AWS::EC2::KeyPair::KeyName",
		"AWS::EC2::SecurityGroup::GroupName", "AWS::EC2::SecurityGroup::Id", "AWS::EC2::Subnet::Id", "AWS::EC2::Volume::Id",
		"AWS::EC2::VPC::Id", "AWS::Route53::HostedZone::Id",
	}
}

func isAWSParameterType(name string) bool { return slices.Contains(awsParameterTypes(), name) }

func (s *stack) loadParameters(entries []Entry, given map[string]any) {
	for _, entry := range entries {
		p := &parameter{Entry: entry, value: value.Unknown{}}
		s.parameters[entry.Key] = p
		at := s.at("parameter " + entry.Key)
		at.checkName(entry, "parameter name")
		if !at.spend(entry.Line, 1, 0) || !at.declareParameter(p) {
			continue
		}
		if v, has := at.chooseValue(p, given); has {
			p.value = at.parameterValue(p, v)
			at.checkUnusedDefault(p, v)
		}
	}
}

// refuseUndeclared comes after the transforms, which may add parameters.
func (s *stack) refuseUndeclared(given map[string]any) {
	at, line := s.at(""), 0
	if s.holder != nil {
		at, line = s.holder.site(), s.holder.Line
	}
	for _, name := range sortedKeys(given) {
		if s.parameters[name] == nil && !s.stopped {
			at.fail(events.CodeUnknownParameter, line, "a value is given for the parameter %s, which the template does not declare%s; remove or rename it",
				name, didYouMean(name, sortedKeys(s.parameters)))
		}
	}
}

// declareParameter reads a parameter's type, and reports whether it can be given a value.
func (s *site) declareParameter(p *parameter) bool {
	n := p.Value
	if !s.isMap(n, "it") {
		return false
	}
	sound := s.onlyKeys(n, "part of a parameter", "Type", "Default", "Description", "NoEcho", "AllowedValues", "AllowedPattern",
		"MinLength", "MaxLength", "MinValue", "MaxValue", "ConstraintDescription")
	for _, entry := range n.Entries {
		want, fits := "a string", entry.Value.IsScalar()
		switch entry.Key {
		case "AllowedValues":
			want = "a list of strings"
			fits = entry.Value.Kind == ListNode && !slices.ContainsFunc(entry.Value.Items, func(item *Node) bool { return !item.IsScalar() })
		case "MinLength", "MaxLength", "MinValue", "MaxValue":
			want = "a number"
			_, fits = parseNumber(entry.Value.Text)
		case "NoEcho":
			want = "true or false"
			p.noEcho, fits = yamlBool(strings.ToLower(entry.Value.Text))
		}
		if !fits && sound {
			s.fail(events.CodeInvalidTemplate, entry.Line, "its %s must be %s, with no functions", entry.Key, want)
			sound = false
		}
	}
	if !sound {
		return false
	}
	if n.Get("Type") == nil {
		s.fail(events.CodeInvalidTemplate, p.Line, "it has no Type; add one, such as String")
		return false
	}
	written := n.Get("Type")
	p.item, p.fromSSM = unwrapType(written.Text, "AWS::SSM::Parameter::Value")
	if p.item, p.list = unwrapType(p.item, "List"); p.item == "CommaDelimitedList" {
		p.item, p.list = "String", true
	}
	switch types := append(awsParameterTypes(), "String", "Number", "CommaDelimitedList", ssmNameType); {
	case slices.Contains(types, p.item):
	case p.item != written.Text && isName(p.item, ":"):
		// CloudFormation takes any name inside List<> and AWS::SSM::Parameter::Value<>.
		s.warn(events.CodeNotChecked, written.Line, "%s is not a documented type%s, so its value is taken as text and not checked", p.item, didYouMean(p.item, types))
		p.item = "String"
	default:
		s.fail(events.CodeInvalidTemplate, written.Line, "%q is not a parameter type%s", written.Text, didYouMean(p.item, types))
		return false
	}
	s.checkBounds(p)
	return true
}

func unwrapType(name, wrapper string) (string, bool) {
	if inner, is := strings.CutPrefix(name, wrapper+"<"); is && strings.HasSuffix(inner, ">") {
		return inner[:len(inner)-1], true
	}
	return name, false
}

// chooseValue takes the given value, or else the one that was given before, or else the default.
func (s *site) chooseValue(p *parameter, given map[string]any) (any, bool) {
	written := p.Value.Get("Default")
	v, has := given[p.Key]
	followsDefault := written != nil && slices.Contains(s.in.Defaulted, p.Key)
	if previous, kept := s.in.Previous[p.Key]; !has && kept && s.parent == nil && !followsDefault {
		v, has = previous, true
		if text, plain := previous.(string); !plain || written == nil || text != written.Text {
			s.note(events.CodeParameterKept, p.Line, "it was left out, so it keeps its previous value")
		}
	}
	switch {
	case has:
	case written == nil:
		s.fail(events.CodeMissingParameter, p.Line, "it has no value and no Default; give it a value")
		return nil, false
	default:
		if v, has = scalarText(s.scalar(written)); !has {
			return nil, false
		}
		if s.parent == nil {
			s.result.Defaulted = append(s.result.Defaulted, p.Key)
		}
	}
	if p.noEcho {
		v = markSecretExpr(v)
	}
	if s.parent == nil {
		s.result.Parameters[p.Key] = v
	}
	return v, true
}

// markSecretExpr marks a string as a secret, even if it is yet to be computed: whatever is joined to a Secret is one.
func markSecretExpr(v any) any {
	if isCall(v) {
		return call(fnJoin, []any{"", []any{value.Secret{Value: ""}, v}})
	}
	return markSecret(v)
}

// parameterValue checks the chosen value, and returns what Ref gives for it.
func (s *site) parameterValue(p *parameter, v any) any {
	var o operands
	// The constraints of an SSM-typed parameter apply to the name that is given.
	if isCall(v) || isUnknown(v) {
		s.warnOfUnchecked(p)
	} else if text := o.text(v, "its value"); o.err != nil {
		return s.refuse(events.CodeInvalidParameter, p.Line, "%v", o.err)
	} else if !s.meetsConstraints(p, text, &o) {
		return value.Unknown{}
	}
	if p.fromSSM && !isUnknown(v) {
		if v = s.readSSM(p, v, &o); p.noEcho || o.secret {
			v = markSecretExpr(v)
		}
	}
	switch late := isCall(v) || isUnknown(v); {
	case late && p.list:
		return s.compute(p.Line, fnSplit, ",", v, "trim")
	case late:
		return v
	}
	text := o.text(v, "its value")
	items := p.items(text)
	if !strings.Contains(text, referenceStart) && !s.idsExist(p, items, &o) {
		return value.Unknown{}
	}
	if v = text; p.list {
		v = listOf(items)
	}
	v, _ = o.result(v)
	return v
}

// items splits the value of a list parameter. An empty value is a list of one empty string.
func (p *parameter) items(text string) []string {
	if !p.list {
		return []string{text}
	}
	items := strings.Split(text, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

func (s *site) warnOfUnchecked(p *parameter) {
	constrained := func(entry Entry) bool {
		return strings.HasPrefix(entry.Key, "Allowed") || strings.HasPrefix(entry.Key, "Min") || strings.HasPrefix(entry.Key, "Max")
	}
	if slices.ContainsFunc(p.Value.Entries, constrained) {
		s.warn(events.CodeNotChecked, p.Line, "its constraints are not checked, because its value comes from a resource")
	}
}

// readSSM gives the value of an SSM-typed parameter. given is the name, which may be an expression.
func (s *site) readSSM(p *parameter, given any, o *operands) any {
	name, _ := scalarText(value.Reveal(given))
	switch found := s.readParameter(s.holder, given); {
	case errors.Is(found.err, errNameNotKnown):
		s.public(given, p.Line, "the name of an SSM parameter")
	case found.err != nil:
		s.fail(events.CodeLookupFailed, p.Line, "read the SSM parameter %s: %s", o.show(name), o.show(found.err))
	case found.found:
		return found.value
	case strings.HasPrefix(name, "/cdk-bootstrap/") && strings.HasSuffix(name, "/version"):
		s.fail(events.CodeNotBootstrapped, p.Line, "this account is not bootstrapped for CDK: the SSM parameter %s does not exist; run cdk bootstrap aws://%s/%s",
			o.show(name), s.in.Scope.Account, s.in.Scope.Region)
	default:
		s.fail(events.CodeSSMParameterNotFound, p.Line, "the SSM parameter %s does not exist, and nothing that is deployed before this stack writes it; create it first", o.show(name))
	}
	return value.Unknown{}
}

// idsExist checks that the values of an AWS-specific type name things in the account, as CloudFormation does.
func (s *site) idsExist(p *parameter, ids []string, o *operands) bool {
	// The images that an account can use are too many to list.
	if p.item == "String" || p.item == "Number" || p.item == "AWS::EC2::Image::Id" {
		return true
	}
	for _, id := range ids {
		var exists bool
		var err error
		if p.item == ssmNameType {
			found := s.readParameter(s.holder, id)
			exists, err = found.found, found.err
		} else if exists = s.holder != nil && s.makerBefore(s.holder, p.item+" "+id) != nil; !exists {
			things := s.account.describe(p.item)
			_, exists = things.value[id]
			exists, err = exists || things.value == nil, things.err
		}
		if err != nil {
			s.warn(events.CodeNotChecked, p.Line, "it is not checked that this %s exists: %s", p.item, o.show(err))
			return true
		}
		if !exists {
			s.fail(events.CodeInvalidParameter, p.Line, "the %s %s does not exist in this account and region; give one that does", p.item, o.quote(id))
			return false
		}
	}
	return true
}
