package template

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"updraft/engine/value"
	"updraft/events"
	"updraft/schema"
)

// MacroRunner is an Account that can also run macros.
type MacroRunner interface {
	// RunMacro sends a request to the function of the macro with a name, and returns the function's result. Both are JSON.
	RunMacro(ctx context.Context, name string, request []byte) (response []byte, found bool, err error)
}

// MacroError is an error of RunMacro that is the macro's own, so that asking again will not help.
type MacroError string

func (e MacroError) Error() string { return string(e) }

// maskedValue is what a macro is given for a secret.
const maskedValue = "****"

// macroCall is a macro's name and a request.
type macroCall struct{ name, request string }

func askMacro(account Account, ctx context.Context, call macroCall) ([]byte, bool, error) { //nolint:revive // the order of a method expression
	return account.(MacroRunner).RunMacro(ctx, call.name, []byte(call.request))
}

// macroRequest follows "CloudFormation macros function interface" in the user guide.
type macroRequest struct {
	Region          string         `json:"region"`
	AccountID       string         `json:"accountId"`
	Fragment        *Node          `json:"fragment"`
	TransformID     string         `json:"transformId"`
	Params          *Node          `json:"params"`
	RequestID       string         `json:"requestId"`
	ParameterValues map[string]any `json:"templateParameterValues"`
}

// isMacro reports whether a transform is one that someone's function carries out. AWS keeps its own prefix.
func (s *site) isMacro(transform *Node) bool {
	_, canRun := s.in.Account.(MacroRunner)
	name := macroName(transform)
	return canRun && name != "" && !strings.HasPrefix(name, "AWS::")
}

// runMacro returns what a macro makes of a fragment, or nil after an error.
func (s *site) runMacro(transform, fragment *Node) *Node {
	if s.untransformed {
		return nil // its fragment may lack what another was to make
	}
	name, line := macroName(transform), transform.Line
	request, ready := s.macroRequest(transform, fragment)
	if s.macroCalls++; s.macroCalls > maxMacroCalls {
		s.fail(events.CodeLimitExceeded, line, "macros are used in more than %d places; apply one to a larger part of the template", maxMacroCalls)
	}
	if !ready || s.stopped {
		return nil
	}
	// The id follows from the request, so that Load asks the same question only once.
	sent, _ := json.Marshal(request) // nodes and text always encode
	request.RequestID = uuid.NewSHA1(uuid.Nil, append(sent, s.id...)).String()
	sent, _ = json.Marshal(request)
	if !s.spend(line, 1, len(sent)) {
		return nil
	}
	result := s.account.macro(macroCall{name, string(sent)})
	if own, is := errors.AsType[MacroError](result.err); is {
		return s.macroFailed(transform, string(own))
	} else if result.err != nil {
		s.fail(events.CodeLookupFailed, line, "run the macro %s: %v", name, result.err)
		return nil
	} else if !result.found {
		s.fail(events.CodeUnsupportedMacro, line, "no stack of this installation defines the macro %s; first deploy one with an %s of that name, or %s", name, MacroType, wayRound)
		return nil
	}
	made := s.readMacroResponse(transform, request.RequestID, result.value)
	if made == nil {
		return nil
	}
	if written, _ := json.Marshal([]*Node{fragment, request.Params}); s.hasSecretParameter() && holdsMask(made) && !bytes.Contains(written, []byte(maskedValue)) {
		s.fail(events.CodeSecretNotAllowed, line, "the macro %s is given %s for each NoEcho value, and has put that into the template; make it write a Ref to the parameter", name, maskedValue)
		return nil
	}
	return s.relined(made, fragment, line)
}

func (s *site) macroRequest(transform, fragment *Node) (request macroRequest, ready bool) {
	before := len(s.errors.files)
	params := cmp.Or(transform.Get("Parameters"), &Node{Kind: MapNode})
	s.onlyKeys(transform, "part of a transform", "Name", "Parameters")
	s.isMap(params, "the Parameters of a transform")
	request = macroRequest{
		Region: s.in.Scope.Region, AccountID: s.in.Scope.Account, TransformID: s.in.Scope.Account + "::" + macroName(transform),
		Fragment: s.asJSON(fragment), Params: s.asJSON(s.computeParams(params)), ParameterValues: map[string]any{},
	}
	for name, p := range s.parameters {
		switch known, _ := partialValue(p.value); {
		case isUnknown(p.value) && s.errors.any():
			return request, false
		case value.HasUnknown(known):
			s.warn(events.CodeValueNotKnownYet, transform.Line, "the macro %s is given no value for the parameter %s, which is not known before anything is deployed", macroName(transform), name)
		case value.HasSecret(known):
			request.ParameterValues[name] = maskedValue
		default:
			request.ParameterValues[name] = known
		}
	}
	return request, len(s.errors.files) == before
}

