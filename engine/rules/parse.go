package rules

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"updraft/engine/plan"
	"updraft/engine/template"
	"updraft/events"
)

// Every step is given the rules, so they are kept small.
const (
	maxRules     = 200
	maxRuleBytes = 4000
)

// bareNot matches a condition that starts with ! and a space. YAML drops that as a tag, which turns the rule round.
var bareNot = regexp.MustCompile(`(?m)^[^#\n]*\bwhen["']?[ \t]*:\s+!\s`)

// Parse implements plan.RuleEngine.
func (e *Engine) Parse(files map[string][]byte) ([]plan.Rule, []events.Problem) {
	var all []plan.Rule
	var problems []events.Problem
	homes, count := map[string]string{}, 0
	for _, file := range slices.Sorted(maps.Keys(files)) {
		fail := func(line int, format string, args ...any) {
			// The line is in the text, since a problem's own is that of the template.
			problems = append(problems, events.Problemf(events.CodePolicyBroken, "%s, line %d: %s", file, max(line, 1), fmt.Sprintf(format, args...)))
		}
		root, unreadable := template.Read(files[file])
		for _, problem := range unreadable {
			fail(problem.Line, "%s", problem.Message)
		}
		if len(unreadable) > 0 {
			continue
		}
		// Without its zero bytes, ASCII is the same in every encoding that Read takes.
		source := bytes.ReplaceAll(files[file], []byte{0}, nil)
		if at := bareNot.FindIndex(source); at != nil {
			fail(bytes.Count(source[:at[1]-1], []byte("\n"))+1, "YAML would drop the ! that starts this condition. Put the condition in quotes")
		}
		if root.Kind == template.NullNode {
			if !bytes.Contains(source, []byte("#")) {
				fail(1, "the file is empty. Save it again with its rules, or write [] for none")
			}
			continue
		}
		if root.Kind != template.ListNode {
			fail(root.Line, "the file holds %s. It must be a list of rules, each beginning with - name:", root.Kind)
		}
		for _, item := range root.Items {
			if count++; count > maxRules {
				fail(item.Line, "there are more than %d rules in all. Remove or join some", maxRules)
				return nil, problems
			}
			switch rule, err := e.rule(item); {
			case err != nil:
				fail(item.Line, "%v", err)
			case homes[rule.Name] != "":
				fail(item.Line, "%s has a rule named %s already. Give each its own name", homes[rule.Name], rule.Name)
			default:
				all, homes[rule.Name] = append(all, rule), file
			}
		}
	}
	return all, problems
}

func (e *Engine) rule(item *template.Node) (rule plan.Rule, err error) {
	fields := map[string]*string{"name": &rule.Name, "when": &rule.When, "effect": (*string)(&rule.Effect), "message": &rule.Message}
	for _, entry := range item.Entries {
		switch field := fields[entry.Key]; {
		case field == nil:
			return rule, fmt.Errorf("a rule has no key %q. Its keys are name, when, effect and message", entry.Key)
		case !entry.Value.IsScalar():
			return rule, fmt.Errorf("%s holds %s, and must be text. Put it in quotes if it begins with ! or a bracket, or has a colon", entry.Key, entry.Value.Kind)
		default:
			*field = strings.TrimSpace(entry.Value.Text)
		}
	}
	switch {
	case rule.Name == "" || rule.When == "":
		return rule, fmt.Errorf("a rule needs a name, a when and an effect")
	case len(rule.Name)+len(rule.When)+len(rule.Message) > maxRuleBytes:
		return rule, fmt.Errorf("the rule has more than %d bytes. Split it", maxRuleBytes)
	case !slices.Contains([]plan.Effect{plan.Deny, plan.AskApproval, plan.Warn}, rule.Effect):
		return rule, fmt.Errorf("the effect of %s is %q, and must be deny, approve or warn", rule.Name, rule.Effect)
	}
	if _, err := e.program(rule.When); err != nil {
		return rule, fmt.Errorf("the when of %s is not a condition in CEL: %w", rule.Name, err)
	}
	return rule, nil
}
