package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// MismatchError is a value that cannot be given its property's type. It never holds the value, which may be secret.
type MismatchError struct {
	// Path is dotted, with list indexes as segments.
	Path string
	Want string
	Got  string
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("%s must be %s, but is %s", e.Path, e.Want, e.Got)
}

// Coerce returns a copy of props in which each value has its schema's type, converted as CloudFormation converts it.
// Numbers are json.Number. Nulls are dropped, and so is blank text for a number or a boolean. Unknown keys, the
// inside of free-form values and leaves of other Go types pass through. The error is a *MismatchError.
func (t *Type) Coerce(props map[string]any) (map[string]any, error) {
	coerced, err := t.Root.coerceKeys(props)
	if err != nil {
		return nil, err
	}
	return coerced, nil
}

// coerce returns nil for a value that counts as absent.
func (s *Shape) coerce(value any) (any, *MismatchError) {
	switch value.(type) {
	case string, bool, json.Number, []any, map[string]any:
	default:
		return value, nil
	}
	if s == nil {
		return value, nil
	}
	switch s.Kind {
	case Any:
		return s.coerceUnion(value)
	case List:
		if items, ok := value.([]any); ok {
			return s.coerceItems(items)
		}
	case Object, Map:
		return s.coerceObject(value)
	default:
		if scalar, ok := coerceScalar(s.Kind, value); ok {
			return scalar, nil
		}
	}
	return nil, s.mismatch(value)
}

func (s *Shape) coerceObject(value any) (any, *MismatchError) {
	keys, ok := value.(map[string]any)
	// A property that CloudFormation documents as Json also takes its JSON as text.
	if text, isText := value.(string); isText && (s.FreeForm() || s.Kind == Map) && json.Valid([]byte(text)) {
		ok = decodeJSON([]byte(text), &keys) == nil && keys != nil
	}
	if !ok {
		return nil, s.mismatch(value)
	}
	if s.FreeForm() {
		return keys, nil
	}
	return s.coerceKeys(keys)
}

func (s *Shape) coerceKeys(keys map[string]any) (map[string]any, *MismatchError) {
	out := make(map[string]any, len(keys))
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		value, err := s.Child(key).coerce(keys[key])
		if err != nil {
			return nil, err.under(key)
		}
		if value != nil {
			out[key] = value
		}
	}
	return out, nil
}

func (s *Shape) coerceItems(items []any) (any, *MismatchError) {
	out := make([]any, 0, len(items))
	for i, item := range items {
		value, err := s.Items.coerce(item)
		if err != nil {
			return nil, err.under(strconv.Itoa(i))
		}
		if value != nil {
			out = append(out, value)
		}
	}
	return out, nil
}

// coerceUnion prefers the alternative that the value already is.
func (s *Shape) coerceUnion(value any) (any, *MismatchError) {
	if len(s.Alternatives) == 0 {
		return value, nil
	}
	kind := kindOf(value)
	same := s.As(kind)
	if same == nil && kind == Number {
		same = s.As(Integer)
	}
	if same != nil {
		if coerced, err := same.coerce(value); err == nil || kind != Number {
			return coerced, err
		}
	}
	for _, alternative := range s.Alternatives {
		if coerced, err := alternative.coerce(value); err == nil {
			return coerced, nil
		}
	}
	return nil, s.mismatch(value)
}

func coerceScalar(kind Kind, value any) (any, bool) {
	var text string
	switch v := value.(type) {
	case string:
		text = v
	case json.Number:
		text = v.String()
	case bool:
		text = strconv.FormatBool(v)
	default:
		return nil, false
	}
	if kind == String {
		return text, true
	}
	if text = strings.TrimSpace(text); text == "" {
		return nil, true
	}
	if kind == Boolean {
		truth := strings.EqualFold(text, "true")
		return truth, truth || strings.EqualFold(text, "false")
	}
	// On AWS, "+30" and " 30 " pass for an integer, and "30.0", "1e3" and "0x1e" do not.
	if whole, ok := new(big.Int).SetString(text, 10); ok {
		return json.Number(whole.String()), true
	}
	fraction, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789+-.eE") != "" {
		return nil, false
	}
	if kind == Number && json.Valid([]byte(text)) {
		return json.Number(text), true
	}
	plain := strconv.FormatFloat(fraction, 'f', -1, 64)
	_, wasNumber := value.(json.Number)
	return json.Number(plain), kind == Number || wasNumber && !strings.Contains(plain, ".")
}

func kindOf(value any) Kind {
	switch value.(type) {
	case string:
		return String
	case bool:
		return Boolean
	case json.Number:
		return Number
	case []any:
		return List
	}
	return Object
}

func (s *Shape) mismatch(value any) *MismatchError {
	got := kindOf(value).phrase()
	if kindOf(value) == String && s.Kind != List && s.Kind != Object && s.Kind != Map {
		got = "other text"
	}
	wanted := []string{s.Kind.phrase()}
	if s.Kind == Any {
		wanted = nil
		for _, alternative := range s.Alternatives {
			wanted = append(wanted, alternative.Kind.phrase())
		}
	}
	return &MismatchError{Want: strings.Join(wanted, " or "), Got: got}
}

func (k Kind) phrase() string {
	return [...]string{"anything", "a string", "a whole number", "a number", "true or false", "a list", "an object", "a map"}[k]
}

func (e *MismatchError) under(key string) *MismatchError {
	e.Path = strings.TrimSuffix(key+"."+e.Path, ".")
	return e
}