// computeParams computes the functions in a transform's Parameters that depend on no resource and no secret. The user
// guide says that none is computed, but AWS's own sample macros rely on it, and so does CloudFormation's refusal of one
// that "must resolve to a string, number, boolean or a list".
func (s *site) computeParams(n *Node) *Node {
	if _, isFunction := functionOf(n); !isFunction {
		return rewrite(n, s.computeParams)
	}
	var v any
	if !s.try(func() { v = s.reduceEarly(n, "a parameter of a macro") }) || !isFixed(v) || isNoValue(v) {
		return n
	}
	return (&sourceMap{}).node(v, Entry{Line: n.Line})
}

// asJSON settles what only YAML can spell, as CloudFormation has done by the time it calls a macro.
func (s *site) asJSON(n *Node) *Node {
	if n.leadingZero {
		number, _ := s.scalar(n).(json.Number)
		return &Node{Kind: NumberNode, Line: n.Line, Text: string(number)}
	}
	out := *rewrite(n, s.asJSON)
	out.Entries = slices.Clone(out.Entries)
	for i, entry := range out.Entries {
		if truth, _ := yamlBool(entry.Key); entry.boolean {
			out.Entries[i].Key = strconv.FormatBool(truth)
		}
	}
	return &out
}

func (s *site) hasSecretParameter() bool {
	for _, p := range s.parameters {
		if value.HasSecret(p.value) {
			return true
		}
	}
	return false
}

func holdsMask(n *Node) bool {
	return strings.Contains(n.Text, maskedValue) || slices.ContainsFunc(n.Items, holdsMask) ||
		slices.ContainsFunc(n.Entries, func(entry Entry) bool { return holdsMask(entry.Value) })
}

func (s *site) macroFailed(transform *Node, cause string) *Node {
	s.fail(events.CodeMacroFailed, transform.Line, "the macro %s failed: %.1000s; correct the template or the macro, whose function's log may say more", macroName(transform), cause)
	return nil
}

// readMacroResponse returns the fragment of a response, or nil after an error.
func (s *site) readMacroResponse(transform *Node, requestID string, data []byte) *Node {
	response, problems := Read(data)
	field := func(key string) string { return cmp.Or(response.Get(key), &Node{}).Text }
	switch fragment := response.Get("fragment"); {
	case len(problems) > 0:
		s.fail(problems[0].Code, transform.Line, "in the response of the macro %s: %s", macroName(transform), problems[0].Message)
		return nil
	case response.Get("status") == nil:
		return s.macroFailed(transform, "its response has no status")
	case !strings.EqualFold(field("status"), "success"):
		return s.macroFailed(transform, cmp.Or(field("errorMessage"), "its status is "+strconv.Quote(field("status"))))
	case field("requestId") != requestID:
		return s.macroFailed(transform, "its response lacks the requestId that it was sent")
	case fragment == nil || fragment.Kind == NullNode:
		return s.macroFailed(transform, "its response has no fragment")
	default:
		return fragment
	}
}

// relined counts what a macro made, and gives each part the line of the part that it was given at the same place,
// or else the line of what holds it.
func (s *site) relined(made, given *Node, line int) *Node {
	if given == nil {
		given = &Node{Line: line}
	}
	if made.Line = given.Line; !s.spend(given.Line, 1, len(made.Text)) {
		return made
	}
	for i, item := range made.Items {
		if len(given.Items) == len(made.Items) {
			s.relined(item, given.Items[i], given.Line)
		} else {
			s.relined(item, nil, given.Line)
		}
	}
	written := make(map[string]Entry, len(given.Entries))
	for _, entry := range given.Entries {
		written[entry.Key] = entry
	}
	for i, entry := range made.Entries {
		if entry.Key == "Fn::Transform" {
			s.fail(events.CodeMacroFailed, given.Line, "what a macro makes may not hold a Fn::Transform; move that to the template")
		}
		made.Entries[i].Line = cmp.Or(written[entry.Key].Line, given.Line)
		s.relined(entry.Value, written[entry.Key].Value, given.Line)
	}
	return made
}

// checkMacro checks the definition of a macro, which no provider will see.
func (s *site) checkMacro(d *declaration, at *Node) {
	for key := range d.Properties {
		switch line := within(at, key).Line; key {
		case schema.MacroName, schema.MacroFunction:
			if v := d.Properties[key]; value.HasSecret(v) || hasSecretReference(v) {
				s.fail(events.CodeSecretNotAllowed, line, "the %s of a macro is shown in reports, so it may not be a secret; use a plain parameter", key)
			}
		case "Description":
		case "LogGroupName", "LogRoleARN":
			s.warn(events.CodeSettingIgnored, line, "%s is not used: a macro's failure is in the report of the run that called it", key)
		default:
			s.fail(events.CodeInvalidProperty, line, "%s is not a property of a macro; it takes Name, FunctionName and Description", key)
		}
	}
}

func hasSecretReference(v any) bool {
	text, _ := outline(v)
	return strings.Contains(text, referenceStart+ServiceSecretsManager)
}

// macroID is what Ref gives for a macro: its name.
func (s *site) macroID(target *declaration, line int) any {
	if target.load(); target.Properties[schema.MacroName] == nil {
		return value.Unknown{} // it has been refused, or is in a cycle, which order refuses
	}
	return s.counted(line, target.Properties[schema.MacroName])
}
