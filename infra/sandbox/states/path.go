package states

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// document is a JSON value with its text. Values are never changed in place, so they can be shared.
type document struct {
	value any
	text  string
}

func parseDocument(text string) (document, error) {
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	d := document{text: text}
	if err := dec.Decode(&d.value); err != nil {
		return d, err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return d, errors.New("text follows the JSON value")
	}
	return d, nil
}

func newDocument(v any) document {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // v came from JSON
	return document{v, strings.TrimSuffix(b.String(), "\n")}
}

var (
	pathSyntax  = regexp.MustCompile(`^\$\$?(\.[A-Za-z_][\w-]*|\[\d+\])*$`)
	pathStep    = regexp.MustCompile(`[A-Za-z_][\w-]*|\[\d+\]`)
	contextPath = regexp.MustCompile(`^\$\$\.(Execution(\.(Id|Name|RedriveCount|RoleArn|StartTime|Input.*))?|State(\.(RetryCount|EnteredTime|Name))?|StateMachine(\.(Id|Name))?|Map\.Item\.(Index|Value.*))$`)
)

// path is a dotted JSONPath. The zero path is an absent field, which acts as "$".
type path struct {
	text    string
	null    bool
	context bool
	steps   []string
}

func parsePath(text string) (path, error) {
	p := path{text: text, context: strings.HasPrefix(text, "$$")}
	if !pathSyntax.MatchString(text) {
		return p, fmt.Errorf("%q is not a dotted path; filters, wildcards and intrinsic functions are not supported", text)
	}
	if p.context && !contextPath.MatchString(text) {
		return p, fmt.Errorf("%q is not a supported field of the context object", text)
	}
	p.steps = pathStep.FindAllString(text, -1)
	return p, nil
}

func (p *path) UnmarshalJSON(data []byte) (err error) {
	if string(data) == "null" {
		*p = path{text: "null", null: true}
		return nil
	}
	var text string
	if err = json.Unmarshal(data, &text); err == nil {
		*p, err = parsePath(text)
	}
	return err
}

func (p *path) given() bool { return p.text != "" }
func (p *path) whole() bool { return !p.null && len(p.steps) == 0 }

func (p *path) lookup(v any, sc *scope) (any, bool) {
	if p.null {
		return map[string]any{}, true
	}
	if p.context {
		v = sc.object(p.steps[0])
	}
	for i, step := range p.steps {
		if p.context && i == 0 {
			continue
		}
		if step[0] == '[' {
			list, _ := v.([]any)
			n, err := strconv.Atoi(step[1 : len(step)-1])
			if err != nil || n >= len(list) {
				return nil, false
			}
			v = list[n]
			continue
		}
		object, _ := v.(map[string]any)
		var ok bool
		if v, ok = object[step]; !ok {
			return nil, false
		}
	}
	return v, true
}

func (p *path) get(v any, sc *scope) (any, *failure) {
	found, ok := p.lookup(v, sc)
	if !ok {
		return nil, sc.runtime("The JSONPath '%s' could not be found in the input", p.text)
	}
	return found, nil
}

// count reads a whole number that is not negative.
func (p *path) count(v any, sc *scope) (int, *failure) {
	found, f := p.get(v, sc)
	if f != nil {
		return 0, f
	}
	number, _ := found.(json.Number)
	n, err := strconv.Atoi(string(number))
	if err != nil || n < 0 {
		return 0, sc.runtime("The JSONPath '%s' does not reference a non-negative integer", p.text)
	}
	return n, nil
}

// place returns a copy of into with v at steps.
func place(into any, steps []string, v any) (any, bool) {
	if len(steps) == 0 {
		return v, true
	}
	object, ok := into.(map[string]any)
	if !ok {
		return nil, false
	}
	child, exists := object[steps[0]]
	if !exists {
		child = map[string]any{}
	}
	object = maps.Clone(object)
	object[steps[0]], ok = place(child, steps[1:], v)
	return object, ok
}

// template is a payload template: JSON in which each field named "x.$" has become x, holding a *path.
type template struct{ root any }

func (t *template) UnmarshalJSON(data []byte) error {
	d, err := parseDocument(string(data))
	if err != nil {
		return err
	}
	if _, ok := d.value.(map[string]any); !ok {
		return errors.New("a payload template must be an object")
	}
	t.root, err = compile(d.value)
	return err
}

func compile(v any) (_ any, err error) {
	switch v := v.(type) {
	case []any:
		for i := range v {
			if v[i], err = compile(v[i]); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			name, dynamic := strings.CutSuffix(key, ".$")
			if !dynamic {
				if v[key], err = compile(v[key]); err != nil {
					return nil, err
				}
				continue
			}
			if _, twice := v[name]; twice {
				return nil, fmt.Errorf("both %q and %q are given", name, key)
			}
			text, _ := v[key].(string)
			p, err := parsePath(text)
			if err != nil {
				return nil, fmt.Errorf("field %q: %w", key, err)
			}
			delete(v, key)
			v[name] = &p
		}
	}
	return v, nil
}

// apply fills the template from input. An absent template passes input on.
func (t *template) apply(input any, sc *scope) (any, *failure) {
	if t == nil {
		return input, nil
	}
	return fill(t.root, input, sc)
}

func fill(node, input any, sc *scope) (_ any, f *failure) {
	switch node := node.(type) {
	case *path:
		return node.get(input, sc)
	case []any:
		out := make([]any, len(node))
		for i := range node {
			if out[i], f = fill(node[i], input, sc); f != nil {
				return nil, f
			}
		}
		return out, nil
	case map[string]any:
		out := make(map[string]any, len(node))
		for key := range node {
			if out[key], f = fill(node[key], input, sc); f != nil {
				return nil, f
			}
		}
		return out, nil
	}
	return node, nil
}
