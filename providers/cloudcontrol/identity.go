package cloudcontrol

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"updraft/providers"
	"updraft/schema"
)

const eventRule = "AWS::Events::Rule"

// Identify needs no call: the identifier follows from the properties, or they do not name a resource.
func (p *provider) Identify(_ context.Context, req *providers.Request) (string, error) {
	t := typeOf(req.Type)
	return namedIdentifier(t, req.Scope, without(req.Desired, t.ReadOnly)), nil
}

// joined returns the values at paths joined by pipes, each from the first source that has it, or "" if one is missing.
func joined(paths []string, sources ...object) string {
	parts := make([]string, len(paths))
	for i, path := range paths {
		value := first(path, sources...)
		if value == nil || value == "" || !schema.IsScalar(value) {
			return ""
		}
		parts[i] = fmt.Sprint(value)
	}
	return strings.Join(parts, "|")
}

func first(path string, sources ...object) any {
	for _, source := range sources {
		if value := source[path]; value != nil {
			return value
		}
		if value := valueAt(source, path); value != nil {
			return value
		}
	}
	return nil
}

var arnVariable = regexp.MustCompile(`\$\{\w+}`)

// namedIdentifier returns the identifier that a resource with these properties has, or "" if AWS chooses it.
func namedIdentifier(t *schema.Type, scope providers.Scope, props object) string {
	if id := joined(t.Identifier, props); id != "" && !t.Inferred {
		return id
	}
	name := joined(t.NameProperties, props)
	if name == "" || len(t.NameProperties) != 1 || len(t.Identifier) != 1 || t.Inferred {
		return ""
	}
	switch {
	case t.Name == "AWS::SQS::Queue":
		return fmt.Sprintf("https://sqs.%s.%s/%s/%s", scope.Region, scope.URLSuffix, scope.Account, name)
	case t.Name == eventRule:
		bus, _ := props["EventBusName"].(string)
		if _, inARN, ok := strings.Cut(bus, ":event-bus/"); ok {
			bus = inARN
		}
		if bus != "" && bus != "default" {
			name = bus + "/" + name
		}
		return fmt.Sprintf("arn:%s:events:%s:%s:rule/%s", scope.Partition, scope.Region, scope.Account, name)
	case !strings.HasSuffix(strings.ToLower(t.Identifier[0]), "arn"):
		return ""
	}
	arn := strings.NewReplacer("${Partition}", scope.Partition, "${Region}", scope.Region, "${Account}", scope.Account).Replace(t.ARN)
	if variables := arnVariable.FindAllString(arn, -1); len(variables) == 1 && strings.HasSuffix(variables[0], "Name}") {
		return strings.Replace(arn, variables[0], name, 1)
	}
	return ""
}

// namedBy reports whether a type's resources are told apart by a name of their own, and not only by their parent's.
func namedBy(t *schema.Type) bool {
	return slices.ContainsFunc(t.NameProperties, func(property string) bool { return isOwnName(t, property) })
}

func isOwnName(t *schema.Type, property string) bool {
	resource := strings.ToLower(t.Name[strings.LastIndex(t.Name, ":")+1:])
	property = strings.ToLower(property)
	return property == "name" || property == resource+"name" || property == resource+"identifier"
}

// identifierParts returns the values in an identifier, by path. AWS has no escape for a pipe, so one inside a
// composite identifier leaves them unknown.
func identifierParts(t *schema.Type, id string) object {
	parts := []string{id}
	if len(t.Identifier) > 1 {
		parts = strings.Split(id, "|")
	}
	values := object{}
	if !t.Inferred && len(parts) == len(t.Identifier) {
		for i, path := range t.Identifier {
			values[path] = parts[i]
		}
	}
	return values
}

// identifierSuffices reports whether Ref and every attribute are in the identifier, so that a read would add nothing.
func identifierSuffices(t *schema.Type, id string) bool {
	parts := identifierParts(t, id)
	return !t.Inferred && !slices.ContainsFunc(slices.Concat(t.Attributes, t.RefProperties), func(path string) bool { return parts[path] == nil })
}

// identity takes each value from the model that was read, or else from the identifier or from what was sent. Its Ref is
// "" if none of them has it.
func identity(t *schema.Type, id string, model, sent object) providers.Identity {
	parts := identifierParts(t, id)
	found := providers.Identity{PhysicalID: id, Ref: id, Attributes: object{}}
	switch {
	case t.Name == eventRule:
		// Ref is the rule's name, after its bus and a pipe unless that is the default one.
		_, path, _ := strings.Cut(id, ":rule/")
		if slash := strings.LastIndex(path, "/"); slash >= 0 {
			path = path[:slash] + "|" + path[slash+1:]
		}
		found.Ref = cmp.Or(path, id)
	case t.RefProperties != nil:
		found.Ref = joined(t.RefProperties, parts, model, sent)
	case t.Inferred:
		// Where aws-service-spec's identifier is not Cloud Control's, it is what Ref gives.
		found.Ref = cmp.Or(joined(t.Identifier, model), id)
	}
	for _, name := range t.Attributes {
		if value := first(name, model, parts, sent); value != nil {
			found.Attributes[name] = value
		}
	}
	if t.Root.FreeForm() {
		flatten("", model, found.Attributes)
	}
	found.SecretAttributes = secretNames(found.Attributes)
	return found
}

// flatten offers every value of a type that the table lacks as an attribute.
func flatten(prefix string, model, into object) {
	for key, value := range model {
		if nested, ok := value.(object); ok {
			flatten(prefix+key+".", nested, into)
		} else if value != nil {
			into[prefix+key] = value
		}
	}
}

// No schema marks a secret, so the name has to tell.
var secretName = regexp.MustCompile(`(?i)(secret|password|passphrase|credentials?|(secret|secretaccess|private|preshared|stream|api)key|(auth|access|bearer|refresh)token)$`)

func secretNames(attributes object) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if holdsSecret(name, attributes[name]) {
			names = append(names, name)
		}
	}
	return names
}

func holdsSecret(name string, value any) bool {
	switch v := value.(type) {
	case string:
		return secretName.MatchString(name) && !strings.HasPrefix(v, "arn:")
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holdsSecret(name, item) })
	case object:
		return secretNames(v) != nil
	}
	return false
}

func priorIdentity(prior *providers.Record) providers.Identity {
	return providers.Identity{
		PhysicalID: prior.PhysicalID, Ref: prior.Ref, Attributes: prior.Attributes, SecretAttributes: secretNames(prior.Attributes),
	}
}
