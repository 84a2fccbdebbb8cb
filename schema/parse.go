package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// registrySchema is the part of a CloudFormation resource provider schema that holds facts about the whole type.
type registrySchema struct {
	TypeName                        string
	PrimaryIdentifier               []string
	AdditionalIdentifiers           [][]string
	ReadOnlyProperties              []string
	CreateOnlyProperties            []string
	ConditionalCreateOnlyProperties []string
	WriteOnlyProperties             []string
	PropertyTransform               map[string]string
	ReplacementStrategy             string
	Handlers                        map[string]*struct{ TimeoutInMinutes int }
	Taggable                        *bool
	Tagging                         struct {
		Taggable    *bool
		TagProperty string
	}
}

// Parse reads a registry schema, as in AWS's download or from DescribeType. It leaves out what only the table knows:
// Ref overrides, attributes that are inputs too, Stateful, Snapshots and the ARN's form.
func Parse(registrySchemaJSON []byte) (*Type, error) {
	var (
		raw      registrySchema
		document node
	)
	if err := decodeJSON(registrySchemaJSON, &raw); err != nil {
		return nil, fmt.Errorf("read registry schema: %w", err)
	}
	if err := decodeJSON(registrySchemaJSON, &document); err != nil {
		return nil, fmt.Errorf("read registry schema: %w", err)
	}
	if raw.TypeName == "" {
		return nil, errors.New("read registry schema: it has no typeName")
	}
	root, err := parseRoot(document)
	if err != nil {
		return nil, fmt.Errorf("read registry schema of %s: %w", raw.TypeName, err)
	}
	t := &Type{
		Name:                  raw.TypeName,
		Root:                  root,
		Identifier:            dotted(raw.PrimaryIdentifier),
		ReadOnly:              sorted(dotted(raw.ReadOnlyProperties)),
		CreateOnly:            sorted(dotted(raw.CreateOnlyProperties)),
		ConditionalCreateOnly: sorted(dotted(raw.ConditionalCreateOnlyProperties)),
		WriteOnly:             sorted(dotted(raw.WriteOnlyProperties)),
		Transformed:           sorted(dotted(slices.Collect(maps.Keys(raw.PropertyTransform)))),
		Provisionable:         raw.Handlers["create"] != nil && raw.Handlers["read"] != nil && raw.Handlers["delete"] != nil,
		Updatable:             raw.Handlers["update"] != nil,
		DeleteFirst:           raw.ReplacementStrategy == "delete_then_create",
	}
	for _, action := range []string{"create", "update", "delete"} {
		if handler := raw.Handlers[action]; handler != nil && handler.TimeoutInMinutes > 0 {
			if t.TimeoutMinutes == nil {
				t.TimeoutMinutes = map[string]int{}
			}
			t.TimeoutMinutes[action] = handler.TimeoutInMinutes
		}
	}
	t.Attributes = t.readOnlyAttributes()
	t.TagProperty = t.tagProperty(&raw)
	for _, identifier := range append([][]string{raw.PrimaryIdentifier}, raw.AdditionalIdentifiers...) {
		if paths := dotted(identifier); t.NameProperties == nil && t.FixedInputs(paths) {
			t.NameProperties = paths
		}
	}
	return t, nil
}

// FixedInputs reports whether there are names, and each is a top-level input that is create-only.
func (t *Type) FixedInputs(names []string) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		return t.Root.Properties[name] == nil || slices.Contains(t.ReadOnly, name) || !slices.Contains(t.CreateOnly, name)
	})
}

// readOnlyAttributes leaves out paths through a list, which Fn::GetAtt cannot follow.
func (t *Type) readOnlyAttributes() []string {
	var names []string
	for _, path := range t.ReadOnly {
		shape := t.Root
		for key := range strings.SplitSeq(path, ".") {
			shape = shape.As(Object).Child(key)
		}
		if shape != nil {
			names = append(names, path)
		}
	}
	return names
}

func (t *Type) tagProperty(raw *registrySchema) string {
	taggable := raw.Tagging.Taggable
	if taggable == nil {
		taggable = raw.Taggable
	}
	if taggable != nil && !*taggable {
		return ""
	}
	name := "Tags"
	if raw.Tagging.TagProperty != "" {
		name = strings.TrimPrefix(strings.TrimPrefix(raw.Tagging.TagProperty, "#"), "/properties/")
	}
	if t.Root.Properties[name] == nil || slices.Contains(t.ReadOnly, name) {
		return ""
	}
	return name
}

// dotted turns pointers such as /properties/Rules/*/Id into paths such as Rules.Id.
func dotted(pointers []string) []string {
	var paths []string
	for _, pointer := range pointers {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(pointer, "#"), "/properties/"); ok {
			keys := slices.DeleteFunc(strings.Split(rest, "/"), func(key string) bool { return key == "*" || key == "" })
			paths = append(paths, strings.Join(keys, "."))
		}
	}
	return paths
}

func sorted(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
