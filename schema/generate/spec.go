package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"updraft/schema"
)

// serviceSpec is the database of aws-service-spec.
type serviceSpec struct {
	resources   []specResource
	definitions map[string]specDefinition
}

type specResource struct {
	CloudFormationType      string
	CloudFormationTransform string
	PrimaryIdentifier       []string
	CfnRefIdentifier        []string
	Properties, Attributes  map[string]specProperty
	TagInformation          struct{ TagPropertyName string }
	IsStateful              bool
	ArnTemplate             string
}

type specDefinition struct {
	ID         string `json:"$id"`
	Name       string
	Properties map[string]specProperty
}

type specProperty struct {
	Type              specType
	Required          bool
	CausesReplacement string
}

type specType struct {
	Type      string
	Element   *specType
	Reference struct {
		ID string `json:"$ref"`
	}
}

func parseSpec(gzipped []byte) (*serviceSpec, error) {
	text, err := gzip.NewReader(bytes.NewReader(gzipped))
	if err != nil {
		return nil, err
	}
	var database struct {
		Schema struct {
			Resource       struct{ Entities []specResource }
			TypeDefinition struct{ Entities []specDefinition }
		}
	}
	if err := json.NewDecoder(text).Decode(&database); err != nil {
		return nil, err
	}
	spec := &serviceSpec{database.Schema.Resource.Entities, map[string]specDefinition{}}
	if len(spec.resources) == 0 {
		return nil, errors.New("it lists no resource, so its format may have changed")
	}
	for _, definition := range database.Schema.TypeDefinition.Entities {
		spec.definitions[definition.ID] = definition
	}
	return spec, nil
}

// addTo adds what the registry schemas do not say, and the types that they lack.
func (s *serviceSpec) addTo(types map[string]*schema.Type) {
	for _, r := range s.resources {
		if r.CloudFormationTransform != "" {
			continue
		}
		t := types[r.CloudFormationType]
		if t == nil {
			t = s.infer(r)
			types[t.Name] = t
		}
		t.Attributes = slices.AppendSeq(t.Attributes, maps.Keys(r.Attributes))
		slices.Sort(t.Attributes)
		t.Attributes = slices.Compact(t.Attributes)
		// A few schemas call an input read-only because it is an attribute too. Only an input can be create-only.
		t.ReadOnly = slices.DeleteFunc(t.ReadOnly, func(path string) bool {
			_, input := r.Properties[path]
			return input && slices.Contains(t.CreateOnly, path)
		})
		// A missing property refuses a template, so both sources must require it.
		t.Root.Required = slices.DeleteFunc(t.Root.Required, func(name string) bool { return !r.Properties[name].Required })
		t.Stateful, t.ARN, t.RefProperties = r.IsStateful, r.ArnTemplate, r.CfnRefIdentifier
		// A schema with no handlers is converted from the older specification, and does not mark its tags.
		if tags := r.TagInformation.TagPropertyName; t.TagProperty == "" && (t.Inferred || !t.Provisionable) && t.Root.Properties[tags] != nil {
			t.TagProperty = tags
		}
	}
}

// infer builds a type that has no registry schema. AWS publishes new types with handlers, so Cloud Control is worth
// a try. A type with no identifier is a retired one, which never had them.
func (s *serviceSpec) infer(r specResource) *schema.Type {
	current := len(r.PrimaryIdentifier) > 0
	named := map[string]*schema.Shape{}
	t := &schema.Type{Name: r.CloudFormationType, Inferred: true, Provisionable: current, Updatable: current, Root: &schema.Shape{}}
	s.fillObject(t.Root, r.Properties, named)
	for _, path := range r.PrimaryIdentifier {
		t.Identifier = append(t.Identifier, strings.ReplaceAll(path, "/", "."))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Properties)) {
		switch r.Properties[name].CausesReplacement {
		case "yes":
			t.CreateOnly = append(t.CreateOnly, name)
		case "maybe":
			t.ConditionalCreateOnly = append(t.ConditionalCreateOnly, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Attributes)) {
		top, _, nested := strings.Cut(name, ".")
		if _, input := r.Properties[top]; input || t.Root.Properties[top] != nil {
			continue
		}
		t.Root.Properties[top] = &schema.Shape{Kind: schema.Object}
		if !nested {
			t.Root.Properties[top] = s.shape(r.Attributes[name].Type, named)
		}
		t.ReadOnly = append(t.ReadOnly, top)
	}
	if t.FixedInputs(t.Identifier) {
		t.NameProperties = t.Identifier
	}
	return t
}

func (s *serviceSpec) fillObject(object *schema.Shape, properties map[string]specProperty, named map[string]*schema.Shape) {
	object.Kind, object.Properties = schema.Object, map[string]*schema.Shape{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		object.Properties[name] = s.shape(properties[name].Type, named)
		if properties[name].Required {
			object.Required = append(object.Required, name)
		}
	}
}

func (s *serviceSpec) shape(t specType, named map[string]*schema.Shape) *schema.Shape {
	switch t.Type {
	case "string", "date-time":
		return &schema.Shape{Kind: schema.String}
	case "integer":
		return &schema.Shape{Kind: schema.Integer}
	case "number":
		return &schema.Shape{Kind: schema.Number}
	case "boolean":
		return &schema.Shape{Kind: schema.Boolean}
	case "array", "map":
		shape := &schema.Shape{Kind: schema.List, Items: &schema.Shape{}}
		if t.Type == "map" {
			shape.Kind = schema.Map
		}
		if t.Element != nil {
			shape.Items = s.shape(*t.Element, named)
		}
		return shape
	case "tag":
		return &schema.Shape{Kind: schema.Object, Required: []string{"Key"}, Properties: map[string]*schema.Shape{
			"Key": {Kind: schema.String}, "Value": {Kind: schema.String},
		}}
	case "ref":
		definition := s.definitions[t.Reference.ID]
		if named[definition.Name] == nil {
			named[definition.Name] = &schema.Shape{Name: definition.Name}
			s.fillObject(named[definition.Name], definition.Properties, named)
		}
		return named[definition.Name]
	}
	return &schema.Shape{}
}
