package route_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync"

	"pgregory.net/rapid"

	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/providers/coverage"
	"updraft/schema"
)

const address = "It"

// situation is one resource of a template, with its record and the run's options.
type situation struct {
	Type       string
	Properties map[string]any
	Prior      *state.Record
	Options    events.Options
}

func (s situation) step() *plan.Step {
	return &plan.Step{Kind: plan.Apply, Resource: template.Resource{Address: address, Type: s.Type, Properties: s.Properties}, Prior: s.Prior}
}

// deploy judges as the resource's handler does.
func (s situation) deploy() plan.Verdict {
	return plan.Judge(&plan.Context{Action: events.Deploy, Options: s.Options}, s.step(), s.Prior, s.Properties, "")
}

// diff plans a stack of the one resource.
func (s situation) diff() *plan.Plan {
	contents := state.Contents{}.Clone()
	if s.Prior != nil {
		contents.Resources[address] = s.Prior
	}
	return plan.Deploy(plan.Request{
		Context: plan.Context{Action: events.Diff, Options: s.Options}, Contents: contents,
		Template: &template.Template{Resources: []*template.Resource{&s.step().Resource}},
	})
}

func recordOf(v plan.Verdict) *state.Record {
	return &state.Record{Type: v.Route.Type, PhysicalID: "id", ProvisionedBy: v.Route.Route, Properties: v.Recorded, LeftOut: v.Route.LeftOut()}
}

func chance(t *rapid.T, oneIn int) bool { return rapid.IntRange(1, oneIn).Draw(t, "chance") == oneIn }

// situations draws from every type, and more often from those with a provider or an exemption.
func situations() *rapid.Generator[situation] {
	pools := sync.OnceValue(func() [][]string {
		all := append(schema.Names(), "AWS::Future::Thing")
		provided := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return coverage.Lookup(name) == nil })
		exempt := slices.DeleteFunc(slices.Clone(provided), func(name string) bool { return coverage.Lookup(name).Exempt == "" })
		return slices.DeleteFunc([][]string{provided, exempt, provided, all}, func(pool []string) bool { return len(pool) == 0 })
	})
	return rapid.Custom(func(t *rapid.T) situation {
		s := situation{Type: rapid.SampledFrom(rapid.SampledFrom(pools()).Draw(t, "pool")).Draw(t, "type")}
		var root *schema.Shape
		if facts := schema.Lookup(s.Type); facts != nil {
			root = facts.Root
		}
		s.Properties = drawObject(t, root, 0)
		if !chance(t, 4) {
			s.Prior = drawRecord(t, s, root)
		}
		s.Options = drawOptions(t, s)
		return s
	})
}

// drawRecord is what an earlier deploy, of the same properties or of others, left.
func drawRecord(t *rapid.T, s situation, root *schema.Shape) *state.Record {
	s.Properties = maps.Clone(s.Properties)
	if chance(t, 2) {
		maps.Copy(s.Properties, drawObject(t, root, 0))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		if chance(t, 6) {
			delete(s.Properties, key)
		}
	}
	s.Options = drawOptions(t, s)
	if coverage.Lookup(s.Type) != nil && chance(t, 3) {
		s.Options = events.Options{RecreateViaCCAPI: []string{address}}
	}
	record := recordOf(s.deploy())
	if record.ProvisionedBy == events.SDK && chance(t, 5) {
		record.ProvisionedBy = ""
	}
	return record
}

func drawOptions(t *rapid.T, s situation) events.Options {
	o := events.Options{Replace: chance(t, 2), ForceStatefulRecreation: true}
	if all := chance(t, 3); all || chance(t, 2) {
		for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
			if all || chance(t, 2) {
				o.PreferSDKRoute = append(o.PreferSDKRoute, s.Type+":"+value.Escape(key))
			}
		}
	}
	if chance(t, 4) {
		o.PinCloudControl = []string{address}
	}
	if chance(t, 2) {
		o.AllowUnsupportedTypes = []string{s.Type}
	}
	return o
}

func drawObject(t *rapid.T, shape *schema.Shape, depth int) map[string]any {
	object := map[string]any{}
	if shape != nil && len(shape.Properties) > 0 {
		names := rapid.SampledFrom(slices.Sorted(maps.Keys(shape.Properties)))
		for _, name := range rapid.SliceOfN(names, 1, 4).Draw(t, "keys") {
			object[name] = drawValue(t, shape.Properties[name], depth+1)
		}
	}
	if len(object) == 0 || chance(t, 4) {
		object[rapid.SampledFrom([]string{"Extra", "Tagz", "Tags.Key", "Arn.Part", `Odd\`, "7", "*"}).Draw(t, "foreign")] = drawValue(t, nil, depth+1)
	}
	if chance(t, 15) {
		object["Ref"] = "Stray"
	}
	return object
}

func drawValue(t *rapid.T, shape *schema.Shape, depth int) any {
	switch list, object := shape.As(schema.List), shape.As(schema.Object); {
	case depth > 5:
	case list != nil:
		items := make([]any, rapid.IntRange(1, 2).Draw(t, "items"))
		for i := range items {
			items[i] = drawValue(t, list.Items, depth+1)
		}
		return items
	case object != nil:
		return drawObject(t, object, depth)
	}
	return json.Number(strconv.Itoa(rapid.IntRange(1, 2).Draw(t, "scalar")))
}

// hide returns v with some of its parts not resolved yet.
func hide(t *rapid.T, v any) any {
	part := func(item any) any {
		if chance(t, 5) {
			return value.Unknown{}
		}
		return hide(t, item)
	}
	switch v := v.(type) {
	case map[string]any:
		out := maps.Clone(v)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			out[key] = part(v[key])
		}
		return out
	case []any:
		out := slices.Clone(v)
		for i, item := range v {
			out[i] = part(item)
		}
		return out
	}
	return v
}
