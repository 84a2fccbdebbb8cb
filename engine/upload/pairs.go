package upload

import (
	"slices"
	"strings"
	"unicode/utf8"

	"updraft/engine/template"
	"updraft/events"
)

// CloudFormation's limits on a stack's tags, from the Tag type and CreateStack in its API reference.
const (
	maxTags     = 50
	maxTagKey   = 128
	maxTagValue = 256
)

const usePrevious = "UsePreviousValue"

func (p *parser) parameters(section template.Entry) {
	p.Parameters = map[string]string{}
	for _, pair := range p.pairs(section, "ParameterKey", "ParameterValue", usePrevious) {
		values, ok := scalars(pair.Value)
		switch {
		case pair.Value.Kind == template.NullNode:
			p.fail(events.CodeInvalidDeploymentFile, pair.Line, `The parameter %q has no value. Write "" for an empty one, or leave it out to keep its previous value.`, pair.Key)
		case !ok:
			p.fail(events.CodeInvalidDeploymentFile, pair.Line, "The parameter %q must be text, a number, a boolean or a list of those. "+
				"Put JSON or a {{resolve:...}} reference in quotes; functions such as !Ref belong in the template.", pair.Key)
		case pair.Value.Kind == template.ListNode && slices.ContainsFunc(values, func(v string) bool { return strings.Contains(v, ",") }):
			p.fail(events.CodeInvalidDeploymentFile, pair.Line, "An item of the parameter %q has a comma, which would split it in two. Give each part as an item of its own.", pair.Key)
		default:
			p.Parameters[pair.Key] = strings.Join(values, ",")
		}
	}
}

func (p *parser) tags(section template.Entry) {
	p.Tags, p.TagsGiven = map[string]string{}, section.Value.Kind != template.NullNode
	for _, pair := range p.pairs(section, "Key", "Value") {
		switch {
		case !pair.Value.IsScalar():
			p.fail(events.CodeInvalidDeploymentFile, pair.Line, `The tag %q holds %s. Give it text, or "".`, pair.Key, pair.Value.Kind)
		case pair.Key == "" || utf8.RuneCountInString(pair.Key) > maxTagKey || utf8.RuneCountInString(pair.Value.Text) > maxTagValue:
			p.fail(events.CodeInvalidDeploymentFile, pair.Line, "The tag %q does not fit: a key has 1 to %d characters, and a value at most %d.", pair.Key, maxTagKey, maxTagValue)
		case strings.HasPrefix(strings.ToLower(pair.Key), "aws:"):
			p.fail(events.CodeInvalidDeploymentFile, pair.Line, "The tag %q starts with aws:, which AWS reserves. Choose another key.", pair.Key)
		default:
			p.Tags[pair.Key] = pair.Value.Text
		}
	}
	if len(p.Tags) > maxTags {
		p.fail(events.CodeInvalidDeploymentFile, section.Line, "There are %d tags, and a stack can have %d. Remove some.", len(p.Tags), maxTags)
	}
}

// pairs reads a map, or either of the AWS CLI's lists: Name=value strings, or objects whose first two keys
// hold the name and the value.
func (p *parser) pairs(section template.Entry, keys ...string) []template.Entry {
	if section.Value.Kind != template.ListNode {
		return p.entries(section, "a map of names to values, or a list of "+keys[0]+" and "+keys[1])
	}
	var pairs []template.Entry
	lines := map[string]int{}
	for _, item := range section.Value.Items {
		pair, ok := p.pair(section.Key, item, keys)
		if !ok {
			continue
		}
		if first, twice := lines[pair.Key]; twice {
			p.fail(events.CodeInvalidDeploymentFile, pair.Line, "Under %s, %q is also on line %d. Remove one of the two.", section.Key, pair.Key, first)
		}
		lines[pair.Key] = pair.Line
		if pair.Value != nil {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// pair reads one item of a list. Its Value is nil where the item asks for the previous one.
func (p *parser) pair(section string, item *template.Node, keys []string) (template.Entry, bool) {
	if name, text, found := strings.Cut(item.Text, "="); found && name != "" {
		return template.Entry{Key: name, Line: item.Line, Value: &template.Node{Kind: template.StringNode, Text: text}}, true
	}
	keep := false
	for _, entry := range item.Entries {
		if !slices.Contains(keys, entry.Key) {
			p.fail(events.CodeUnknownDeploymentKey, entry.Line, "An item of %s has the key %q; it takes %s.%s",
				section, entry.Key, strings.Join(keys, ", "), events.Suggest(entry.Key, keys))
			return template.Entry{}, false
		}
		if entry.Key == usePrevious {
			keep = p.flag(entry)
		}
	}
	name, value := item.Get(keys[0]), item.Get(keys[1])
	switch {
	case !name.IsScalar() || value == nil && !keep:
		p.fail(events.CodeInvalidDeploymentFile, item.Line, "An item of %s needs %s and %s, or the form Name=value.", section, keys[0], keys[1])
	case value != nil && keep:
		p.fail(events.CodeInvalidDeploymentFile, item.Line, "The parameter %q has both %s and %s. Keep one of them.", name.Text, keys[1], usePrevious)
	default:
		return template.Entry{Key: name.Text, Line: item.Line, Value: value}, true
	}
	return template.Entry{}, false
}
