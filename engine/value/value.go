// Package value defines template values and the two marks that they carry.
//
// A value is nil, bool, string, json.Number, []any, map[string]any, Unknown or Secret. Values are never
// changed in place once built.
package value

import (
	"bytes"
	"encoding/json"
	"fmt"

	"updraft/events"
)

// Map is a JSON object of values. It decodes numbers as json.Number, so that none loses digits.
// Inside a value an object is always a plain map[string]any.
type Map map[string]any

// UnmarshalJSON implements json.Unmarshaler.
func (m *Map) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(m))
}

// Unknown stands for a value that a later step decides. Whatever is computed from it is Unknown.
type Unknown struct{}

// MarshalJSON implements json.Marshaler.
func (Unknown) MarshalJSON() ([]byte, error) { return json.Marshal(events.UnknownText) }

// Secret wraps a value that may not be shown. Whatever is computed from it is a Secret. It encodes and
// prints as a marker, so it cannot leak by accident. Value holds no marks.
type Secret struct{ Value any }

// MarshalJSON implements json.Marshaler.
func (Secret) MarshalJSON() ([]byte, error) { return json.Marshal(events.SecretText) }

// Format implements fmt.Formatter.
func (Secret) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(events.SecretText)) }

// Reveal returns what the secret holds, for packages that may not import this one.
func (s Secret) Reveal() any { return s.Value }

// Transform returns a copy of v in which each leaf is replaced by f's result. Marks are leaves.
func Transform(v any, f func(leaf any) any) any {
	switch v := v.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			out[key] = Transform(item, f)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = Transform(item, f)
		}
		return out
	}
	return f(v)
}

// Some reports whether f holds for a leaf of v. Marks are leaves.
func Some(v any, f func(leaf any) bool) bool {
	switch v := v.(type) {
	case map[string]any:
		for _, item := range v {
			if Some(item, f) {
				return true
			}
		}
		return false
	case []any:
		for _, item := range v {
			if Some(item, f) {
				return true
			}
		}
		return false
	}
	return f(v)
}

// HasUnknown reports whether any part of v is Unknown.
func HasUnknown(v any) bool {
	return Some(v, func(leaf any) bool { _, is := leaf.(Unknown); return is })
}

// HasSecret reports whether any part of v is a Secret.
func HasSecret(v any) bool {
	return Some(v, func(leaf any) bool { _, is := leaf.(Secret); return is })
}

// Reveal returns a copy of v with every Secret unwrapped.
func Reveal(v any) any { return Transform(v, unwrap) }

// Mask returns a copy of v with each mark replaced by the text that reports show for it.
func Mask(v any) any {
	return Transform(v, func(leaf any) any {
		switch leaf.(type) {
		case Secret:
			return events.SecretText
		case Unknown:
			return events.UnknownText
		}
		return leaf
	})
}
