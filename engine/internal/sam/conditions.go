package sam

import (
	"slices"
	"strconv"
)

// anyOf returns a condition that holds if one of these does, and declares it under this name if it takes a new one.
// "" stands for no condition, which always holds.
func (t *transform) anyOf(name string, conditions []string) string {
	conditions = slices.Compact(slices.Sorted(slices.Values(conditions)))
	switch {
	case len(conditions) == 0 || conditions[0] == "":
		return ""
	case len(conditions) == 1:
		return conditions[0]
	}
	// Fn::Or takes ten, so each full ten becomes one more condition, numbered down to the name itself.
	const most = 10
	for number := (len(conditions) - 2) / (most - 1); number >= 0; number-- {
		part, count := name, min(most, len(conditions))
		if number > 0 {
			part += strconv.Itoa(number)
		}
		var named []any
		for _, condition := range conditions[:count] {
			named = append(named, object{"Condition": condition})
		}
		t.conditions[part], conditions = object{"Fn::Or": named}, append(conditions[count:], part)
	}
	return name
}

// negate declares the opposite of a condition under a name, and returns that.
func (t *transform) negate(name, condition string) string {
	t.conditions[name] = object{"Fn::Not": []any{object{"Condition": condition}}}
	return name
}

// alsoIf returns a condition that holds if both this one and the resource's do.
func (r *resource) alsoIf(condition string) string {
	if r.condition() == "" {
		return condition
	}
	// SAM writes each name inside Condition twice over.
	twice := func(name string) any { return object{"Condition": object{"Condition": name}} }
	name := hashed(r.condition()+"AND"+condition, r.id)
	r.conditions[name] = object{"Fn::And": []any{twice(r.condition()), twice(condition)}}
	return name
}

func conditionsOf(resources []*resource) []string {
	conditions := make([]string, len(resources))
	for i, r := range resources {
		conditions[i] = r.condition()
	}
	return conditions
}

// setCondition puts a generated resource under a condition, if there is one.
func setCondition(made object, condition string) {
	if condition != "" {
		made["Condition"] = condition
	}
}
