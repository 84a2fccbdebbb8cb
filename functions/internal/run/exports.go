package run

import (
	"context"
	"maps"
	"slices"
	"sync"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/engine/value"
	"updraft/events"
)

// exportChange is what a plan does to one export name.
type exportChange struct {
	name string
	// before is nil for a new name. sure is set if it goes or is known to change, and not only may.
	before any
	sure   bool
}

func exportChanges(decided *plan.Plan) []exportChange {
	before, after := decided.Header.Before.Exports(), decided.Header.Goal.Exports()
	// Any step can end in a replacement, so any value that reads a resource may change.
	moving := map[string]bool{}
	if first := decided.First; first != nil && first.Kind == plan.Applying && len(first.Steps) > 0 {
		for _, output := range decided.Header.Goal.Outputs {
			_, literal := value.Text(value.Reveal(output.Source))
			moving[output.Export] = !literal
		}
	}
	var changes []exportChange
	for _, name := range slices.Sorted(maps.Keys(before)) {
		v, kept := after[name]
		if sure := !kept || v != nil && !value.Equal(v, before[name]) || v == nil && replaced(decided, name); sure || v == nil || moving[name] {
			changes = append(changes, exportChange{name, before[name], sure})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == nil {
			changes = append(changes, exportChange{name: name})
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

func exportTaken(name, holder string) events.Problem {
	return problem(events.CodeExportTaken, "the export name %s belongs to the stack %s. Choose another name, or remove it there first", name, holder)
}

// checkExports only reads, so that a diff and a refusal need no lock. claimExports has the last word.
func (p *planning) checkExports(ctx context.Context, decided *plan.Plan) error {
	if len(decided.Errors) > 0 {
		return nil
	}
	changes := exportChanges(decided)
	found := make([][]events.Problem, len(changes))
	err := forEach(changes, func(i int, change exportChange) error {
		if change.before == nil {
			export, err := state.ReadExport(ctx, p.State, change.name)
			if export != nil && export.Stack != p.Stack {
				found[i] = []events.Problem{exportTaken(change.name, export.Stack)}
			}
			return err
		}
		if !change.sure {
			return nil
		}
		importers, err := state.Importers(ctx, p.State, change.name)
		if importers = p.staying(importers); len(importers) > 0 {
			found[i] = []events.Problem{journal.ExportInUse(change.name, importers)}
		}
		return err
	})
	p.Errors = append(p.Errors, slices.Concat(found...)...)
	return err
}

// claimExports runs under the lock and before any step. It takes the new export names, closes the changing
// ones to new importers, and registers the stack's own imports.
func (p *planning) claimExports(ctx context.Context, decided *plan.Plan) ([]events.Problem, error) {
	var mu sync.Mutex
	var refusals []events.Problem
	frozen := map[string][]string{}
	refuse := func(refusal events.Problem) {
		mu.Lock()
		defer mu.Unlock()
		refusals = append(refusals, refusal)
	}
	err := together(func() error {
		return forEach(exportChanges(decided), func(_ int, change exportChange) error {
			if change.before == nil {
				holder, err := state.ClaimExport(ctx, p.State, change.name, p.Stack)
				if err == nil && holder != p.Stack {
					refuse(exportTaken(change.name, holder))
				}
				return err
			}
			importers, err := state.MarkLeaving(ctx, p.State, change.name, p.Stack, change.before)
			if len(importers) > 0 && change.sure {
				refuse(journal.ExportInUse(change.name, importers))
			} else if len(importers) > 0 {
				mu.Lock()
				defer mu.Unlock()
				frozen[change.name] = importers
			}
			return err
		})
	}, func() error {
		return forEach(decided.Header.Goal.Imports, func(_ int, name string) error {
			if slices.Contains(p.stack.Imports, name) {
				return nil
			}
			export, err := state.Register(ctx, p.State, name, p.Stack)
			if planned := p.lookups.Imported[name]; err == nil && planned != nil && (export == nil || export.Leaving || !value.Equal(export.Value, planned)) {
				refuse(problem(events.CodeExportChanging, "another stack began to change the export %s while this one was being planned. Upload again", name))
			}
			return err
		})
	})
	decided.Header.Frozen = frozen
	return refusals, err
}
