package plan

import (
	"maps"
	"slices"
	"strings"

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
	siblings := map[string][]*state.Record{}
	for _, address := range addresses {
		record := base.Resources[address]
		// One that gives another's name as text has only DependsOn to show it.
		for _, need := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(record.Reads, record.Needs)))) {
			if other := base.Resources[need]; other != nil {
				siblings[need], siblings[address] = append(siblings[need], record), append(siblings[address], other)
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
		p.Notes = append(p.Notes, problem("DECLARED_PROPERTIES_ONLY", "", "resources on Cloud Control are compared only in the properties that the template declares"))
	}
	connect(steps)
	p.header.Goal = state.Contents{Outputs: base.Outputs, Imports: base.Imports}
	return p.finish(&Phase{Kind: Reading, Base: base, Steps: steps})
}

// Adopt plans an import: each resource of the template that the stack lacks is found and recorded.
func Adopt(req Request) *Plan {
	p := newPlanner(req)
	p.adoptTemplate()
	base := req.Contents.Clone()
	if base.Undo != nil {
		p.refuse("DEPLOY_INCOMPLETE", "", "the last deploy of %s did not complete. Run rollback first, then import", p.Stack)
	}
	var order []string
	var steps []Step
	needs := map[string][]string{}
	for _, resource := range req.Template.Resources {
		address, id := resource.Address, req.ImportIDs[resource.Address]
		order, needs[address] = append(order, address), resource.Reads
		if record := base.Resources[address]; record != nil {
			if id != "" && id != record.ID() && id != record.Ref {
				p.refuse("ALREADY_IN_STACK", address, "the stack already has it, as %s. Forget that record first, or import under another logical id", record.PhysicalID)
			}
			p.header.Rows = append(p.header.Rows, rowOf(address, record, events.ActionNone))
			continue
		}
		row := events.Resource{LogicalID: address, Type: resource.Type, Action: events.ActionImport, Status: events.ResourcePlanned, PhysicalID: id}
		step := Step{Kind: Import, Resource: *resource, ImportID: id}
		verdict := Judge(&p.Context, &step, nil, unresolved(resource), "")
		p.add(Findings{Errors: verdict.Errors, Warnings: verdict.Warnings})
		row.ProvisionedBy = verdict.Route.Route
		if id == "" && route.Custom(resource.Type) {
			p.refuse("IMPORT_ID_REQUIRED", address, "a custom resource cannot be looked up. Give its physical id under resources")
		}
		p.header.Rows, steps = append(p.header.Rows, row), append(steps, step)
	}
	p.checkIDs("resources", slices.Sorted(maps.Keys(req.ImportIDs)), order)
	if absent := slices.DeleteFunc(base.Addresses(), func(address string) bool { return slices.Contains(order, address) }); len(absent) > 0 {
		p.refuse("IMPORT_WOULD_REMOVE", "", "the template lacks %s, which the stack has, and an import removes nothing. Use the stack's whole template", strings.Join(absent, ", "))
	}
	link(steps, order, func(address string) []string { return needs[address] }, base)
	return p.finish(&Phase{Kind: Importing, Base: base, Steps: steps})
}
