// Package stackpolicy reads CloudFormation's stack policies, and says which updates they allow. The format and its
// meaning are those of "Prevent updates to stack resources" in CloudFormation's user guide.
package stackpolicy

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"updraft/events"
)

// MaxLength is CloudFormation's limit on a policy. Spaces do not count here.
const MaxLength = 16_384

// None is the document that takes a stack's policies away.
const None = "{}"

// Update is what a deploy does to a resource, as a policy names it.
type Update string

// The updates. Delete is removal from the template, whatever the DeletionPolicy.
const (
	Modify  Update = "Update:Modify"
	Replace Update = "Update:Replace"
	Delete  Update = "Update:Delete"
)

const idPrefix = "LogicalResourceId/"

var (
	actionForm   = regexp.MustCompile(`^(\*|Update:(\*|Modify|Replace|Delete))$`)
	resourceForm = regexp.MustCompile(`^(\*|` + idPrefix + `[A-Za-z0-9*?]+)$`)
	typeForm     = regexp.MustCompile(`^[\w:@*?-]+$`)
)

// Policy is a list of statements. A nil Policy allows everything.
type Policy []statement

type statement struct {
	allow            bool
	action, resource matcher
	types            []matcher
}

// matcher is a list of patterns, none of which has a slash or a bracket.
type matcher struct {
	patterns     []string
	exact, other bool
}

func (m matcher) matches(text string) bool {
	return m.other != slices.ContainsFunc(m.patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, text) // the forms let no malformed pattern in
		return pattern == text || matched && !m.exact
	})
}

// Allows reports whether some statement allows an update, and none denies it.
func (p Policy) Allows(update Update, logicalID, typeName string) bool {
	allowed := p == nil
	for _, s := range p {
		if s.action.matches(string(update)) && s.resource.matches(logicalID) && !slices.ContainsFunc(s.types, func(m matcher) bool { return !m.matches(typeName) }) {
			if allowed = s.allow; !allowed {
				break
			}
		}
	}
	return allowed
}

// LogicalIDs lists those that the policy names in full.
func (p Policy) LogicalIDs() []string {
	var ids []string
	for _, s := range p {
		ids = append(ids, s.resource.patterns...)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return strings.ContainsAny(id, "*?") })
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// Check returns a sound document in the one spelling in which it is stored.
func Check(document []byte) (string, error) {
	var decoded any
	if err := json.Unmarshal(document, &decoded); err != nil {
		return "", errors.New("it is not JSON")
	}
	compact, _ := json.Marshal(decoded) // it came from JSON
	if len(compact) > MaxLength {
		return "", fmt.Errorf("it has %d characters, and the limit is %d", len(compact), MaxLength)
	}
	_, err := Parse(string(compact))
	return string(compact), err
}

// Parse reads a document. It returns nil for "" and for None.
func Parse(document string) (Policy, error) {
	if document == "" || document == None {
		return nil, nil
	}
	top, err := object(json.RawMessage(document), "Statement", "Version", "Id")
	if err != nil {
		return nil, err
	}
	var items []json.RawMessage
	if json.Unmarshal(top["Statement"], &items) != nil && top["Statement"] != nil {
		items = []json.RawMessage{top["Statement"]}
	}
	if len(items) == 0 {
		return nil, errors.New("it has no Statement. To have no policy, give " + None)
	}
	policy := make(Policy, len(items))
	for i, item := range items {
		if policy[i], err = parseStatement(item); err != nil {
			return nil, fmt.Errorf("in statement %d, %w", i+1, err)
		}
	}
	return policy, nil
}

func parseStatement(raw json.RawMessage) (s statement, err error) {
	fields, err := object(raw, "Sid", "Effect", "Principal", "Action", "NotAction", "Resource", "NotResource", "Condition")
	if err != nil {
		return s, err
	}
	if s.allow = string(fields["Effect"]) == `"Allow"`; !s.allow && string(fields["Effect"]) != `"Deny"` {
		return s, errors.New("Effect must be Allow or Deny")
	}
	if !slices.Contains([]string{`"*"`, `["*"]`, `{"AWS":"*"}`}, string(fields["Principal"])) {
		return s, errors.New(`Principal must be "*": a stack policy holds for everyone`)
	}
	if s.action, err = either(fields, "Action", actionForm, "Update:Modify, Update:Replace, Update:Delete or Update:*"); err != nil {
		return s, err
	}
	if fields["Condition"] != nil {
		if s.types, err = parseCondition(fields["Condition"]); err != nil || fields["Resource"] == nil && fields["NotResource"] == nil {
			s.resource.other = true
			return s, err
		}
	}
	s.resource, err = either(fields, "Resource", resourceForm, `"*" or `+idPrefix+"Orders")
	for i, pattern := range s.resource.patterns {
		s.resource.patterns[i] = strings.TrimPrefix(pattern, idPrefix)
	}
	return s, err
}

func parseCondition(raw json.RawMessage) ([]matcher, error) {
	operators, err := object(raw, "StringEquals", "StringLike", "StringNotEquals", "StringNotLike")
	if err != nil {
		return nil, fmt.Errorf("under Condition, %w", err)
	}
	var matchers []matcher
	for _, operator := range slices.Sorted(maps.Keys(operators)) {
		m := matcher{exact: strings.HasSuffix(operator, "Equals"), other: strings.Contains(operator, "Not")}
		keys, err := object(operators[operator], "ResourceType")
		if err == nil {
			m.patterns, err = texts("ResourceType", keys["ResourceType"], typeForm, "a resource type")
		}
		if err != nil {
			return nil, fmt.Errorf("under %s, %w", operator, err)
		}
		matchers = append(matchers, m)
	}
	return matchers, nil
}

// either reads the field name or the field Not<name>.
func either(fields map[string]json.RawMessage, name string, form *regexp.Regexp, want string) (m matcher, err error) {
	if m.other = fields[name] == nil; m.other == (fields["Not"+name] == nil) {
		return m, fmt.Errorf("give one of %s and Not%[1]s", name)
	}
	if m.other {
		name = "Not" + name
	}
	m.patterns, err = texts(name, fields[name], form, want)
	return m, err
}

func texts(name string, raw json.RawMessage, form *regexp.Regexp, want string) ([]string, error) {
	list := []string{""}
	if json.Unmarshal(raw, &list[0]) != nil && json.Unmarshal(raw, &list) != nil || len(list) == 0 {
		return nil, fmt.Errorf("%s must be text or a list of texts, such as %s", name, want)
	}
	for _, text := range list {
		if !form.MatchString(text) {
			return nil, fmt.Errorf("%s has %q. Give %s", name, text, want)
		}
	}
	return list, nil
}

func object(raw json.RawMessage, keys ...string) (map[string]json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil || fields == nil {
		return nil, fmt.Errorf("a map is needed, with keys from %s", strings.Join(keys, ", "))
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(keys, key) {
			return nil, fmt.Errorf("there is no key %q.%s The keys are %s", key, events.Suggest(key, keys), strings.Join(keys, ", "))
		}
	}
	return fields, nil
}
