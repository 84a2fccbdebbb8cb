package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// node is one JSON Schema. Its keywords each come in several JSON types.
type node = map[string]any

// shapeParser reduces JSON Schema to shapes. A shape accepts at least what its schema does.
type shapeParser struct {
	document node
	byRef    map[string]*Shape
	// open holds the shapes that are still being read, which are those that can refer to themselves.
	open map[*Shape]bool
	err  error
}

func parseRoot(document node) (*Shape, error) {
	if _, ok := document["properties"].(node); !ok {
		return nil, errors.New("it has no properties")
	}
	p := &shapeParser{document: document, byRef: map[string]*Shape{}, open: map[*Shape]bool{}}
	root := p.ofType("object", document)
	for _, branch := range branches(document, "oneOf", "anyOf", "allOf") {
		p.addProperties(root, p.shape(branch))
	}
	return root, p.err
}

func branches(n node, keywords ...string) []node {
	var all []node
	for _, keyword := range keywords {
		list, _ := n[keyword].([]any)
		for _, item := range list {
			if branch, ok := item.(node); ok {
				all = append(all, branch)
			}
		}
	}
	return all
}

func stringsOf(value any) []string {
	if one, ok := value.(string); ok {
		return []string{one}
	}
	list, _ := value.([]any)
	var all []string
	for _, item := range list {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return all
}

func (p *shapeParser) shape(value any) *Shape {
	n, _ := value.(node)
	if ref, ok := n["$ref"].(string); ok {
		return p.annotated(p.resolve(ref), n)
	}
	var own []*Shape
	for _, name := range typesOf(n) {
		own = append(own, p.ofType(name, n))
	}
	var choices []*Shape
	for _, branch := range branches(n, "oneOf", "anyOf") {
		// A branch with no type only adds constraints.
		if choice := p.shape(branch); choice.Kind != Any || choice.Alternatives != nil || p.open[choice] {
			choices = append(choices, choice)
		}
	}
	s := p.union(own)
	parts := []*Shape{p.union(choices)}
	for _, branch := range branches(n, "allOf") {
		parts = append(parts, p.shape(branch))
	}
	for _, part := range parts {
		if s.Kind == Any && s.Alternatives == nil {
			s = part
		} else if s.Kind == Object && !p.open[s] {
			s = unnamed(s)
			p.addProperties(s, part)
		}
	}
	return p.annotated(s, n)
}

func typesOf(n node) []string {
	types := slices.DeleteFunc(stringsOf(n["type"]), func(name string) bool { return name == "null" })
	switch {
	case len(types) > 0:
		return types
	case n["properties"] != nil || n["patternProperties"] != nil:
		return []string{"object"}
	case n["items"] != nil:
		return []string{"array"}
	case len(stringsOf(n["enum"])) > 0:
		return []string{"string"}
	}
	return nil
}

// annotated applies the keywords that may stand beside a reference or a union.
func (p *shapeParser) annotated(s *Shape, n node) *Shape {
	if p.open[s] {
		return s
	}
	if n["insertionOrder"] == false && s.Kind == List && !s.Unordered {
		s = unnamed(s)
		s.Unordered = true
	}
	if n["default"] != nil && s.Default == nil {
		s = unnamed(s)
		s.Default = n["default"]
	}
	return s
}

func unnamed(s *Shape) *Shape {
	c := *s
	c.Name, c.Properties = "", maps.Clone(s.Properties)
	return &c
}

func (p *shapeParser) resolve(ref string) *Shape {
	if s := p.byRef[ref]; s != nil {
		return s
	}
	_, pointer, _ := strings.Cut(ref, "#/")
	var target any = p.document
	for key := range strings.SplitSeq(pointer, "/") {
		parent, _ := target.(node)
		target = parent[key]
	}
	if target == nil {
		if strings.HasPrefix(ref, "#") {
			p.err = fmt.Errorf("%s refers to nothing", ref)
		}
		return &Shape{}
	}
	name := strings.TrimPrefix(pointer, "definitions/")
	s := &Shape{Name: name}
	p.byRef[ref], p.open[s] = s, true
	*s = *p.shape(target)
	delete(p.open, s)
	s.Name = name
	if s.Items == nil && s.Properties == nil && s.Alternatives == nil && s.Enum == nil {
		s.Name = ""
	}
	return s
}

func (p *shapeParser) ofType(name string, n node) *Shape {
	switch name {
	case "string":
		s := &Shape{Kind: String, Enum: stringsOf(n["enum"])}
		s.NonEmpty = positive(n["minLength"])
		s.Pattern, _ = n["pattern"].(string)
		if limit, ok := n["maxLength"].(json.Number); ok {
			s.MaxLength, _ = strconv.Atoi(limit.String())
		}
		return s
	case "integer":
		return &Shape{Kind: Integer}
	case "number":
		return &Shape{Kind: Number}
	case "boolean":
		return &Shape{Kind: Boolean}
	case "array":
		return &Shape{Kind: List, Items: p.shape(n["items"]), Unordered: n["insertionOrder"] == false, NonEmpty: positive(n["minItems"])}
	case "object":
		return p.object(n)
	}
	return &Shape{}
}

func (p *shapeParser) object(n node) *Shape {
	var values []*Shape
	patterns, _ := n["patternProperties"].(node)
	for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
		values = append(values, p.shape(patterns[pattern]))
	}
	if additional, ok := n["additionalProperties"].(node); ok {
		values = append(values, p.shape(additional))
	}
	properties, _ := n["properties"].(node)
	if len(properties) == 0 && len(values) > 0 {
		return &Shape{Kind: Map, Items: p.union(values)}
	}
	s := &Shape{Kind: Object}
	if len(properties) == 0 {
		return s
	}
	s.Open = n["additionalProperties"] != false || len(values) > 0
	s.Properties = make(map[string]*Shape, len(properties))
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		s.Properties[key] = p.shape(properties[key])
	}
	s.Exclusive = exclusive(n)
	for _, key := range sorted(stringsOf(n["required"])) {
		if s.Properties[key] != nil {
			s.Required = append(s.Required, key)
		}
	}
	return s
}

