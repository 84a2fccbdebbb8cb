package exports

import (
	"maps"
	"slices"

	"updraft/engine/plan"
	"updraft/engine/value"
	"updraft/events"
)

// change is what a plan does to one export name.
type change struct {
	name string
	// before is nil for a new name. sure is set if it goes or is known to change, and not only may.
	before any
	sure   bool
}

func changesOf(decided *plan.Plan) []change {
	before, after := decided.Header.Before.Exports(), decided.Header.Goal.Exports()
	// Any step can end in a replacement, so any value that reads a resource may change.
	moving := map[string]bool{}
	if first := decided.First; first != nil && first.Kind == plan.Applying && len(first.Steps) > 0 {
		for _, output := range decided.Header.Goal.Outputs {
			_, literal := value.Text(value.Reveal(output.Source))
			moving[output.Export] = !literal
		}
	}
	var changes []change
	for _, name := range slices.Sorted(maps.Keys(before)) {
		v, kept := after[name]
		if sure := !kept || v != nil && !value.Equal(v, before[name]) || v == nil && replaced(decided, name); sure || v == nil || moving[name] {
			changes = append(changes, change{name, before[name], sure})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == nil {
			changes = append(changes, change{name: name})
		}
	}
	return changes
}

// replaced reports whether an export reads a resource that is sure to be a new one.
func replaced(decided *plan.Plan, export string) bool {
	for _, output := range decided.Header.Goal.Outputs {
		if output.Export != export {
			continue
		}
		reads := plan.ReadsOf(output.Source)
		return slices.ContainsFunc(decided.Header.Rows, func(row events.Resource) bool {
			return (row.Action == events.ActionReplace || row.Action == events.ActionCreate) && !row.Conditional && slices.Contains(reads, row.LogicalID)
		})
	}
	return false
}
