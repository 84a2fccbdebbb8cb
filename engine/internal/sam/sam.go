// Package sam is the transform AWS::Serverless-2016-10-31: a pure function from a template with SAM resources to one
// with plain resources, under the logical ids that SAM gives them. It follows SAM's specification and published examples.
package sam

import (
	"maps"
	"strings"

	"updraft/events"
)

// Name is the transform's name in a template.
const Name = "AWS::Serverless-2016-10-31"

// TypePrefix starts the type of every SAM resource.
const TypePrefix = "AWS::Serverless::"

// The limits on what a template may grow to. They are those of a template that is written out.
const (
	maxValues = 1_000_000
	maxText   = 32 << 20
)

// Input is a template with all that its expansion depends on.
type Input struct {
	// Template holds maps, lists, strings, booleans, json.Numbers and nils. It is not changed, and the result shares
	// with it every map and list that the transform passes on whole.
	Template          map[string]any
	Region, Partition string
	// Parameters are the values that may be written into the result. A reference to any other stays as it is.
	Parameters map[string]any
	// FillParameters puts them in every property, as AWS::LanguageExtensions does, and not only where SAM would.
	FillParameters bool
	// Revision differs from one deploy to the next. It renews the deployment of an API with AlwaysDeploy.
	Revision string
}

// Result is an expanded template. If there are Errors, it has no Template.
type Result struct {
	Template map[string]any
	// Origins says where each generated resource comes from.
	Origins          map[string]Origin
	Errors, Warnings []Problem
}

// Origin is a place in the template as it was written.
type Origin struct {
	// Resource is the logical id of the SAM resource, or "".
	Resource string
	// Path holds the keys and list indexes from the top of the template. Its end may not exist.
	Path []string
}

// Problem is an error or a warning.
type Problem struct {
	Origin
	Code, Message string
}

// transform is one call of Transform.
type transform struct {
	in     Input
	result Result
	// reported holds the places that have a problem, so that one fault gives one error.
	reported     map[string]bool
	values, text int

	globals object
	// written are the template's resources, and resources the result's. edited marks the plain ones that were copied.
	written, resources object
	edited             map[string]bool
	conditions         object
	// aliases maps what a template may refer to, such as Function.Alias, to a generated id. renamed does so for
	// resources that lose their own id, and replaced for the connectors, which become several.
	aliases, renamed map[string]string
	replaced         map[string][]string

	sources  map[string]*resource
	apis     map[string]*api
	canaries []canary
	shared   []*api
	// mappings holds the ids of the event source mappings, by the ids of their function and source.
	mappings map[[2]string][]string
}

// resourceType is a kind of SAM resource.
type resourceType struct {
	name, shape string
	// globals lists the properties that Globals may hold.
	globals string
	expand  func(*resource)
}

// resourceTypes is in the order of expansion: events write into their APIs, and connectors read what all others made.
func resourceTypes() []resourceType {
	return []resourceType{
		{"Function", functionShape, functionGlobals, expandFunction},
		{"StateMachine", stateMachineShape, "PropagateTags", expandStateMachine},
		{"Api", restAPIShape, restAPIGlobals, expandRestAPI},
		{"HttpApi", httpAPIShape, httpAPIGlobals, expandHTTPAPI},
		{"WebSocketApi", webSocketShape, webSocketGlobals, expandWebSocketAPI},
		{"GraphQLApi", graphQLShape, "", expandGraphQLAPI},
		{"LayerVersion", layerShape, "PublishLambdaVersion", expandLayer},
		{"SimpleTable", tableShape, "SSESpecification", expandTable},
		{"CapacityProvider", capacityProviderShape, capacityProviderGlobals, expandCapacityProvider},
		{"Application", applicationShape, "", expandApplication},
		{"Connector", connectorShape, "", expandConnector},
	}
}

