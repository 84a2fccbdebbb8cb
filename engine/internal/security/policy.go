package security

import (
	"encoding/json"
	"regexp"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// A policy is known by its shape, wherever it is in a resource, so a type that AWS adds is covered too.

// policyName matches the name of a property that holds a policy, if it holds a document at all.
var policyName = regexp.MustCompile(`Polic(y|ies|yDocument|yText|yTemplate)$`)

// longestTargets is how much text of what a policy is attached to is repeated for each of its statements.
const longestTargets = 2048

// policyReader collects the statements of one resource.
type policyReader struct {
	Resource
	// property is the key of Properties that is being read.
	property string
	targets  []term
	facts    []fact
}

func policies(r Resource) []fact {
	p := policyReader{Resource: r, targets: targetsOf(r)}
	var attachments []fact
	if len(listed(p.targets)) > longestTargets {
		f := fact{kind: events.SecurityIAM, effect: either, key: "attached", terms: axes{p.targets}}
		f.describe = func(terms axes) string { return "the policy is attached to " + listed(terms[0]) }
		attachments, p.targets = []fact{f}, nil
	}
	for _, p.property = range sortedKeys(r.Properties) {
		p.search(map[string]any{p.property: r.Properties[p.property]}, false, false)
	}
	if len(p.facts) == 0 {
		return nil
	}
	return append(p.facts, attachments...)
}

// standsAlone reports whether a type is a policy for other resources.
func standsAlone(typeName string) bool { return strings.HasSuffix(typeName, "Policy") }

// targetsOf gives what a policy that stands alone is attached to: whatever else it says.
func targetsOf(r Resource) []term {
	if !standsAlone(r.Type) {
		return nil
	}
	var targets []term
	if r.Type == managedPolicyType {
		targets = []term{{}} // whoever names its ARN
	}
	for _, key := range sortedKeys(r.Properties) {
		if policyName.MatchString(key) || descriptive[key] {
			continue
		}
		for _, item := range itemsOf(r.Properties[key]) {
			if text, scalar := value.Text(value.Reveal(item)); scalar && !strings.Contains(text, `"Statement"`) {
				targets = append(targets, term{key + canonical(item), identityWords[key] + display(item)})
			}
		}
	}
	return targets
}

// search looks for documents in v. named says that it is in a property named like a policy, and hidden that it is
// in a secret.
func (p *policyReader) search(v any, named, hidden bool) {
	switch v := v.(type) {
	case value.Secret:
		p.search(v.Value, named, true)
	case []any:
		for _, item := range v {
			p.search(item, named, hidden)
		}
	case map[string]any:
		for _, key := range sortedKeys(v) {
			if key != "Statement" {
				p.search(v[key], policyName.MatchString(key) && !strings.HasPrefix(key, "Managed"), hidden)
				continue
			}
			for _, item := range itemsOf(v[key]) {
				p.statement(item, named, hidden)
			}
		}
	case string:
		var document value.Map
		mentions := strings.Contains(v, "Statement")
		if mentions && json.Unmarshal([]byte(v), &document) == nil {
			p.search(map[string]any(document), named, hidden)
		} else if named && (mentions || deferred(v)) {
			p.opaque(v, hidden)
		}
	}
}

func (p *policyReader) statement(v any, named, hidden bool) {
	if secret, is := v.(value.Secret); is {
		v, hidden = secret.Value, true
	}
	fields, _ := v.(map[string]any)
	switch {
	case fields["Effect"] != nil:
		p.add(statementFact(fields, p.Type != endpointType), hidden)
	case named:
		p.opaque(v, hidden)
	default:
		p.search(v, false, hidden) // another use of the word, as in a firewall's rule
	}
}

// opaque notes a policy, or a part of one, whose meaning cannot be read.
func (p *policyReader) opaque(v any, hidden bool) {
	p.add(simple(events.SecurityIAM, either, canonical(v), p.property+" has "+display(v)), hidden)
}

func (p *policyReader) add(f fact, hidden bool) {
	f.key, f.terms[3] = p.property+" "+f.key, p.targets
	describe := f.describe
	if property := p.property; hidden {
		f.kind, f.effect = events.SecurityIAM, either
		describe = func(axes) string { return property + " has " + events.SecretText }
	}
	f.describe = func(terms axes) string { return describe(terms) + clause(", for ", listed(terms[3])) }
	p.facts = append(p.facts, f)
}

func clause(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}
