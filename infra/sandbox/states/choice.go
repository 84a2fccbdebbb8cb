package states

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var comparison = regexp.MustCompile(`^(?:(String|Numeric)(Equals|LessThan|GreaterThan|LessThanEquals|GreaterThanEquals)|(Boolean)(Equals))(Path)?$`)

// rule is one rule of a Choice state.
type rule struct {
	next     string
	variable path
	// operator is And, Or, Not, an Is… test, or the relation that compares two values of one kind.
	operator, kind string
	operands       []*rule
	literal        any
	other          path
}

func (r *rule) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	for name, raw := range fields {
		var err error
		switch name {
		case "Comment":
		case "Next":
			err = json.Unmarshal(raw, &r.next)
		case "Variable":
			err = json.Unmarshal(raw, &r.variable)
		default:
			err = r.setOperator(name, raw)
		}
		if err != nil {
			return fmt.Errorf("choice rule: %s: %w", name, err)
		}
	}
	if r.operator == "" || r.variable.null || r.variable.given() == (len(r.operands) > 0) {
		return errors.New("a choice rule needs a Variable and a comparison, or And, Or or Not with rules inside")
	}
	if slices.ContainsFunc(r.operands, func(o *rule) bool { return o == nil || o.next != "" }) {
		return errors.New("a nested choice rule cannot be null or have Next")
	}
	return nil
}

func (r *rule) setOperator(name string, raw json.RawMessage) error {
	if r.operator != "" {
		return errors.New("a rule has one operator")
	}
	r.operator = name
	want := "Boolean"
	switch name {
	case "And", "Or":
		return json.Unmarshal(raw, &r.operands)
	case "Not":
		r.operands = []*rule{nil}
		return json.Unmarshal(raw, &r.operands[0])
	case "IsPresent", "IsNull", "IsString", "IsNumeric", "IsBoolean":
	default:
		m := comparison.FindStringSubmatch(name)
		if m == nil {
			return errors.New("not supported")
		}
		r.kind, r.operator = m[1]+m[3], m[2]+m[4]
		if m[5] != "" {
			return json.Unmarshal(raw, &r.other)
		}
		want = r.kind
	}
	d, err := parseDocument(string(raw))
	if r.literal = d.value; err == nil && kindOf(d.value) != want {
		return fmt.Errorf("needs a %s value", want)
	}
	return err
}

func kindOf(v any) string {
	switch v.(type) {
	case nil:
		return "Null"
	case string:
		return "String"
	case json.Number:
		return "Numeric"
	case bool:
		return "Boolean"
	}
	return ""
}

func (r *rule) matches(input any, sc *scope) (bool, *failure) {
	switch r.operator {
	case "Not":
		ok, f := r.operands[0].matches(input, sc)
		return !ok, f
	case "And", "Or":
		decisive := r.operator == "Or"
		for _, o := range r.operands {
			if ok, f := o.matches(input, sc); f != nil || ok == decisive {
				return ok, f
			}
		}
		return !decisive, nil
	case "IsPresent":
		_, present := r.variable.lookup(input, sc)
		return r.literal == present, nil
	}
	left, f := r.variable.get(input, sc)
	if f != nil {
		return false, f
	}
	if kind, ok := strings.CutPrefix(r.operator, "Is"); ok {
		return r.literal == (kindOf(left) == kind), nil
	}
	right := r.literal
	if r.other.given() {
		if right, f = r.other.get(input, sc); f != nil {
			return false, f
		}
	}
	if kindOf(left) != r.kind || kindOf(right) != r.kind {
		return false, nil
	}
	var order int
	switch left := left.(type) {
	case bool:
		return left == right, nil
	case string:
		order = cmp.Compare(left, right.(string))
	case json.Number:
		a, _ := left.Float64()
		b, _ := right.(json.Number).Float64()
		order = cmp.Compare(a, b)
	}
	return order == 0 && strings.HasSuffix(r.operator, "Equals") ||
		order < 0 && strings.HasPrefix(r.operator, "Less") ||
		order > 0 && strings.HasPrefix(r.operator, "Greater"), nil
}
