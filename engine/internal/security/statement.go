package security

import (
	"regexp"
	"slices"
	"strings"

	"updraft/events"
)

// accountRoot is the long way to name an account as a principal.
var accountRoot = regexp.MustCompile(`^"arn:[a-z-]+:iam::(\d{12}):root"$`)

var anyone = term{`AWS"*"`, "anyone"}

// statementFact reads a statement. reachable is false where "anyone" is only those who can already reach the resource.
func statementFact(fields map[string]any, reachable bool) fact {
	verb := strings.ToLower(display(fields["Effect"]))
	condition, limited := conditionOf(fields["Condition"])
	f := fact{kind: events.SecurityIAM, effect: either, key: canonical(fields["Effect"]) + condition.key, terms: axes{
		element(fields, "Action", actionsOf), element(fields, "Resource", termsOf), element(fields, "Principal", principalsOf),
	}}
	switch verb {
	case "allow":
		f.effect = grants
		everyone := slices.Contains(f.terms[2], anyone) || fields["NotPrincipal"] != nil
		if everyone && reachable && !limited {
			f.kind = events.SecurityPublic
		}
	case "deny":
		f.effect = restricts
	}
	f.describe = func(terms axes) string {
		return verb + clause(" ", listed(terms[0])) + clause(" on ", listed(terms[1])) + clause(" by ", listed(terms[2])) + clause(" if ", condition.text)
	}
	return f
}

// element reads an element or its Not form, which has a meaning only as a whole.
func element(fields map[string]any, name string, read func(any) []term) []term {
	terms := read(fields[name])
	if except := fields["Not"+name]; except != nil {
		all := merged(read(except))
		terms = append(terms, term{"not" + all.key, "all but (" + all.text + ")"})
	}
	return terms
}

// actionsOf knows that IAM ignores the case of an action.
func actionsOf(v any) []term {
	terms := termsOf(v)
	for i := range terms {
		terms[i].key = strings.ToLower(terms[i].key)
	}
	return terms
}

func principalsOf(v any) []term {
	kinds, isMap := v.(map[string]any)
	if !isMap {
		kinds = map[string]any{"AWS": v}
	}
	var terms []term
	for _, kind := range sortedKeys(kinds) {
		for _, t := range termsOf(kinds[kind]) {
			if t.key = kind + accountRoot.ReplaceAllString(t.key, `"$1"`); t.text == "*" && kind == "AWS" {
				t = anyone
			} else if kind != "AWS" && kind != "Service" || t.text == "*" {
				t.text = kind + " " + t.text
			}
			terms = append(terms, t)
		}
	}
	return terms
}

// conditionOf reads a Condition, and reports whether it limits who the caller can be.
func conditionOf(v any) (condition term, limited bool) {
	operators, isMap := v.(map[string]any)
	if !isMap && v != nil {
		return termOf(v), false
	}
	var keys []any
	var texts []string
	for _, operator := range sortedKeys(operators) {
		tests, isMap := operators[operator].(map[string]any)
		if !isMap {
			tests = map[string]any{"": operators[operator]}
		}
		for _, name := range sortedKeys(tests) {
			values := termsOf(tests[name])
			all := merged(values)
			keys, texts = append(keys, operator+" "+strings.ToLower(name)+all.key), append(texts, name+" "+operator+" "+all.text)
			limited = limited || limitsCaller(operator, name, values)
		}
	}
	return term{canonical(keys), strings.Join(texts, " and ")}, limited
}

// limitsCaller reports whether a test holds only for certain callers. One that is negated, or that also holds when
// the key is absent, does not.
func limitsCaller(operator, name string, values []term) bool {
	for _, loose := range []string{"Not", "IfExists", "ForAllValues", "Null"} {
		if strings.Contains(operator, loose) {
			return false
		}
	}
	return callerKey.MatchString(name) && !slices.ContainsFunc(values, func(t term) bool { return t.text == "*" || everywhere(t.text) })
}

// permission reads a function's permission as the statement that Lambda makes of it.
func permission(r Resource) []fact {
	if r.Type != permissionType {
		return nil
	}
	conditions := map[string]any{}
	for _, c := range permissionConditions {
		if v := r.Properties[c.property]; v != nil {
			if conditions[c.operator] == nil {
				conditions[c.operator] = map[string]any{}
			}
			asMap(conditions[c.operator])[c.key] = v
		}
	}
	return []fact{statementFact(map[string]any{
		"Effect": "Allow", "Action": r.Properties["Action"], "Resource": r.Properties["FunctionName"], "Principal": r.Properties["Principal"], "Condition": conditions,
	}, true)}
}

func asMap(v any) map[string]any {
	m, _ := v.(map[string]any)
	return m
}
