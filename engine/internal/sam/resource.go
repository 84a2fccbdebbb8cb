package sam

import (
	"maps"
	"slices"
	"strings"

	"updraft/events"
)

// resource is a SAM resource that is being expanded.
type resource struct {
	*transform
	id, kind string
	// attributes are the resource as it was written, and properties have Globals merged in.
	attributes object
	properties fields
	// origin is where it was written. label starts its messages, if it is written inside another resource.
	origin Origin
	label  string
	// current is the part of it that is being expanded, and made lists what it has generated.
	current []string
	made    []string
}

const attributeShape = `Type Properties:=map Condition:=string DependsOn Metadata DeletionPolicy UpdateReplacePolicy
	UpdatePolicy CreationPolicy:ignored Description:ignored Version:ignored Connectors IgnoreGlobals:=string|list`

func (t *transform) newResource(id, kind string, attributes object, origin Origin) *resource {
	r := &resource{transform: t, id: id, kind: kind, attributes: attributes, origin: origin}
	r.properties = r.top().at("Properties")
	return r
}

func (r *resource) top() fields { return fields{r: r, m: r.attributes} }

// readResource checks a SAM resource and merges its Globals. It returns nil for one that cannot be expanded.
func (t *transform) readResource(id, kind string, written object) *resource {
	r := t.newResource(id, kind, written, Origin{id, []string{"Resources", id}})
	if alphanumeric(id) != id || id == "" {
		r.top().report("", events.CodeInvalidTemplate, "has a logical id that is not only letters and digits; rename it")
		return nil
	}
	var names []string
	for _, each := range resourceTypes() {
		if names = append(names, TypePrefix+each.name); each.name == kind {
			return r.prepare(each.shape)
		}
	}
	r.top().report("Type", events.CodeUnknownType, "is not a type of SAM"+t.offer(TypePrefix+kind, names))
	return nil
}

func (r *resource) prepare(shape string) *resource {
	r.top().check(attributeShape)
	if r.top().has("Properties") && !r.properties.exists() {
		return nil
	}
	r.properties.m = r.withGlobals()
	if !r.spend(r.properties.m) {
		return nil
	}
	if r.in.FillParameters {
		r.properties = r.properties.filled(keys(r.properties.m)...)
	}
	tags := r.properties.check(shape).at("Tags")
	r.properties = r.properties.filled("PropagateTags")
	r.properties.takenForFalse("PropagateTags")
	for _, key := range []string{"lambda:createdBy", "serverlessrepo:applicationId", "serverlessrepo:semanticVersion"} {
		if tags.has(key) {
			tags.fail(key, "is a tag that SAM sets itself; give yours another key")
		}
	}
	return r
}

// locate finds where a path inside the resource was written: in the resource, or in Globals.
func (r *resource) locate(path []string) Origin {
	if len(path) > 1 && path[0] == "Properties" && depthOf(r.globals[r.kind], path[1:]) > depthOf(r.attributes["Properties"], path[1:]) {
		return Origin{r.origin.Resource, slices.Concat([]string{"Globals", r.kind}, path[1:])}
	}
	return Origin{r.origin.Resource, slices.Concat(r.origin.Path, path)}
}

// depthOf counts how much of a path exists.
func depthOf(v any, path []string) int {
	for i, key := range path {
		var has bool
		if v, has = asObject(v)[key]; !has {
			return i
		}
	}
	return len(path)
}

// asWritten returns the properties before Globals and events added to them.
func (r *resource) asWritten() fields {
	return r.top().holding("Properties", asObject(r.written[r.id])["Properties"])
}

func (r *resource) condition() string { return asString(r.attributes["Condition"]) }

// add generates a resource that lives and dies with this one, and returns it.
func (r *resource) add(id, resourceType string, properties object) object {
	made := r.addShared(id, resourceType, properties)
	maps.Copy(made, r.top().pick("Condition DeletionPolicy UpdateReplacePolicy"))
	return made
}

// addMain generates the resource that this one stands for, with all its attributes.
func (r *resource) addMain(id, resourceType string, properties object) object {
	made := r.add(id, resourceType, properties)
	maps.Copy(made, r.top().pick("DependsOn Metadata UpdatePolicy"))
	return made
}

