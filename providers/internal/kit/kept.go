package kit

import (
	"maps"
	"slices"
	"strings"

	"updraft/providers"
)

// keepRemoved makes an update forget that the Kept paths which left the template were ever declared, so that
// nothing resets them.
func (o *Operation) keepRemoved() {
	o.kept = nil
	for _, path := range o.def.Kept {
		if o.Declares(path) {
			continue
		}
		removed := !o.Request.Restoring && o.Changed(path)
		if removed {
			for i, prior := range o.priors {
				o.priors[i] = withoutPath(prior, path)
			}
			o.Warn("%s has left the template. As in CloudFormation, the resource keeps the value that it has: to change that, declare the value that it should have.", path)
		}
		if removed || slices.Contains(o.Request.Prior.Kept, path) {
			o.kept = append(o.kept, path)
		}
	}
}

// withoutPath returns a copy that lacks a dotted path, and any object that held nothing else.
func withoutPath(properties providers.Properties, path string) providers.Properties {
	key, rest, nested := strings.Cut(path, ".")
	properties = maps.Clone(properties)
	if inner, _ := properties[key].(map[string]any); nested {
		if inner = withoutPath(inner, rest); len(inner) > 0 {
			properties[key] = inner
			return properties
		}
	}
	delete(properties, key)
	return properties
}
