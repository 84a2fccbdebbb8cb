package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// facts is Type without its methods.
type facts Type

// wireType is a Type as the table writes it. A shape that has a Name stands once, in Shapes.
type wireType struct {
	*facts
	Root   *wireShape            `json:"root"`
	Shapes map[string]*wireShape `json:"shapes,omitempty"`
}

// wireShape is written as a bare string when it has nothing but Kind, which is a kind's name or "#" and a Name.
type wireShape struct {
	Kind         string                `json:"is"`
	Properties   map[string]*wireShape `json:"has,omitempty"`
	Required     []string              `json:"required,omitempty"`
	Open         bool                  `json:"open,omitempty"`
	Exclusive    [][]string            `json:"exclusive,omitempty"`
	NonEmpty     bool                  `json:"nonEmpty,omitempty"`
	Items        *wireShape            `json:"of,omitempty"`
	Unordered    bool                  `json:"unordered,omitempty"`
	Alternatives []*wireShape          `json:"or,omitempty"`
	Enum         []string              `json:"enum,omitempty"`
	Default      json.RawMessage       `json:"default,omitempty"`
	MaxLength    int                   `json:"max,omitempty"`
	Pattern      string                `json:"pattern,omitempty"`
}

type longShape wireShape

func (w *wireShape) MarshalJSON() ([]byte, error) {
	long, err := json.Marshal((*longShape)(w))
	if len(long) == len(`{"is":""}`)+len(w.Kind) {
		return json.Marshal(w.Kind)
	}
	return long, err
}

func (w *wireShape) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &w.Kind)
	}
	return json.Unmarshal(data, (*longShape)(w))
}

// MarshalJSON writes the type as the table holds it, without its Name.
func (t *Type) MarshalJSON() ([]byte, error) {
	e := encoder{named: map[string]*wireShape{}}
	root := e.shape(t.Root)
	if e.err != nil {
		return nil, e.err
	}
	return json.Marshal(wireType{(*facts)(t), root, e.named})
}

type encoder struct {
	named map[string]*wireShape
	err   error
}

func (e *encoder) shape(s *Shape) *wireShape {
	if s == nil {
		return nil
	}
	w := &wireShape{
		Kind: s.Kind.String(), Required: s.Required, Open: s.Open, Unordered: s.Unordered,
		Exclusive: s.Exclusive, NonEmpty: s.NonEmpty,
		Enum: s.Enum, MaxLength: s.MaxLength, Pattern: s.Pattern, Properties: map[string]*wireShape{},
	}
	use := w
	if s.Name != "" {
		use = &wireShape{Kind: "#" + s.Name}
		if e.named[s.Name] != nil {
			return use
		}
		e.named[s.Name] = w
	}
	if s.Default != nil && e.err == nil {
		w.Default, e.err = json.Marshal(s.Default)
	}
	w.Items = e.shape(s.Items)
	for key, child := range s.Properties {
		w.Properties[key] = e.shape(child)
	}
	for _, alternative := range s.Alternatives {
		w.Alternatives = append(w.Alternatives, e.shape(alternative))
	}
	return use
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Type) UnmarshalJSON(data []byte) error {
	wire := wireType{facts: (*facts)(t)}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	d := decoder{named: make(map[string]*Shape, len(wire.Shapes))}
	for name := range wire.Shapes {
		d.named[name] = &Shape{Name: name}
	}
	for name, w := range wire.Shapes {
		d.fill(d.named[name], w)
	}
	t.Root = d.shape(wire.Root)
	return d.err
}

type decoder struct {
	named map[string]*Shape
	err   error
}

func (d *decoder) shape(w *wireShape) *Shape {
	if w == nil {
		return nil
	}
	if name, ok := strings.CutPrefix(w.Kind, "#"); ok && d.named[name] != nil {
		return d.named[name]
	}
	s := &Shape{}
	d.fill(s, w)
	return s
}

func (d *decoder) fill(s *Shape, w *wireShape) {
	names := kindNames()
	for kind := Any; kind <= Map; kind++ {
		if names[kind] == w.Kind {
			s.Kind = kind
		}
	}
	if !slices.Contains(names[:], w.Kind) {
		d.err = fmt.Errorf("unknown shape %q", w.Kind)
	}
	s.Required, s.Open, s.Unordered = w.Required, w.Open, w.Unordered
	s.Enum, s.MaxLength, s.Pattern = w.Enum, w.MaxLength, w.Pattern
	s.Exclusive, s.NonEmpty = w.Exclusive, w.NonEmpty
	s.Items = d.shape(w.Items)
	if w.Default != nil && d.err == nil {
		d.err = decodeJSON(w.Default, &s.Default)
	}
	if len(w.Properties) > 0 {
		s.Properties = make(map[string]*Shape, len(w.Properties))
	}
	for key, child := range w.Properties {
		s.Properties[key] = d.shape(child)
	}
	for _, alternative := range w.Alternatives {
		s.Alternatives = append(s.Alternatives, d.shape(alternative))
	}
}

// decodeJSON keeps numbers as json.Number.
func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