// addShared generates a resource with none of this one's attributes.
func (r *resource) addShared(id, resourceType string, properties object) object {
	made := object{"Type": resourceType, "Properties": compact(properties)}
	place := fields{r: r, path: r.current}
	_, taken := r.written[id]
	other, generated := r.result.Origins[id]
	// A SAM resource gives up its id to what it generates, and a layer or a connector gives it up altogether.
	switch source := r.sources[id]; {
	case generated && canonical(asObject(r.resources[id])["Properties"], "") == canonical(properties, ""):
		// Several events can ask for the same resource, such as a queue for their failures.
	case generated:
		place.report("", events.CodeDuplicateKey, "generates a resource with the id "+id+", and so does "+other.Resource+"; rename one of the two")
	case taken && source != r && (source == nil || source.kind != "LayerVersion" && source.kind != "Connector"):
		place.report("", events.CodeDuplicateKey, "generates a resource with the id "+id+", which the template already has; rename one of the two")
	}
	r.spend(made)
	r.resources[id], r.result.Origins[id], r.made = made, r.locate(r.current), append(r.made, id)
	return made
}

// expose lets the template refer to a generated resource as Resource.Name.
func (r *resource) expose(name, id string) { r.aliases[r.id+"."+name] = id }

// edit returns a resource of the result in a form that may be changed, down to its properties.
func (t *transform) edit(id string) object {
	if _, generated := t.result.Origins[id]; !generated && !t.edited[id] {
		t.edited[id], t.resources[id] = true, editable(t.resources[id])
	}
	return asObject(t.resources[id])
}

// dependOn adds to a resource's DependsOn.
func dependOn(resource object, id string) {
	needs := slices.Clip(itemsOf(resource["DependsOn"]))
	if !slices.Contains(needs, any(id)) {
		needs = append(needs, id)
	}
	resource["DependsOn"] = needs
}

// plain returns the plain resource that the Ref under a key names, for an event to change. It returns a view that
// does not exist after an error.
func (f fields) plain(key, resourceType string) fields {
	id := refName(f.get(key))
	if asObject(f.r.written[id])["Type"] != resourceType {
		f.fail(key, "must be a Ref to an %s of this template, since SAM adds to its properties; declare it here", resourceType)
		return fields{r: f.r}
	}
	other := f.r.newResource(id, "", f.r.edit(id), Origin{id, []string{"Resources", id}})
	if other.top().checkKind("Properties", other.attributes["Properties"], "=map"); !other.top().has("Properties") {
		other.attributes["Properties"] = object{}
	}
	return other.top().at("Properties")
}

// propagatedTags returns the tags that the resource hands down to what it generates, if it does.
func (r *resource) propagatedTags() object {
	if !r.properties.is("PropagateTags") {
		return nil
	}
	return r.properties.at("Tags").m
}

// propagateTags makes the resource's tags the only ones of what it has generated, for the types that SAM tags.
func (r *resource) propagateTags() {
	const tagged = `AWS::Lambda::Function AWS::IAM::Role AWS::SQS::Queue AWS::SNS::Topic AWS::IoT::TopicRule
		AWS::StepFunctions::StateMachine AWS::ApiGateway::RestApi AWS::ApiGateway::Stage AWS::ApiGateway::DomainName
		AWS::ApiGateway::DomainNameV2 AWS::ApiGateway::DomainNameAccessAssociation AWS::ApiGateway::UsagePlan AWS::ApiGateway::ApiKey`
	tags := tagList(r.propagatedTags())
	if tags == nil {
		return
	}
	types := strings.Fields(tagged)
	for _, id := range r.made {
		if made := asObject(r.resources[id]); slices.Contains(types, asString(made["Type"])) && r.spend(tags) {
			child(made, "Properties")["Tags"] = tags
		}
	}
}

// inheritedPolicies returns the attributes of a resource that several share. The most careful policy wins.
func inheritedPolicies(users []*resource) object {
	out := object{}
	for _, name := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
		for _, policy := range []string{"Delete", "RetainExceptOnCreate", "Snapshot", "Retain"} {
			if slices.ContainsFunc(users, func(r *resource) bool { return r.attributes[name] == policy }) {
				out[name] = policy
			}
		}
	}
	return out
}
