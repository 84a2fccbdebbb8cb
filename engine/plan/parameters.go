package plan

import (
	"slices"

	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/schema"
)

// ParameterChanges is what a deploy is expected to do to SSM parameters, each by its template.ParameterPath.
type ParameterChanges struct {
	// Written has nil for a value that is not known yet.
	Written value.Map `json:"written,omitempty"`
	Removed []string  `json:"removed,omitempty"`
	// Others is set if a custom resource runs, which may write any parameter.
	Others bool `json:"others,omitempty"`
}

// parameterForecast follows the SSM parameters through a deploy, resource by resource.
type parameterForecast struct {
	ParameterChanges
	// writers has the address that writes each of Written.
	writers map[string]string
	// afterCustom marks each custom resource that runs, and all that need one, however indirectly.
	afterCustom map[string]bool
}

func (p *planner) parameterPath(name string) string {
	return template.ParameterPath(name, p.Scope.Region, p.Scope.Account)
}

// worldOf is the account as a resource will find it. The template has made it need the writer of each parameter that
// it reads, unless that comes later.
func (p *planner) worldOf(resource *template.Resource, f *forecast) World {
	world := p.World
	world.ExpectedParameter = func(name string) (v any, changes bool) {
		if path := p.parameterPath(name); slices.Contains(resource.Needs, f.parameters.writers[path]) {
			if v, changes = f.parameters.Written[path], true; v == nil {
				v = value.Unknown{}
			}
		} else if p.World.ExpectedParameter != nil {
			v, changes = p.World.ExpectedParameter(name)
		}
		f.guessed = f.guessed || value.HasUnknown(v)
		return v, changes
	}
	return world
}

// followsCustom reports whether a custom resource runs before a resource.
func (f *forecast) followsCustom(resource *template.Resource) bool {
	return slices.ContainsFunc(resource.Needs, func(need string) bool { return f.parameters.afterCustom[need] })
}

// noteParameter adds what a resource does to the forecast of parameters.
func (p *planner) noteParameter(step *Step, v *Verdict, f *forecast) {
	resource, forecast := &step.Resource, &f.parameters
	runs := v.Action != events.ActionNone
	forecast.Others = forecast.Others || runs && route.Custom(resource.Type)
	if runs && route.Custom(resource.Type) || f.followsCustom(resource) {
		forecast.afterCustom = set(forecast.afterCustom, resource.Address, true)
	}
	if v.Action == events.ActionReplace {
		p.noteRemoved(step.Prior, resource.UpdateReplacePolicy, f)
	}
	name, written, writes := schema.WrittenParameter(resource.Type, v.Sent)
	if name == nil && v.Action == events.ActionUpdate {
		name = step.Prior.RefValue()
	}
	if text, known := name.(string); writes && runs && known {
		if value.HasUnknown(written) || HasReference(written) {
			written = nil
		}
		path := p.parameterPath(text)
		forecast.Written, forecast.writers = set(forecast.Written, path, written), set(forecast.writers, path, resource.Address)
	}
}

// noteRemoved adds a resource that the stack gives up under a policy.
func (p *planner) noteRemoved(record *state.Record, policy template.Policy, f *forecast) {
	if _, _, writes := schema.WrittenParameter(record.Type, nil); writes && (policy == "" || policy == template.Delete) {
		f.parameters.Removed = append(f.parameters.Removed, p.parameterPath(record.PhysicalID))
	}
}

// parameterChanges completes the forecast, once every resource is predicted.
func (p *planner) parameterChanges(f *forecast) ParameterChanges {
	for _, address := range p.header.Leaving {
		p.noteRemoved(f.ByAddress[address], f.ByAddress[address].DeletionPolicy, f)
	}
	return f.parameters.ParameterChanges
}

// parameter reads a plain SSM parameter: a string, or from ExpectedParameter a Secret or Unknown too.
func (world World) parameter(name string) (any, error) {
	if world.ExpectedParameter != nil {
		if v, changes := world.ExpectedParameter(name); changes && v == nil {
			return nil, &missingParameterError{name}
		} else if changes {
			return v, nil
		}
	}
	text, found, err := world.Parameter(name)
	if err == nil && !found {
		err = &missingParameterError{name}
	}
	return text, err
}