func positive(limit any) bool { return limit != nil && limit != json.Number("0") }

// exclusive returns the keys that each branch of a oneOf requires, if each requires some.
func exclusive(n node) [][]string {
	var sets [][]string
	for _, branch := range branches(n, "oneOf") {
		keys := stringsOf(branch["required"])
		if keys == nil {
			return nil
		}
		sets = append(sets, keys)
	}
	return sets
}

// addProperties gives s the properties of part that it lacks.
func (p *shapeParser) addProperties(s, part *Shape) {
	if s.Properties == nil && part.Properties != nil {
		s.Properties, s.Required, s.Open = map[string]*Shape{}, part.Required, part.Open
	}
	for key, child := range part.Properties {
		if s.Properties[key] == nil {
			s.Properties[key] = child
		}
	}
}

// union returns a shape that accepts what any of shapes does, with one alternative for each kind.
func (p *shapeParser) union(shapes []*Shape) *Shape {
	if len(shapes) == 1 {
		return shapes[0]
	}
	var kinds []*Shape
	for _, shape := range shapes {
		alternatives := shape.Alternatives
		if alternatives == nil {
			alternatives = []*Shape{shape}
		}
		for _, s := range alternatives {
			if s.Kind == Any {
				return &Shape{}
			}
			if i := slices.IndexFunc(kinds, func(k *Shape) bool { return k.Kind == s.Kind }); i >= 0 {
				kinds[i] = p.merge(kinds[i], s)
			} else {
				kinds = append(kinds, s)
			}
		}
	}
	if len(kinds) == 1 {
		return kinds[0]
	}
	return &Shape{Alternatives: kinds}
}

// merge joins two shapes of one kind.
func (p *shapeParser) merge(a, b *Shape) *Shape {
	if a == b {
		return a
	}
	s := &Shape{Kind: a.Kind, Unordered: a.Unordered && b.Unordered, Open: a.Open || b.Open}
	if a.Enum != nil && b.Enum != nil {
		s.Enum = sorted(slices.Concat(a.Enum, b.Enum))
	}
	if a.Items != nil {
		s.Items = p.either(a.Items, b.Items)
	}
	if a.Properties == nil || b.Properties == nil {
		return s
	}
	s.Properties = maps.Clone(a.Properties)
	for key, child := range b.Properties {
		if other := s.Properties[key]; other != nil {
			child = p.either(other, child)
		}
		s.Properties[key] = child
	}
	for _, key := range a.Required {
		if slices.Contains(b.Required, key) {
			s.Required = append(s.Required, key)
		}
	}
	return s
}

// either is union for the children of merged shapes, where two recursive shapes would merge for ever.
func (p *shapeParser) either(a, b *Shape) *Shape {
	if a == b {
		return a
	}
	if p.open[a] || p.open[b] {
		return &Shape{}
	}
	p.open[a], p.open[b] = true, true
	defer delete(p.open, a)
	defer delete(p.open, b)
	return p.union([]*Shape{a, b})
}
