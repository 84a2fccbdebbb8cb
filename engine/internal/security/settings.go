package security

import (
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// setting is a property that grants, opens or restricts.
type setting struct {
	// path skips list indexes. "" stands for the resource as a whole.
	path   string
	kind   events.SecurityKind
	effect effect
	// says leads the summary.
	says string
	// open lists the values that count. Without it each value does, and is shown.
	open []string
	// absent is what AWS takes if the property is left out, provided that what would hold it is there.
	absent string
	// about names the properties that say what is opened.
	about []string
	// mute keeps the value out of it: only that there is one counts.
	mute, expected bool
}

func settingsOf(r Resource) []fact {
	var facts []fact
	for _, s := range slices.Concat(settings[r.Type], settings[anyType]) {
		for _, v := range s.values(r) {
			if f, counts := s.fact(r, v); counts {
				facts = append(facts, f)
			}
		}
	}
	return facts
}

func (s setting) values(r Resource) []any {
	if s.path == "" {
		whole := map[string]any{}
		for key, v := range r.Properties {
			if !descriptive[key] {
				whole[key] = v
			}
		}
		return []any{whole}
	}
	var found []any
	for _, v := range value.At(r.Properties, s.path) {
		found = append(found, itemsOf(v)...)
	}
	if parent := s.path[:max(strings.LastIndexByte(s.path, '.'), 0)]; len(found) == 0 && s.absent != "" && len(value.At(r.Properties, parent)) > 0 {
		return []any{s.absent}
	}
	return found
}

func (s setting) fact(r Resource, v any) (f fact, counts bool) {
	t := termOf(v)
	switch text, known := plain(v); {
	case s.mute:
		t = term{}
	case s.open == nil:
		t.text = " " + t.text
	case !known:
		t.text = ", depending on " + t.text
	case slices.ContainsFunc(s.open, func(open string) bool { return strings.EqualFold(open, text) }):
		t = term{key: strings.ToLower(t.key)}
		if len(s.open) > 1 {
			t.text = " " + text
		}
	default:
		return fact{}, false
	}
	var subjects []string
	for _, key := range s.about {
		if subject := r.Properties[key]; subject != nil {
			t.key, subjects = t.key+key+canonical(subject), append(subjects, key+" "+display(subject))
		}
	}
	f = simple(s.kind, s.effect, s.path+s.says+t.key, s.says+t.text+clause(", for ", strings.Join(subjects, ", ")))
	if f.expected, f.external = s.expected, s.path == ""; s.effect == either && awsManaged.MatchString(t.text) && !awsRestricting.MatchString(t.text) {
		f.effect = grants
	}
	return f, true
}
