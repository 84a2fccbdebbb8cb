// Package security finds the grants and openings that a change to a resource adds or removes. It compares by
// meaning: order, spelling, and how a policy is divided into statements make no difference.
package security

import (
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// Resource is one side of a change. The zero value is a resource that does not exist. A value that is not known yet
// is a text with ${…} in it, as template.Sketch gives.
type Resource struct {
	Type       string
	Properties map[string]any
}

// Compare returns what after has lost of before's grants and openings, and then what it has gained. Secrets are
// compared by what they hold, and shown masked. The changes have no LogicalID.
func Compare(before, after Resource) []events.SecurityChange {
	old, next := read(before), read(after)
	if before.Type != "" && after.Type != "" {
		// Nearly every new resource takes a role or a group, so only a switch is news.
		old, next = append(old, uses(before)...), append(next, uses(after)...)
	}
	if len(old)+len(next) == 0 {
		return nil
	}
	ids := symbols{}
	had, has := ids.atomsOf(old), ids.atomsOf(next)
	var changes []events.SecurityChange
	said := map[events.SecurityChange]bool{}
	report := func(f fact, direction events.Direction, others map[atom]bool, widens bool) {
		if terms, found := ids.missing(f, others); found {
			change := events.SecurityChange{Kind: f.kind, Change: direction, Summary: f.describe(terms), Widens: widens}
			if !said[change] {
				said[change], changes = true, append(changes, change)
			}
		}
	}
	// A restriction that goes with the very thing that it restricts opens nothing.
	matters := after.Type != "" || standsAlone(before.Type)
	for _, f := range old {
		if !f.expected || after.Type != "" {
			report(f, events.Removed, has, f.effect != grants && (matters || f.external))
		}
	}
	for _, f := range next {
		if !f.expected {
			report(f, events.Added, had, f.effect != restricts)
		}
	}
	return changes
}

func read(r Resource) []fact {
	if r.Type == "" {
		return nil
	}
	return slices.Concat(policies(r), permission(r), rules(r), settingsOf(r), openOperations(r))
}

// effect is what a fact does to access.
type effect int

const (
	grants effect = iota
	restricts
	// either is for a fact whose meaning the template does not give.
	either
)

// term is a value as it is compared, and as it is shown.
type term struct{ key, text string }

// axes are the lists of a fact. For a statement they are its actions, resources and principals, and what its policy
// is attached to.
type axes [4][]term

// fact is a grant, an opening or a restriction. It stands for an atom for each combination of its terms.
type fact struct {
	kind   events.SecurityKind
	effect effect
	// key is what all its atoms share.
	key   string
	terms axes
	// describe sums up the fact, as far as it concerns some of its terms.
	describe func(axes) string
	// expected is set for a safeguard that is only news when a resource that stays loses it.
	expected bool
	// external is set if it acts on another resource than the one that declares it.
	external bool
}

func simple(kind events.SecurityKind, e effect, key, summary string) fact {
	return fact{kind: kind, effect: e, key: key, describe: func(axes) string { return summary }}
}

// mostAtoms bounds the work for one fact. One with more combinations is compared as a whole.
const mostAtoms = 4096

// atom holds the symbols of a fact's key and of one term from each axis.
type atom [1 + len(axes{})]int

// symbols numbers keys, so that an atom is small however long they are.
type symbols map[string]int

func (s symbols) of(key string) int {
	if s[key] == 0 {
		s[key] = len(s) + 1
	}
	return s[key]
}

// each visits a fact's atoms, with the index of each one's terms. They are nil if the fact is taken as a whole.
func (s symbols) each(f fact, visit func(a atom, indexes []int)) {
	count, whole := 1, atom{s.of(f.key)}
	var ids [len(axes{})][]int
	for axis, terms := range f.terms {
		count = min(count*max(len(terms), 1), mostAtoms+1)
		for _, t := range terms {
			ids[axis] = append(ids[axis], s.of(t.key))
		}
	}
	if count > mostAtoms {
		for axis, terms := range f.terms {
			whole[axis+1] = s.of(merged(terms).key)
		}
		visit(whole, nil)
		return
	}
	indexes := make([]int, len(ids))
	for n := range count {
		a := whole
		for axis, list := range ids {
			if len(list) > 0 {
				indexes[axis], n = n%len(list), n/len(list)
				a[axis+1] = list[indexes[axis]]
			}
		}
		visit(a, indexes)
	}
}

func (s symbols) atomsOf(facts []fact) map[atom]bool {
	atoms := map[atom]bool{}
	for _, f := range facts {
		s.each(f, func(a atom, _ []int) { atoms[a] = true })
	}
	return atoms
}

// missing returns the terms of those of a fact's atoms that others lacks.
func (s symbols) missing(f fact, others map[atom]bool) (terms axes, found bool) {
	involved := map[[2]int]bool{}
	s.each(f, func(a atom, indexes []int) {
		if found = found || !others[a]; others[a] {
			return
		}
		for axis, index := range indexes {
			involved[[2]int{axis, index}] = true
		}
	})
	for axis, all := range f.terms {
		for index, t := range all {
			if len(involved) == 0 || involved[[2]int{axis, index}] {
				terms[axis] = append(terms[axis], t)
			}
		}
	}
	return terms, found
}

// merged makes one term of a set.
func merged(terms []term) term {
	keys := make([]any, len(terms))
	for i, t := range terms {
		keys[i] = t.key
	}
	return term{canonical(keys), listed(terms)}
}

func listed(terms []term) string {
	var texts []string
	for _, t := range terms {
		if t.text != "" {
			texts = append(texts, t.text)
		}
	}
	return strings.Join(texts, ", ")
}

// plain returns a scalar that is neither secret nor unknown.
func plain(v any) (string, bool) {
	text, is := value.Text(v)
	return text, is && !deferred(text)
}

// deferred reports whether a text starts with something that only the deploy resolves.
func deferred(text string) bool {
	return strings.HasPrefix(text, "${") || strings.HasPrefix(text, "{{resolve:")
}
