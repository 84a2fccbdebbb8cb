package security

import (
	"updraft/engine/value"
	"updraft/events"
)

// uses lists the roles that a resource acts with, and the security groups that it is in.
func uses(r Resource) []fact {
	var facts []fact
	add := func(kind events.SecurityKind, path string) {
		for _, v := range value.At(r.Properties, path) {
			for _, t := range termsOf(v) {
				facts = append(facts, simple(kind, grants, "uses "+path+t.key, "uses "+t.text+", in "+path))
			}
		}
	}
	for _, key := range sortedKeys(r.Properties) {
		switch {
		case roleProperty.MatchString(key), r.Type == instanceProfileType && key == "Roles":
			add(events.SecurityIAM, key)
		case groupsProperty.MatchString(key):
			add(events.SecurityNetwork, key)
		}
	}
	for _, path := range nestedGroups {
		add(events.SecurityNetwork, path)
	}
	return facts
}
