package plan

import (
	"slices"
	"time"

	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/events"
)

// What an incomplete deploy has made may have been in use since. Only the account can say, so a plan that deletes
// such a resource lists it in Discards, for its action to ask.

// MarkLeftInUse notes in the stateful records that a deploy made, between two times, that it ended and left them.
func MarkLeftInUse(contents state.Contents, began, ended time.Time) {
	for address, record := range contents.Resources {
		if Stateful(record.Type) && !record.Created.Before(began.Truncate(time.Millisecond)) {
			record = record.Copy()
			record.LeftAt = ended
			contents.Resources[address] = record
		}
	}
}

// discard notes that the plan deletes a resource which an incomplete deploy made, and reports whether that can lose data.
func (p *planner) discard(address string, record *state.Record, replaced bool) bool {
	if !Stateful(record.Type) || record.Unfinished || record.Missing {
		return false
	}
	p.Warnings = append(p.Warnings, dataLoss(address, "deleting", record))
	if !named(p.Options.AllowDelete, address) && !(replaced && allowsReplacement(&p.Options, address)) {
		p.discards = append(p.discards, state.Retiring{Address: address, Record: record})
	}
	return true
}

// rollbackLosses finds what a rollback deletes that holds data, and returns the addresses.
func (p *planner) rollbackLosses(restore, unmake *Phase) map[string]bool {
	lost := map[string]bool{}
	for i := range restore.Steps {
		// Where the earlier resource is gone, the present one makes way for a third.
		step := &restore.Steps[i]
		if step.Prior == nil || step.Prior.Instance == step.Restore.Instance {
			continue
		}
		if v := Judge(&p.Context, step, step.Prior, unresolved(&step.Resource), ""); v.Action == events.ActionReplace &&
			(v.DeleteFirst || step.Resource.UpdateReplacePolicy != template.Retain) && p.discard(step.Resource.Address, step.Prior, true) {
			lost[step.Resource.Address] = true
		}
	}
	for _, step := range unmake.Steps {
		if step.Kind == Delete && p.discard(step.Resource.Address, step.Prior, step.Retiring) {
			lost[step.Resource.Address] = true
		}
	}
	return lost
}

func allowsReplacement(o *events.Options, address string) bool {
	return o.ForceStatefulRecreation || named(o.AllowReplace, address)
}

func dataLoss(address, doing string, record *state.Record) events.Problem {
	return problem(events.CodeDataLoss, address, "%s this %s loses any data in %s", doing, record.Type, record.PhysicalID)
}

// lossesFirst puts the warnings of lost data before the others.
func lossesFirst(warnings []events.Problem) []events.Problem {
	isLoss := func(w events.Problem) bool { return w.Code == events.CodeDataLoss }
	losses := slices.DeleteFunc(slices.Clone(warnings), func(w events.Problem) bool { return !isLoss(w) })
	return append(losses, slices.DeleteFunc(warnings, isLoss)...)
}