// Transform expands a template. It reports all the errors that it can find at once.
func Transform(in Input) Result {
	t := &transform{
		in: in, result: Result{Origins: map[string]Origin{}}, reported: map[string]bool{},
		written: asObject(in.Template["Resources"]), resources: object{}, edited: map[string]bool{},
		conditions: copyOf(in.Template["Conditions"]),
		aliases:    map[string]string{}, renamed: map[string]string{}, replaced: map[string][]string{},
		sources: map[string]*resource{}, apis: map[string]*api{},
	}
	t.checkSections()
	t.readGlobals()
	byType := t.readResources()
	for _, kind := range resourceTypes() {
		// The list is read here, since events add the implicit APIs to it.
		for _, r := range append(byType[kind.name], t.implicitAPI(kind.name)...) {
			if !t.exhausted() {
				kind.expand(r)
			}
		}
	}
	t.addCodeDeploy()
	t.addSharedUsagePlan()
	if len(t.result.Errors) > 0 {
		return Result{Errors: t.result.Errors, Warnings: t.result.Warnings}
	}
	out := maps.Clone(in.Template)
	delete(out, "Globals")
	out["Resources"] = t.resources
	if len(t.conditions) > 0 {
		out["Conditions"] = t.conditions
	}
	t.redirect(out)
	t.result.Template = out
	return t.result
}

// checkSections refuses a template whose outline the transform cannot read.
func (t *transform) checkSections() {
	top := t.newResource("", "", t.in.Template, Origin{}).top()
	for _, section := range []string{"Parameters", "Mappings", "Conditions", "Resources"} {
		if v, has := top.m[section]; has && asObject(v) == nil {
			top.report(section, events.CodeInvalidTemplate, "must be a map with something in it; fill it in or remove it")
		}
	}
	if len(t.written) == 0 {
		top.report("Resources", events.CodeInvalidTemplate, "is missing or empty; define at least one resource")
	}
	for id, written := range t.written {
		if asObject(written) == nil {
			t.newResource(id, "", nil, Origin{id, []string{"Resources", id}}).top().report("", events.CodeInvalidTemplate, "must be a map with a Type; check its indentation")
		}
	}
}

// readResources keeps the plain resources, and returns the SAM ones by type.
func (t *transform) readResources() map[string][]*resource {
	byType := map[string][]*resource{}
	for _, id := range keys(t.written) {
		written := asObject(t.written[id])
		name, serverless := strings.CutPrefix(asString(written["Type"]), TypePrefix)
		if !serverless {
			t.resources[id] = t.written[id]
		} else if r := t.readResource(id, name, written); r != nil {
			t.sources[id], byType[name] = r, append(byType[name], r)
			if name == "Api" || name == "HttpApi" {
				t.apis[id] = newAPI(r)
			}
		}
		if _, has := written["Connectors"]; has {
			byType["Connector"] = append(byType["Connector"], t.embeddedConnectors(id, written)...)
			if !serverless {
				delete(t.edit(id), "Connectors")
			}
		}
	}
	return byType
}

// spend counts what the template has grown to, and reports whether the expansion may go on.
func (t *transform) spend(v any) bool {
	if t.exhausted() {
		return false
	}
	t.values++
	switch v := v.(type) {
	case string:
		t.text += len(v)
	case []any:
		for _, item := range v {
			if !t.spend(item) {
				return false
			}
		}
	case object:
		for key, item := range v {
			if t.text += len(key); t.exhausted() || !t.spend(item) {
				return false
			}
		}
	}
	return !t.exhausted()
}

func (t *transform) exhausted() bool {
	if t.values <= maxValues && t.text <= maxText {
		return false
	}
	t.report(&t.result.Errors, Origin{}, events.CodeLimitExceeded,
		"with its SAM resources expanded, the template holds more than 1,000,000 values or 32 MB of text; split it into several stacks")
	return true
}

func (t *transform) report(list *[]Problem, at Origin, code, message string) {
	key := strings.Join(at.Path, "\x00") + "\x00" + at.Resource
	if list == &t.result.Warnings {
		key += message
	}
	if !t.reported[key] {
		t.reported[key] = true
		*list = append(*list, Problem{at, code, message})
	}
}
