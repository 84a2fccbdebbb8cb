package sam

import (
	"slices"
	"strings"
)

// readGlobals checks the Globals section, and keeps what is sound in it.
func (t *transform) readGlobals() {
	t.globals = object{}
	written, has := t.in.Template["Globals"]
	if !has {
		return
	}
	top := t.newResource("", "", object{"Globals": written}, Origin{}).top()
	allowed := map[string]string{}
	for _, kind := range resourceTypes() {
		if kind.globals != "" {
			allowed[kind.name] = kind.globals
		}
	}
	section := top.entry("Globals", strings.Join(keys(allowed), " "))
	for kind, names := range allowed {
		if _, given := section.m[kind]; given {
			t.globals[kind] = section.entry(kind, names).pick(names)
		}
	}
}

// withGlobals returns the resource's properties, merged with the Globals that it does not opt out of.
func (r *resource) withGlobals() object {
	globals := copyOf(r.globals[r.kind])
	if ignored := r.attributes["IgnoreGlobals"]; ignored == "*" {
		clear(globals)
	} else {
		for _, item := range itemsOf(ignored) {
			name := asString(item)
			if _, has := asObject(r.globals[r.kind])[name]; !has {
				r.top().fail("IgnoreGlobals", `must be "*" or list properties that Globals sets for this type, and %.80q is not one; remove it`, name)
			}
			delete(globals, name)
		}
	}
	for key, v := range r.properties.m {
		globals[key] = merge(globals[key], v)
	}
	return globals
}

// merge joins two maps or two lists. Otherwise the resource's own value wins.
func merge(global, own any) any {
	if first, is := global.([]any); is {
		if second, is := own.([]any); is {
			return slices.Concat(first, second)
		}
	}
	if asObject(global) == nil || asObject(own) == nil || isCall(global) || isCall(own) {
		return own
	}
	out := copyOf(global)
	for key, v := range asObject(own) {
		out[key] = merge(out[key], v)
	}
	return out
}
