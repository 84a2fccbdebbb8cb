package template_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/providers"
)

const (
	stackID = "arn:aws:cloudformation:eu-west-1:111122223333:stack/Shop/0a1b2c3d-0000-4000-8000-123456789abc"
	canary  = "canary-7f3a"
	// topic is a Resources section for templates whose subject is elsewhere.
	topic = "Resources: {Topic: {Type: AWS::SNS::Topic}}\n"
)

// account answers from memory, and counts how often each question is asked.
type account struct {
	files map[string]string
	asked map[string]int
}

func (a *account) Parameter(_ context.Context, name string) (string, bool, error) {
	a.asked["parameter "+name]++
	if name == "/denied/"+canary {
		return "", false, errors.New("access denied to " + name)
	}
	text, found := map[string]string{"/app/size": "large", "/app/list": "a,b", "/cdk-bootstrap/old/version": "4", "/cdk-bootstrap/new/version": "21"}[name]
	return text, found, nil
}

func (a *account) AvailabilityZones(_ context.Context, region string) ([]string, error) {
	a.asked["zones "+region]++
	if region == "nowhere" {
		return nil, errors.New("no such region")
	}
	return []string{region + "a", region + "b"}, nil
}

func (a *account) Export(_ context.Context, name string) (any, bool, error) {
	a.asked["export "+name]++
	v, found := map[string]any{"net-vpc": "vpc-1", "pending": value.Unknown{}, "hidden": value.Secret{Value: canary}}[name]
	return v, found, nil
}

func (a *account) StackOutput(_ context.Context, ref template.OutputRef) (any, bool, error) {
	return ref.Output + "@" + ref.Region, ref.Stack == "Net", nil
}

func (a *account) File(_ context.Context, address string) ([]byte, error) {
	a.asked["file "+address]++
	text, found := a.files[address]
	if !found {
		return nil, errors.New("no such key")
	}
	return []byte(text), nil
}

func (a *account) Describe(_ context.Context, parameterType string) (map[string]value.Map, error) {
	a.asked["describe "+parameterType]++
	return map[string]map[string]value.Map{
		"AWS::EC2::VPC::Id":    {"vpc-1": {}, "vpc-2": {}},
		"AWS::EC2::Subnet::Id": {"subnet-1": {"VpcId": "vpc-1", "Tags": map[string]any{"Tier": "web"}}, "subnet-2": {"VpcId": "vpc-2"}},
	}[parameterType], nil
}

type option func(*template.Input)

func given(pairs ...string) option {
	return func(in *template.Input) {
		for i := 0; i < len(pairs); i += 2 {
			in.Parameters[pairs[i]] = pairs[i+1]
		}
	}
}

func files(texts map[string]string) option {
	return func(in *template.Input) { in.Account = &account{files: texts, asked: map[string]int{}} }
}

func input(document *template.Node, options ...option) template.Input {
	in := template.Input{
		Document: document, Stack: "Shop", StackID: stackID, Parameters: map[string]string{}, Account: &account{asked: map[string]int{}},
		Scope: providers.Scope{Partition: "aws", Region: "eu-west-1", Account: "111122223333", URLSuffix: "amazonaws.com"},
	}
	for _, apply := range options {
		apply(&in)
	}
	return in
}

func try(t *testing.T, text string, options ...option) (*template.Template, []events.Problem) {
	t.Helper()
	document, problems := template.Read([]byte(text))
	require.Empty(t, problems)
	return template.Load(t.Context(), input(document, options...))
}

func load(t *testing.T, text string, options ...option) *template.Template {
	t.Helper()
	loaded, problems := try(t, text, options...)
	require.Empty(t, problems)
	return loaded
}

// refused checks that a template has exactly one error, and returns it.
func refused(t *testing.T, text, code, says string, options ...option) events.Problem {
	t.Helper()
	loaded, problems := try(t, text, options...)
	require.Nil(t, loaded)
	require.Len(t, problems, 1)
	require.Equal(t, code, problems[0].Code, problems[0].Message)
	require.Contains(t, problems[0].Message, says)
	return problems[0]
}

func resource(t *testing.T, loaded *template.Template, address string) *template.Resource {
	t.Helper()
	for _, r := range loaded.Resources {
		if r.Address == address {
			return r
		}
	}
	require.FailNow(t, "no resource "+address)
	return nil
}

func addresses(loaded *template.Template) []string {
	var out []string
	for _, r := range loaded.Resources {
		out = append(out, r.Address)
	}
	return out
}

func codes(problems []events.Problem) []string {
	var out []string
	for _, problem := range problems {
		out = append(out, problem.Code)
	}
	return out
}

// world resolves Address and Address.Attribute from a map. What the map lacks is its own name, in angle brackets.
type world map[string]any

func (w world) Ref(address string) (any, error) {
	if err, is := w[address].(error); is {
		return nil, err
	}
	if v, has := w[address]; has {
		return v, nil
	}
	return fmt.Sprintf("<%s>", address), nil
}

func (w world) Attribute(address, name string) (any, error) { return w.Ref(address + "." + name) }

func toJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	require.NoError(t, err)
	return string(data)
}

// finished evaluates a resource's properties as a step does: after a round trip through JSON.
func finished(t *testing.T, r *template.Resource, w world) string {
	t.Helper()
	var stored value.Map
	require.NoError(t, json.Unmarshal([]byte(toJSON(t, r.Properties)), &stored))
	v, err := template.Evaluate(stored, w)
	require.NoError(t, err)
	return toJSON(t, v)
}
