package plan

import (
	"slices"

	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/schema"
)

// This file applies what AWS's resources need of each other and templates do not say.

// DiesWith reports whether deleting a resource of the parent type also removes a child that refers to it.
func DiesWith(child, parent string) bool { return schema.DiesWith(child, parent) }

// WithFateOfParents returns a step's prior record, marked for rebuilding if something that it dies with was
// made again. Its own properties may not show that, since a fixed name comes back the same.
func WithFateOfParents(step *Step, remade func(address string) (typeName string)) *state.Record {
	if step.Prior == nil || !slices.ContainsFunc(step.Resource.Reads, func(read string) bool { return DiesWith(step.Prior.Type, remade(read)) }) {
		return step.Prior
	}
	prior := step.Prior.Copy()
	prior.Rebuild = true
	return prior
}

// applyNeeds gives what each resource waits for when it is created or updated. CDK makes a function in a VPC
// wait for the VPC's routes, and so for a NAT gateway, although only calling the function needs them. Unless
// keep is set, that wait moves from the function to whatever needs it.
func applyNeeds(resources []*template.Resource, keep bool) map[string][]string {
	needs, moved, types := make(map[string][]string, len(resources)), map[string][]string{}, make(map[string]string, len(resources))
	for _, resource := range resources {
		types[resource.Address] = resource.Type
		mayMove := !keep && schema.IsVPCFunction(resource.Type, resource.Properties)
		for _, need := range resource.Needs {
			if mayMove && schema.GivesEgress(types[need]) && !slices.Contains(resource.Reads, need) {
				moved[resource.Address] = append(moved[resource.Address], need)
			} else {
				needs[resource.Address] = append(append(needs[resource.Address], need), moved[need]...)
			}
		}
	}
	return needs
}
