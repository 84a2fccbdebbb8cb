package template

import (
	"context"
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// Load reduces a template. It returns all the errors that it can find at once, by file and line, or else the Template.
// No problem holds a secret.
func Load(ctx context.Context, in Input) (*Template, []events.Problem) {
	account, learned := newAccountCache(ctx, in.Account), hints{exporters: map[string]string{}, makers: map[lookup]string{}}
	l, root := loadOnce(in, account, learned)
	for passes := 1; l.learn(); passes++ {
		if passes == maxPasses {
			return nil, []events.Problem{events.Problemf(events.CodeLimitExceeded,
				"more than %d nested stacks in a row read each other's exports or SSM parameters without saying so; give each a DependsOn to the one that it reads", maxPasses)}
		}
		l, root = loadOnce(in, account, learned)
	}
	l.linkReferences(root)
	l.order()
	if l.errors.any() {
		return nil, l.errors.sorted()
	}
	l.result.Imports = slices.Clip(sortedKeys(l.imports))
	l.result.Warnings, l.result.Notes = l.warnings.sorted(), l.notes.sorted()
	return l.result, nil
}

func loadOnce(in Input, account *accountCache, learned hints) (*loader, *stack) {
	l := &loader{
		in:          in,
		account:     account,
		hints:       learned,
		result:      &Template{Parameters: value.Map{}},
		byAddress:   map[string]*declaration{},
		exports:     map[string]*export{},
		imports:     map[string]bool{},
		lateExports: map[string]string{},
		makers:      map[string]*declaration{},
		unanswered:  map[lookup]bool{},
	}
	root := l.newStack(in.Stack, in.StackID)
	for key, text := range in.Tags {
		root.tags[key] = text
	}
	given := make(map[string]any, len(in.Parameters))
	for name, text := range in.Parameters {
		given[name] = text
	}
	root.load(in.Document, given)
	return l, root
}

// loader is one pass of Load. A value that an error made impossible is Unknown from there on, so that one fault
// gives one error.
type loader struct {
	in      Input
	account *accountCache
	result  *Template
	// offline is set by Expand, which has no account.
	offline bool

	errors, warnings, notes problemList
	// stopped is set once a limit is passed.
	stopped                                           bool
	values, text, declared, chain, stacks, macroCalls int

	// live are the resources of all the stacks whose condition holds.
	live      []*declaration
	byAddress map[string]*declaration
	exports   map[string]*export
	imports   map[string]bool

	hints hints
	// lateExports has the nested stack that exports each name which had been imported by then.
	lateExports map[string]string
	// makers has the resource that makes each thing that can be looked up, and unanswered the lookups that found none.
	makers     map[string]*declaration
	unanswered map[lookup]bool
	hasCustom  bool
	walks      int
}

// stack is one template file: the root, or a nested stack.
type stack struct {
	*loader
	parent *stack
	// holder is the parent's resource for this stack.
	holder *declaration
	// address, url and file, which is the url as messages show it, are "" for the root.
	// number counts the stacks in the order that they are loaded.
	address, file, url string
	number             int
	name, id           string
	tags               map[string]any
	notifications      any

	// extended is set by the transform AWS::LanguageExtensions, and serverless by SAM's.
	extended, serverless bool
	// makers has, for each resource that SAM generated, the address of the SAM resource.
	makers map[string]string
	// untransformed is set once an include or a macro has failed.
	untransformed bool
	// broken is set if the stack could not be read far enough to know its outputs.
	broken bool

	parameters map[string]*parameter
	mappings   map[string]*mapping
	conditions map[string]*condition
	resources  map[string]*declaration
	// outputs holds every declared output, with noValue for one that is left out.
	outputs map[string]any
}

func (l *loader) newStack(name, id string) *stack {
	l.stacks++
	return &stack{
		loader: l, number: l.stacks, name: name, id: id, tags: map[string]any{}, notifications: []any{}, broken: true,
		parameters: map[string]*parameter{}, mappings: map[string]*mapping{}, conditions: map[string]*condition{},
		resources: map[string]*declaration{}, outputs: map[string]any{},
	}
}

// site is the place in a stack that is being reduced.
type site struct {
	*stack
	// logicalID is the address of the resource, and subject names any other place in messages.
	logicalID, subject string
	// early names the place if it may not refer to a resource: "a condition".
	early               string
	inRule, inCondition bool
	// needs gathers the resources that are referred to, even from a list item that Fn::Select drops.
	needs []string
}

func (s *stack) at(subject string) *site { return &site{stack: s, subject: subject} }

func (s *stack) addressOf(name string) string {
	if s.address == "" {
		return name
	}
	return s.address + "/" + name
}

// load reduces the stack's sections, each after those that it can read.
func (s *stack) load(document *Node, given map[string]any) {
	top := s.at("")
	if !top.isTemplate(document) || !top.readTransforms(document.Get("Transform")) {
		return
	}
	s.loadParameters(top.section(document, "Parameters"), given)
	if document = top.transform(document, given); document == nil {
		return
	}
	s.refuseUndeclared(given)
	if !top.refuseMacroResources(document.Get("Resources")) || !top.checkSections(document) {
		return
	}
	s.loadMappings(top.section(document, "Mappings"))
	s.loadConditions(top.expandSection(document, "Conditions"))
	s.checkRules(top.section(document, "Rules"))

	if s.serverless {
		if document = top.loadServerless(document); document == nil {
			return
		}
	}
	before := len(s.errors.files)
	resources := top.expandSection(document, "Resources")
	if len(s.errors.files) > before {
		return
	}
	if written := document.Get("Resources"); written == nil || len(written.Entries) == 0 {
		top.fail(events.CodeInvalidTemplate, within(document, "Resources").Line, "the template has no resources; define at least one under Resources")
		return
	}
	s.loadResources(resources)
	s.loadOutputs(top.expandSection(document, "Outputs"))
	s.broken = false
}

func (s *site) isTemplate(document *Node) bool {
	switch {
	case document == nil || document.Kind == NullNode:
		s.fail(events.CodeInvalidTemplate, 0, "the template is empty; it needs a Resources section with at least one resource")
	case document.Kind != MapNode:
		s.fail(events.CodeInvalidTemplate, document.Line, "a template is a JSON or YAML map with a Resources section, but this is %s", document.Kind)
	default:
		return true
	}
	return false
}

// checkSections reports whether the document can be read further.
func (s *site) checkSections(document *Node) bool {
	sections := []string{
		"AWSTemplateFormatVersion", "Description", "Metadata", "Parameters", "Rules", "Mappings", "Conditions",
		"Transform", "Resources", "Outputs", "Hooks",
	}
	if s.serverless {
		sections = append(sections, "Globals")
	}
	known := s.onlyKeys(document, "a section of a template", sections...)
	if version := document.Get("AWSTemplateFormatVersion"); version != nil && version.Text != "2010-09-09" {
		s.fail(events.CodeInvalidTemplate, version.Line, "AWSTemplateFormatVersion must be 2010-09-09, the only version there is")
	}
	if description := document.Get("Description"); description != nil && !description.IsScalar() {
		s.fail(events.CodeInvalidTemplate, description.Line, "Description must be a string, but is %s", description.Kind)
	}
	if hooks := document.Get("Hooks"); hooks != nil {
		s.fail(events.CodeUnsupportedMacro, hooks.Line, "Hooks run inside CloudFormation only; remove the section, and start the blue/green deployment from CodeDeploy")
	}
	return known || document.Get("Resources") != nil
}

// section returns the entries of a map that may be absent.
func (s *site) section(parent *Node, key string) []Entry {
	n := parent.Get(key)
	if n == nil || !s.isMap(n, key) {
		return nil
	}
	return n.Entries
}

func (s *site) isMap(n *Node, what string) bool {
	if n.Kind == NullNode {
		s.fail(events.CodeInvalidTemplate, n.Line, "%s is null (empty), which a template may not hold; fill it in or remove it", what)
	} else if n.Kind != MapNode {
		s.fail(events.CodeInvalidTemplate, n.Line, "%s must be a map, but is %s", what, n.Kind)
	}
	return n.Kind == MapNode
}

// onlyKeys refuses the other keys of a map, and reports whether there were none.
func (s *site) onlyKeys(n *Node, what string, keys ...string) bool {
	clean := true
	for _, entry := range n.Entries {
		if !slices.Contains(keys, entry.Key) && !s.stopped {
			clean = false
			s.fail(events.CodeInvalidTemplate, entry.Line, "the key %q is not %s%s; the valid keys are %s", entry.Key, what,
				didYouMean(entry.Key, keys), strings.Join(keys, ", "))
		}
	}
	return clean
}

func (s *site) checkName(entry Entry, what string) {
	if !isName(entry.Key, "") {
		s.fail(events.CodeInvalidTemplate, entry.Line, "the %s %q must be alphanumeric: 1 to %d letters and digits; rename it", what, entry.Key, maxNameLength)
	}
}

// spend counts what the template has grown to, and reports whether loading may go on.
func (s *site) spend(line, values, text int) bool {
	s.values += values
	s.text += text
	if s.values > maxValues || s.text > maxText {
		s.fail(events.CodeLimitExceeded, line, "with its loops, functions and nested stacks expanded, the template holds more than %d values or %d MB of text; split it into several stacks",
			maxValues, maxText>>20)
	}
	return !s.stopped
}

// counted counts a value that was computed or is being used once more, and returns it.
func (s *site) counted(line int, v any) any {
	if values, text := sizeOf(v); !s.spend(line, values, text) {
		return value.Unknown{}
	}
	return v
}

func sizeOf(v any) (values, text int) {
	switch v := v.(type) {
	case value.Secret:
		return sizeOf(v.Value)
	case []any:
		for _, item := range v {
			itemValues, itemText := sizeOf(item)
			values, text = values+itemValues, text+itemText
		}
	case map[string]any:
		for key, item := range v {
			itemValues, itemText := sizeOf(item)
			values, text = values+itemValues, text+itemText+len(key)
		}
	default:
		scalar, _ := scalarText(v)
		text = len(scalar)
	}
	return values + 1, text
}

// descend counts one more link in a chain of definitions, and reports whether loading may go on. The caller
// takes the link off s.chain again.
func (s *site) descend(line int) bool {
	if s.chain++; s.chain > maxChain {
		s.fail(events.CodeLimitExceeded, line, "more than %d conditions, mappings or nested stacks depend on each other in one chain; shorten it", maxChain)
	}
	return !s.stopped
}
