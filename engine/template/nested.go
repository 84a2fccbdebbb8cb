package template

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"maps"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// StackIDOf returns the id of the nested stack at an address, which is the same at every deploy. As on
// CloudFormation, the name in it is the root's, the logical ids and a suffix. The address "" is the root.
func StackIDOf(rootStackID, address string) string {
	if address == "" {
		return rootStackID
	}
	prefix, _, _ := strings.Cut(rootStackID, "/")
	sum := sha256.Sum256([]byte(rootStackID + "\n" + address))
	suffix := "-" + base32.StdEncoding.EncodeToString(sum[16:])[:12]
	name := NameIn(rootStackID) + "-" + strings.ReplaceAll(address, "/", "-")
	const maxStackName = 128
	name = name[:min(len(name), maxStackName-len(suffix))] + suffix
	return fmt.Sprintf("%s/%s/%x-%x-%x-%x-%x", prefix, name, sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// NestedIDs holds, by address, the ids of nested stacks that are not the ones which StackIDOf derives.
type NestedIDs map[string]string

// Of returns the id of the stack at an address.
func (ids NestedIDs) Of(rootStackID, address string) string {
	if id, kept := ids[address]; kept {
		return id
	}
	return StackIDOf(rootStackID, address)
}

// NameIn returns the name in a stack's id.
func NameIn(stackID string) string {
	_, rest, _ := strings.Cut(stackID, "/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// loadNested puts the resources of a nested stack into the graph. properties is nil after an error.
func (s *site) loadNested(d *declaration, properties map[string]any, at *Node) {
	id := s.in.NestedIDs.Of(s.in.StackID, d.Address)
	child := s.newStack(NameIn(id), id)
	child.parent, child.holder, child.address, child.tags = s.stack, d, d.Address, maps.Clone(s.tags)
	child.notifications = s.notifications
	defer func() { d.child = child }()
	if properties == nil || !s.readStackSettings(child, properties, at) {
		return
	}
	given, ok := s.nestedParameters(d, properties["Parameters"], within(at, "Parameters"))
	document := s.nestedTemplate(child, properties["TemplateURL"], within(at, "TemplateURL").Line)
	if ok && document != nil {
		child.load(document, given)
	}
}

func (s *site) readStackSettings(child *stack, properties map[string]any, at *Node) bool {
	known := []string{"TemplateURL", "Parameters", "Tags", "NotificationARNs", "TimeoutInMinutes"}
	sound := true
	for key, v := range properties {
		switch line := within(at, key).Line; key {
		case "TemplateURL", "Parameters":
		case "Tags":
			s.readStackTags(child, v, line)
		case "NotificationARNs":
			child.notifications = v
			if topics, is := v.([]any); !is || len(topics) > 0 {
				s.warn(events.CodeSettingIgnored, line, "no stack events are sent to NotificationARNs; follow the run's events on EventBridge")
			}
		case "TimeoutInMinutes":
			s.warn(events.CodeSettingIgnored, line, "TimeoutInMinutes is not applied: the resources of a nested stack run as part of the parent")
		default:
			sound = false
			s.fail(events.CodeInvalidProperty, line, "%s is not a property of a nested stack%s; it takes %s", key, didYouMean(key, known), strings.Join(known, ", "))
		}
	}
	return sound
}

func (s *site) readStackTags(child *stack, tags any, line int) {
	for _, item := range asList(tags) {
		tag, _ := item.(map[string]any)
		if isUnknown(item) && s.errors.any() {
			continue
		}
		if tag["Key"] == nil || tag["Value"] == nil {
			s.fail(events.CodeInvalidProperty, line, "the Tags of a nested stack must be a list of maps, each with a Key and a Value")
			return
		}
		if key, is := scalarText(tag["Key"]); s.public(tag["Key"], line, "the key of a nested stack's tag") && is {
			child.tags[key] = s.asString(tag["Value"], line, "the value of a tag")
		}
	}
}

func (s *site) nestedParameters(holder *declaration, v any, at *Node) (map[string]any, bool) {
	written, is := v.(map[string]any)
	if v != nil && (!is || isCall(v)) {
		if !isUnknown(v) || !s.errors.any() {
			s.fail(events.CodeInvalidProperty, at.Line, "the Parameters of a nested stack must be a map of names to strings")
		}
		return nil, false
	}
	given := make(map[string]any, len(written))
	for _, name := range sortedKeys(written) {
		line := within(at, name).Line
		// CloudFormation resolves a reference before the nested stack sees it. One that cannot be read yet is passed on.
		given[name] = s.replaceReferences(s.asString(written[name], line, "the parameter "+name), line, func(name string) any {
			if read := s.readParameter(holder, name); read.found {
				return read.value
			}
			return nil
		})
	}
	return given, true
}

// nestedTemplate reads a nested stack's file, or returns nil after an error.
func (s *site) nestedTemplate(child *stack, url any, line int) *Node {
	if document := s.in.Nested[child.address]; document != nil {
		child.file = "the template of " + child.name
		return document
	}
	if url == nil {
		s.fail(events.CodeMissingProperty, line, "the required property TemplateURL is missing; add it")
		return nil
	}
	if _, late := partialValue(url); late {
		s.fail(events.CodeValueNotKnownYet, line, "a nested template is read before anything is deployed, so TemplateURL may not depend on a resource; give a fixed address")
		return nil
	}
	if !s.public(url, line, "TemplateURL") {
		return nil
	}
	address, _ := url.(string)
	child.file, child.url = fileName(address), address
	depth := 0
	for outer := s.stack; outer.parent != nil; outer = outer.parent {
		if depth++; outer.url == address {
			s.fail(events.CodeCircularDependency, line, "the nested template %s includes itself; remove this stack from it", child.file)
			return nil
		}
	}
	if depth >= maxStackDepth {
		s.fail(events.CodeLimitExceeded, line, "stacks are nested more than %d deep; flatten them", maxStackDepth)
	}
	return s.readFile(address, line)
}

// nestedOutput is Fn::GetAtt of a nested stack: the expression of one of its outputs.
func (s *site) nestedOutput(target *declaration, attribute string, line int) any {
	defer func() { s.chain-- }()
	if !s.descend(line) {
		return value.Unknown{}
	}
	// With no child yet, the stack is in a cycle of needs, which order refuses.
	if target.load(); target.child == nil || target.child.broken {
		return value.Unknown{}
	}
	name, prefixed := strings.CutPrefix(attribute, "Outputs.")
	switch v, has := target.child.outputs[name]; {
	case !prefixed || !has:
		names := sortedKeys(target.child.outputs)
		for i := range names {
			names[i] = "Outputs." + names[i]
		}
		return s.refuse(events.CodeUnknownAttribute, line, "the nested stack %s has no attribute %s%s; its attributes are the outputs of %s, as Outputs.Name",
			target.Address, attribute, didYouMean("Outputs."+name, names), target.child.file)
	case isNoValue(v):
		return s.refuse(events.CodeSkippedResource, line, "a condition leaves the output %s out of the nested stack %s; put the reference under the same condition", name, target.Address)
	default:
		return s.counted(line, v)
	}
}
