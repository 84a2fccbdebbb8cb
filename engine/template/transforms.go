package template

import (
	"slices"
	"strings"

	"updraft/engine/internal/sam"
	"updraft/events"
)

const (
	includeMacro = "AWS::Include"
	wayRound     = "deploy the processed template, which aws cloudformation get-template --template-stage Processed gives for a change set"
)

// readTransforms reads the Transform section, and reports whether all of it can be honoured.
func (s *site) readTransforms(n *Node) bool {
	supported := true
	for _, item := range itemsOf(n) {
		switch name := macroName(item); {
		case name == extensionsMacro:
			s.extended = true
		case name == sam.Name:
			s.serverless = true
		case name == includeMacro, s.isMacro(item):
		default:
			supported = false
			s.refuseMacro(item)
		}
	}
	return supported
}

// itemsOf returns the items of a list, or a node that stands for a list of one.
func itemsOf(n *Node) []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == ListNode:
		return n.Items
	}
	return []*Node{n}
}

func macroName(n *Node) string { return within(n, "Name").Text }

func (s *site) refuseMacro(n *Node) {
	name := macroName(n)
	if name == "" {
		s.fail(events.CodeInvalidTemplate, n.Line, "a transform is the name of a macro, or a map with its Name and Parameters")
		return
	}
	s.fail(events.CodeUnsupportedMacro, n.Line, "the transform %s is a macro that cannot be run here%s; write out what it makes, or %s", name,
		didYouMean(name, []string{extensionsMacro, includeMacro, sam.Name}), wayRound)
}

// refuseMacroResources reports whether there are no modules, and no SAM resources without their transform.
// What they would generate is
// unknown, so nothing else can be checked beside them.
func (s *site) refuseMacroResources(resources *Node) bool {
	if resources == nil {
		return true
	}
	none := true
	for _, entry := range resources.Entries {
		at := &site{stack: s.stack, logicalID: s.addressOf(entry.Key)}
		none = !at.refuseMacroResource(entry) && none
	}
	return none
}

func (s *site) refuseMacroResource(entry Entry) bool {
	switch resourceType := within(entry.Value, "Type").Text; {
	case strings.HasPrefix(resourceType, sam.TypePrefix) && !s.serverless:
		s.fail(events.CodeUnsupportedMacro, entry.Line, "%s is a SAM resource, but the template does not name SAM's transform; add the line Transform: %s", resourceType, sam.Name)
	case strings.HasSuffix(resourceType, "::MODULE"):
		s.fail(events.CodeUnsupportedMacro, entry.Line, "%s is a module, which only CloudFormation can expand; use a nested stack, or %s", resourceType, wayRound)
	default:
		return false
	}
	return true
}

// rewrite returns n with f applied to each item or value. It copies n only if one of them changes.
func rewrite(n *Node, f func(*Node) *Node) *Node {
	out := n
	own := func() {
		if out == n {
			out = &Node{Kind: n.Kind, Line: n.Line, Items: slices.Clone(n.Items), Entries: slices.Clone(n.Entries)}
		}
	}
	for i, item := range n.Items {
		if changed := f(item); changed != item {
			own()
			out.Items[i] = changed
		}
	}
	for i, entry := range n.Entries {
		if changed := f(entry.Value); changed != entry.Value {
			own()
			out.Entries[i].Value = changed
		}
	}
	return out
}

func (s *site) refuseRepeats(entries []Entry, maker string) {
	seen := make(map[string]bool, len(entries))
	for _, entry := range entries {
		if seen[entry.Key] {
			s.fail(events.CodeDuplicateKey, entry.Line, "duplicate key %q: it is there twice once %s is expanded; make the keys differ", entry.Key, maker)
		}
		seen[entry.Key] = true
	}
}

// readSnippet returns an included file, all on the line that includes it, or nil after an error.
func (s *site) readSnippet(macro *Node) *Node {
	if macroName(macro) != includeMacro {
		s.refuseMacro(macro)
		return nil
	}
	location := macro.Get("Parameters").Get("Location")
	if location == nil {
		s.fail(events.CodeInvalidTemplate, macro.Line, "AWS::Include needs Parameters with the Location of a file")
		return nil
	}
	address, ok := s.publicText(location, "the Location of AWS::Include")
	if !ok {
		return nil
	}
	snippet := s.readFile(address, macro.Line)
	if snippet == nil {
		return nil
	}
	return s.moved(snippet, macro.Line)
}

func (s *site) moved(n *Node, line int) *Node {
	if !s.spend(line, 1, len(n.Text)) {
		return n
	}
	out := *rewrite(n, func(inner *Node) *Node { return s.moved(inner, line) })
	out.Line = line
	for i := range out.Entries {
		out.Entries[i].Line = line
	}
	if n.Get("Fn::Transform") != nil {
		s.fail(events.CodeUnsupportedMacro, line, "an included file may not hold a Fn::Transform of its own; move that to the template")
	}
	return &out
}

// readFile fetches and parses a file that the template names, or returns nil after an error.
func (s *site) readFile(address string, line int) *Node {
	if s.stopped {
		return nil
	}
	name := fileName(address)
	if !s.offline && !strings.HasPrefix(address, "s3://") && !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		s.fail(events.CodeFileNotRead, line, "%q is not an s3:// or https:// address; deploy with the updraft command or run aws cloudformation package, which upload local files", name)
		return nil
	}
	file := s.account.file(address)
	if file.err != nil {
		s.fail(events.CodeFileNotRead, line, "read %s: %v", name, file.err)
		return nil
	}
	if !s.spend(line, 1, len(file.value)) {
		return nil
	}
	document, problems := Read(file.value)
	for _, problem := range problems {
		s.fail(problem.Code, line, "in %s, line %d: %s", name, problem.Line, problem.Message)
	}
	return document
}

// fileName drops the query from an address, since it can hold a signature.
func fileName(address string) string {
	name, _, _ := strings.Cut(address, "?")
	return name
}
