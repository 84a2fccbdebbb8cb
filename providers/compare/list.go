package compare

import (
	"slices"
	"strconv"
	"strings"

	"updraft/providers"
	"updraft/schema"
)

// ordered reports whether a list's order has a meaning. A schema's silence does not say so: order is the default
// there, and many lists that AWS returns shuffled are left at it.
func ordered(p place) bool {
	if list := p.shape.As(schema.List); list != nil && list.Unordered {
		return false
	}
	switch p.name() {
	case "Args", "Arguments", "CacheBehaviors", "Catch", "Choices", "Columns", "Command", "EntryPoint", "Functions",
		"Layers", "PartitionKeys", "PlacementStrategies", "Retry", "Stages", "Steps":
		return true
	}
	return false
}

func (p place) item(i int) place {
	item := place{path: schema.JoinPath(p.path, strconv.Itoa(i)), property: p.property}
	if list := p.shape.As(schema.List); list != nil {
		item.shape = list.Items
	}
	return item
}

// lists reports a changed field of an item under the declared item's index, and any other change as the whole list.
func (c comparer) lists(p place, declared, actual []any) []providers.Difference {
	declared, _ = c.withoutSystemTags(p, declared).([]any)
	actual = c.withoutUndeclared(p, declared, actual)
	if ordered(p) {
		if len(declared) != len(actual) {
			return p.differs(declared, actual)
		}
		var found []providers.Difference
		for i := range declared {
			found = append(found, c.values(p.item(i), declared[i], actual[i])...)
		}
		return found
	}
	m := newMatcher(len(actual), func(i, j int) bool { return len(c.values(p.item(i), declared[i], actual[j])) == 0 })
	var unmatched []int
	for i := range declared {
		// AWS keeps one of two equal items.
		if !m.assign(i, make([]bool, len(actual))) && !m.fitsAny(i) {
			unmatched = append(unmatched, i)
		}
	}
	var spare []any
	for j, owner := range m.owner {
		if owner < 0 {
			spare = append(spare, actual[j])
		}
	}
	if len(unmatched) != len(spare) || slices.ContainsFunc(spare, schema.IsScalar) {
		return p.differs(declared, actual)
	}
	var found []providers.Difference
	for _, i := range unmatched {
		best, least := 0, c.values(p.item(i), declared[i], spare[0])
		for j := 1; j < len(spare); j++ {
			if differences := c.values(p.item(i), declared[i], spare[j]); len(differences) < len(least) {
				best, least = j, differences
			}
		}
		found, spare = append(found, least...), slices.Delete(spare, best, best+1)
	}
	return found
}

// keyOf returns the key of an item of a list that stands for a map.
func keyOf(item any) (string, bool) {
	fields, _ := item.(map[string]any)
	for _, field := range []string{"Key", "TagKey", "Name", "OptionName", "ParameterName"} {
		if schema.IsScalar(fields[field]) && fields[field] != nil {
			return text(fields[field]), true
		}
	}
	return "", false
}

// withoutUndeclared drops the entries that are no difference when only actual has them. AWS fills lists of settings
// with every default, and a user pool's Schema with the standard attributes.
func (c comparer) withoutUndeclared(p place, declared, actual []any) []any {
	name := p.name()
	filled := name == "Schema" || strings.HasSuffix(name, "Attributes") || strings.HasSuffix(name, "Settings") ||
		strings.HasSuffix(p.property, "Processors.Parameters")
	if !filled && (c.full || !c.isTags(p)) {
		return actual
	}
	keys := map[string]bool{}
	for _, item := range declared {
		key, _ := keyOf(item)
		keys[key] = true
	}
	return slices.DeleteFunc(slices.Clone(actual), func(item any) bool {
		key, keyed := keyOf(item)
		return keyed && !keys[key] && !keys[strings.TrimPrefix(key, "custom:")]
	})
}

// matcher pairs declared items with actual ones. One that declares little fits several, so a first fit may have to
// give way: this is bipartite matching by augmenting paths.
type matcher struct {
	owner []int
	fits  func(declared, actual int) bool
}

func newMatcher(actual int, fits func(declared, actual int) bool) matcher {
	known := map[[2]int]bool{}
	return matcher{slices.Repeat([]int{-1}, actual), func(i, j int) bool {
		fit, ok := known[[2]int{i, j}]
		if !ok {
			fit = fits(i, j)
			known[[2]int{i, j}] = fit
		}
		return fit
	}}
}

func (m matcher) assign(i int, tried []bool) bool {
	// Starting at the same index makes lists in the same order cost one comparison for each item.
	for step := range m.owner {
		if j := (i + step) % len(m.owner); !tried[j] && m.fits(i, j) {
			tried[j] = true
			if m.owner[j] < 0 || m.assign(m.owner[j], tried) {
				m.owner[j] = i
				return true
			}
		}
	}
	return false
}

func (m matcher) fitsAny(i int) bool {
	for j := range m.owner {
		if m.fits(i, j) {
			return true
		}
	}
	return false
}
