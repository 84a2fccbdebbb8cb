package plan

import (
	"maps"
	"slices"

	"updraft/engine/state"
	"updraft/engine/value"
	"updraft/schema"
)

// withRecordedTags returns properties with the tags that a record has, if the two differ only in the stack's tags.
// Otherwise it returns nil.
func withRecordedTags(step *Step, prior *state.Record, properties map[string]any) map[string]any {
	facts := schema.Lookup(step.Resource.Type)
	if facts == nil || facts.TagProperty == "" || prior.Type != facts.Name {
		return nil
	}
	had, wanted := prior.Properties[facts.TagProperty], properties[facts.TagProperty]
	if value.Equal(had, wanted) || !value.Equal(ownTags(had, prior.StackTags), ownTags(wanted, step.Resource.StackTags)) {
		return nil
	}
	return value.With(properties, []string{facts.TagProperty}, had)
}

// ownTags returns a list or a map of tags without those of the given keys, and nil if none is left.
func ownTags(tags any, inherited []string) any {
	switch tags := tags.(type) {
	case []any:
		if own := slices.DeleteFunc(slices.Clone(tags), func(item any) bool {
			tag, _ := item.(map[string]any)
			return slices.ContainsFunc([]string{"Key", "TagKey", "key"}, func(name string) bool {
				key, _ := tag[name].(string)
				return slices.Contains(inherited, key)
			})
		}); len(own) > 0 {
			return own
		}
		return nil
	case map[string]any:
		own := maps.Clone(tags)
		if maps.DeleteFunc(own, func(key string, _ any) bool { return slices.Contains(inherited, key) }); len(own) > 0 {
			return own
		}
		return nil
	}
	return tags
}

// inheritedTags lists the stack's tags that a step's resource may hold, which include those that it could not shed.
func inheritedTags(step *Step) []string {
	keys := step.Resource.StackTags
	if step.Prior != nil && step.Prior.Type == step.Resource.Type {
		keys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(keys, step.Prior.StackTags))))
	}
	return keys
}
