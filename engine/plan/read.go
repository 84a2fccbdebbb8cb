package plan

import (
	"slices"

	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/events"
)

// Inspect plans the reads that drift, revert and accept begin with.
func Inspect(req Request) *Plan {
	p := newPlanner(req)
	base := req.Contents.Clone()
	addresses := base.Addresses()
	p.checkIDs("only", p.Options.Only, addresses)
	p.checkIDs("recreate-empty", p.Options.RecreateEmpty, addresses)
	p.checkIDs("allow-replace", p.Options.AllowReplace, addresses)
	// A sibling's own lists of what it needs are of no use to a read, and can be as long as the stack.
	bare := make(map[string]*state.Record, len(addresses))
	for address, record := range base.Resources {
		bare[address] = record.Copy()
		bare[address].Declaration = state.Declaration{}
	}
	siblings := map[string][]*state.Record{}
	for _, address := range addresses {
		record := base.Resources[address]
		// One that gives another's name as text has only DependsOn to show it.
		for _, need := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(record.Reads, record.Needs)))) {
			if other := bare[need]; other != nil {
				siblings[need], siblings[address] = append(siblings[need], bare[address]), append(siblings[address], other)
			}
		}
	}
	var steps []Step
	declaredOnly := false
	for _, address := range addresses {
		record := base.Resources[address]
		row := rowOf(address, record, events.ActionNone)
		switch {
		case len(p.Options.Only) > 0 && !named(p.Options.Only, address):
			row.Drift, row.Reason = events.DriftUnknown, "the option only leaves it out"
		case record.Missing:
			row.Drift, row.Reason = events.InSync, "its deletion was accepted. The next deploy makes it again, if the template still has it"
		case route.Inert(record.Type):
			row.Drift = events.InSync
		case route.Custom(record.Type):
			row.Drift, row.Reason = events.DriftUnknown, "a custom resource cannot be read"
		default:
			declaredOnly = declaredOnly || route.Existing(record.Type, record.Route()) == events.CloudControl
			steps = append(steps, Step{
				Kind: Read, Resource: template.Resource{Address: address, Type: record.Type}, Prior: record, Siblings: siblings[address],
			})
		}
		p.header.Rows = append(p.header.Rows, row)
	}
	if declaredOnly {
		p.Notes = append(p.Notes, problem(events.CodeDeclaredPropertiesOnly, "", "resources on Cloud Control are compared only in the properties that the template declares"))
	}
	connect(steps)
	p.header.Goal = state.Contents{Outputs: base.Outputs, Imports: base.Imports}
	return p.finish(&Phase{Kind: Reading, Base: base, Steps: steps})
}
