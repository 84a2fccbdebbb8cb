package template

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"updraft/engine/value"
	"updraft/events"
)

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && strings.Trim(text, "0123456789+-.eE") == ""
}

// checkBounds refuses a bound on a String or a Number that is meant for the other, and warns of one on any other type.
func (s *site) checkBounds(p *parameter) {
	idle, meant := []string{"MinValue", "MaxValue"}, "MinLength and MaxLength"
	if p.numeric() {
		idle, meant = []string{"MinLength", "MaxLength"}, "MinValue and MaxValue"
	}
	written := p.Value.Get("Type").Text
	for _, key := range idle {
		switch bound := p.Value.Get(key); {
		case bound == nil:
		case written == "String" || written == "Number":
			s.fail(events.CodeInvalidTemplate, bound.Line, "%s does not apply to the type %s, which takes %s; remove it, or change the type", key, written, meant)
		default:
			s.warn(events.CodeSettingIgnored, bound.Line, "%s does not apply to the type %s, which takes %s", key, written, meant)
		}
	}
}

func (p *parameter) numeric() bool { return p.item == "Number" && !p.fromSSM }

// meetsConstraints refuses a value that breaks one of the parameter's constraints.
func (s *site) meetsConstraints(p *parameter, text string, o *operands) bool {
	broken, checked := s.checkConstraints(p, text, o)
	if broken != "" {
		s.fail(events.CodeInvalidParameter, p.Line, "the value %s", broken)
	}
	return checked && broken == ""
}

// checkUnusedDefault warns of a Default that would be refused if it were used.
func (s *site) checkUnusedDefault(p *parameter, used any) {
	written := p.Value.Get("Default")
	text, _ := scalarText(written.Value())
	if written == nil || value.Reveal(used) == text {
		return
	}
	if broken, _ := s.checkConstraints(p, text, &operands{secret: p.noEcho}); broken != "" {
		s.warn(events.CodeInvalidParameter, written.Line, "its Default %s", broken)
	}
}

// checkConstraints says how a value, or the first of its items to fail, breaks a constraint. checked is false after
// an error.
func (s *site) checkConstraints(p *parameter, text string, o *operands) (broken string, checked bool) {
	if strings.Contains(text, referenceStart) {
		return "", true
	}
	items := p.items(text)
	if p.fromSSM {
		items = []string{text}
	}
	matches := func(string) (bool, error) { return true, nil }
	if pattern := p.Value.Get("AllowedPattern"); pattern != nil {
		switch compiled, err := compilePattern(pattern.Text); {
		case err == nil:
			matches = compiled
		case errors.As(err, new(unreadPatternError)):
			s.warn(events.CodeNotChecked, pattern.Line, "its AllowedPattern is not checked: it has %v, and may not be read here as Java reads it", err)
		default:
			s.fail(events.CodeInvalidTemplate, pattern.Line, "its AllowedPattern is not a valid regular expression: %v", err)
			return "", false
		}
	}
	for _, item := range items {
		broken = s.brokenConstraint(p, item)
		if broken == "" {
			matched, err := matches(item)
			if err != nil {
				s.fail(events.CodeLimitExceeded, p.Line, "%v", err)
				return "", false
			} else if matched {
				continue
			}
			broken = "must match the AllowedPattern " + p.Value.Get("AllowedPattern").Text
		}
		if description := p.Value.Get("ConstraintDescription"); description != nil {
			broken += ": " + strings.TrimSpace(description.Text)
		}
		return o.quote(item) + " " + broken, true
	}
	return "", true
}

// brokenConstraint says what an item fails to be, or returns "".
func (s *site) brokenConstraint(p *parameter, item string) string {
	measure, unit, low, high := float64(utf8.RuneCountInString(item)), " characters long", "MinLength", "MaxLength"
	if p.numeric() {
		var is bool
		if measure, is = parseNumber(item); !is {
			return "must be a number"
		}
		unit, low, high = "", "MinValue", "MaxValue"
	}
	if bound := p.Value.Get(low); bound != nil {
		if least, _ := parseNumber(bound.Text); measure < least {
			return fmt.Sprintf("must be at least %s%s (%s)", bound.Text, unit, low)
		}
	}
	if bound := p.Value.Get(high); bound != nil {
		if most, _ := parseNumber(bound.Text); measure > most {
			return fmt.Sprintf("must be at most %s%s (%s)", bound.Text, unit, high)
		}
	}
	list := p.Value.Get("AllowedValues")
	if list == nil || !s.spend(list.Line, len(list.Items), 0) {
		return ""
	}
	allowed := make([]string, len(list.Items))
	for i, n := range list.Items {
		allowed[i], _ = scalarText(s.scalar(n))
		if number, is := parseNumber(allowed[i]); allowed[i] == item || p.numeric() && is && number == measure {
			return ""
		}
	}
	// The values that a secret may have would give it away.
	if p.noEcho {
		return "must be one of the AllowedValues"
	}
	broken := "must be one of the AllowedValues " + strings.Join(allowed, ", ")
	if slices.ContainsFunc(list.Items, func(n *Node) bool { return n.Kind == BoolNode && n.Text == item }) {
		broken += " (YAML reads a bare yes, no, on, off, True or False as a boolean; quote it in the template)"
	} else if truth, is := yamlBool(item); is && slices.Contains(allowed, fmt.Sprint(truth)) {
		broken += fmt.Sprintf(" (a parameter's value is text, and is taken as it is spelled; write %t)", truth)
	}
	return broken
}
