package ccapi

import (
	"slices"
	"strings"

	"updraft/providers"
	"updraft/schema"
)

// An SDK provider sets the ownership tag itself, and hides it. To a handler it is a tag like any other.

// unasked starts the ownership tag of a resource whose create had none. Reads do not show it.
const unasked = "00000000"

// takeOwner takes the ownership tag out of properties, and returns its value.
func takeOwner(t *schema.Type, properties object) (owner string) {
	switch tags := properties[t.TagProperty].(type) {
	case object:
		owner, _ = tags[providers.OwnerTag].(string)
		delete(tags, providers.OwnerTag)
	case []any:
		properties[t.TagProperty] = slices.DeleteFunc(tags, func(item any) bool {
			tag, _ := item.(object)
			if tag["Key"] == providers.OwnerTag {
				owner, _ = tag["Value"].(string)
			}
			return tag["Key"] == providers.OwnerTag
		})
	}
	return owner
}

// showOwner puts the ownership tag among those of a model.
func showOwner(t *schema.Type, doc object, owner string) {
	if owner == "" || strings.HasPrefix(owner, unasked) || t.TagProperty == "" {
		return
	}
	if tags, isMap := doc[t.TagProperty].(object); isMap {
		tags[providers.OwnerTag] = owner
	} else if items, _ := doc[t.TagProperty].([]any); t.At(t.TagProperty).As(schema.List) != nil {
		doc[t.TagProperty] = append(items, object{"Key": providers.OwnerTag, "Value": owner})
	} else {
		doc[t.TagProperty] = object{providers.OwnerTag: owner}
	}
}
