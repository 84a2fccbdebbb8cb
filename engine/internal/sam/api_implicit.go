package sam

import (
	"maps"
	"slices"
	"strings"

	"updraft/events"
)

// implicitIDs names the APIs that events get if they name none.
func implicitIDs() map[string]string {
	return map[string]string{"Api": "ServerlessRestApi", "HttpApi": "ServerlessHttpApi"}
}

// api returns the API that an event names under a key, and the value that gives its id. It returns nil after an error.
func (e event) api(key, kind string) (*api, any) {
	implicit := implicitIDs()[kind]
	given := firstSet(e.get(key), ref(implicit))
	id := asString(firstSet(refName(given), asString(given), ""))
	if _, declared := e.r.written[id]; id == implicit && e.r.apis[id] == nil && !declared {
		e.r.apis[id] = e.newImplicitAPI(id, kind)
	}
	// A plain API has its own routes, so an event only permits it to call.
	if written := asObject(e.r.written[id]); written["Type"] == plainType(TypePrefix+kind) && e.has(key) && e.r.apis[id] == nil {
		e.r.apis[id] = newAPI(e.r.newResource(id, kind, object{"Properties": object{"DefinitionUri": ""}}, Origin{id, []string{"Resources", id}}))
		e.r.apis[id].plain = true
	}
	a := e.r.apis[id]
	switch {
	case a != nil && a.kind == kind:
		if isString(given) {
			e.warn(key, events.CodeAmbiguousValue, "is plain text, so the permission names an API whose id is that text; write !Ref "+id)
		}
		return a, given
	case asObject(e.r.written[id])["Type"] == TypePrefix+kind:
		// The API has an error of its own.
	case !e.has(key):
		e.fail("", "belongs to the API that SAM generates, but the template has another resource with its id, %s; rename that", id)
	default:
		e.fail(key, "must be a Ref to an %s%s of this template, since SAM adds the route to it; name one, or remove this to use %s", TypePrefix, kind, implicit)
	}
	return nil, nil
}

func (e event) newImplicitAPI(id, kind string) *api {
	written, shape := object{}, httpAPIShape
	if kind == "Api" {
		written["StageName"], shape = "Prod", restAPIShape
	}
	// Its document is always generated, whatever Globals say.
	written["DefinitionUri"] = nil
	r := e.r.newResource(id, kind, object{"Properties": written}, Origin{id, e.r.locate(e.r.current).Path})
	r.prepare(shape)
	a := newAPI(r)
	a.implicit = true
	return a
}

// implicitAPI returns the API of a kind that events have implied, if any. It exists as long as one of their resources does.
func (t *transform) implicitAPI(kind string) []*resource {
	a := t.apis[implicitIDs()[kind]]
	if a == nil || !a.implicit {
		return nil
	}
	maps.Copy(a.attributes, inheritedPolicies(a.users))
	setCondition(a.attributes, t.anyOf(a.id+"Condition", conditionsOf(a.users)))
	tags := copyOf(a.properties.get("Tags"))
	for _, user := range a.users {
		if maps.Copy(tags, user.propagatedTags()); isSet(user.propagatedTags()) {
			a.properties.m["Tags"], a.properties.m["PropagateTags"] = tags, true
		}
	}
	return []*resource{a.resource}
}

// claim records an event's route, and reports whether no other event has it.
func (a *api) claim(e event, path, method string) bool {
	if len(a.users) == 0 || a.users[len(a.users)-1] != e.r {
		a.users = append(a.users, e.r)
	}
	if _, taken := a.routes[path][method]; taken {
		return false
	}
	if a.routes[path] == nil {
		a.routes[path] = map[string]string{}
	}
	a.routes[path][method] = e.r.condition()
	return true
}

func (e event) refuseRepeatedRoute(a *api) {
	e.fail("", "has the same Path and Method as another event of %s; change or remove one of the two", a.id)
}

// guardPaths leaves out each path of a generated document when all of its methods are left out.
func (a *api) guardPaths() {
	if !a.generated {
		return
	}
	paths, spell := child(a.body, "paths"), strings.NewReplacer("/", "SLASH", "{", "OB", "}", "CB")
	for path, methods := range a.routes {
		condition := a.anyOf(a.id+spell.Replace(path)+"PathCondition", slices.Collect(maps.Values(methods)))
		if paths[path] != nil {
			paths[path] = onlyIf(condition, paths[path])
		}
	}
}
