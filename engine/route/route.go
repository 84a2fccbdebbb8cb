// Package route holds the one predicate that decides between an SDK provider and Cloud Control. It is a
// lookup in the compiled tables, and makes no call.
package route

import (
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
	"updraft/providers/coverage"
	"updraft/schema"
)

// The engine's own types.
const (
	MetadataType   = "AWS::CDK::Metadata"
	StackType      = "AWS::CloudFormation::Stack"
	WaitHandleType = "AWS::CloudFormation::WaitConditionHandle"
	// WaitConditionType gets this far only under skip-signals.
	WaitConditionType = "AWS::CloudFormation::WaitCondition"
)

// Custom reports whether a type is a custom resource.
func Custom(typeName string) bool {
	return strings.HasPrefix(typeName, "Custom::") || typeName == "AWS::CloudFormation::CustomResource"
}

// Inert reports whether a type is only a record, with nothing behind it in the account.
func Inert(typeName string) bool {
	return typeName == MetadataType || typeName == StackType || typeName == WaitConditionType || typeName == WaitHandleType
}

// Query is a resource to route.
type Query struct {
	Type       string
	Properties map[string]any
	// Recorded is the record's route, "" if there is no record, and Baseline its properties.
	Recorded events.Route
	Baseline map[string]any
	// Replacing routes it as new, although it has a record.
	Replacing bool
	// Unchanged is set when the deploy has no other reason to touch it.
	Unchanged bool
	// Prefer holds the entries of prefer-sdk-route, and AllowTypes those of allow-unsupported-types.
	Prefer, AllowTypes []string
	Pinned             bool
	// ForceCloudControl is set for recreate-via-cc-api.
	ForceCloudControl bool
	// UnknownIsChanged counts a value that is not resolved yet as changed.
	UnknownIsChanged bool
}

// Kind is why an SDK provider does not send a key.
type Kind uint8

// The kinds.
const (
	// Drop is in the schema, but not in the provider.
	Drop Kind = iota
	// Unrecognized is in neither.
	Unrecognized
	// ReadOnly is assigned by AWS.
	ReadOnly
)

// Fate is what becomes of a key.
type Fate uint8

// The fates. The first two are sent, and the others are not.
const (
	// Routes: it sends the resource to Cloud Control.
	Routes Fate = iota
	// Carried: the resource is on Cloud Control for another reason.
	Carried
	// Assigned: it is read-only.
	Assigned
	// Preferred: prefer-sdk-route names it.
	Preferred
	// Held: the SDK record has it with an equal value.
	Held
	// Stranded: it is unrecognized, and the type has no Cloud Control route.
	Stranded
	// Blocked: it is a drop, and the type has no Cloud Control route. The resource is refused.
	Blocked
)

// Key is a property path that is not simply handled.
type Key struct {
	// Path is dotted, and skips list indexes.
	Path string
	Kind Kind
	Fate Fate
	// Named is set when prefer-sdk-route names it, with effect or without.
	Named bool
}

// Decision is a route and its reasons.
type Decision struct {
	Type  string
	Route events.Route
	Keys  []Key
	// Unsupported is set when no route can manage the type.
	Unsupported bool
	// NoCloudControl is set when the type has an SDK provider and no other route.
	NoCloudControl bool
	// Sticky is set when it stays on Cloud Control because it is recorded there, and Returning when it leaves.
	Sticky, Returning bool
	// Deferred is set when a value that is not resolved yet may change the route.
	Deferred bool
}

// Decide is the predicate.
func Decide(q Query) Decision {
	d := Decision{Type: q.Type, Route: events.SDK}
	if Custom(q.Type) || Inert(q.Type) {
		return d
	}
	facts, provider := schema.Lookup(q.Type), coverage.Lookup(q.Type)
	d.Keys, d.Deferred = classify(facts, provider, q.Properties)
	for i, key := range d.Keys {
		d.Keys[i].Named = key.Kind != ReadOnly && slices.ContainsFunc(q.Prefer, func(entry string) bool {
			path, ok := strings.CutPrefix(entry, q.Type+":")
			return ok && value.Under(key.Path, path)
		})
	}
	if provider == nil {
		d.Unsupported = facts != nil && !facts.Provisionable && !slices.Contains(q.AllowTypes, q.Type)
		d.Deferred = false
		return d.viaCloudControl()
	}
	broken := provider.Exempt == coverage.CloudControlBroken
	d.NoCloudControl = provider.NoCloudControl || broken || facts == nil || !facts.Provisionable
	if q.ForceCloudControl {
		return d.viaCloudControl()
	}
	if q.Recorded == events.CloudControl && !q.Replacing {
		mayReturn := provider.Exempt == coverage.SDKCoverage && !q.Pinned && !q.Unchanged
		d.Returning = broken || mayReturn && covered(d.Keys) && baselineCovered(facts, provider, q.Baseline)
		if !d.Returning {
			d.Sticky, d.Deferred = true, d.Deferred && mayReturn
			return d.viaCloudControl()
		}
	}
	routed := false
	for i := range d.Keys {
		routed = d.judge(&d.Keys[i], &q) || routed
	}
	if routed {
		for i, key := range d.Keys {
			if key.Fate == Preferred || key.Fate == Held {
				d.Keys[i].Fate = Carried
			}
		}
		d.Route, d.Deferred = events.CloudControl, false
	}
	return d
}

// judge gives a key the fate that it has on its own, and reports whether it routes.
func (d *Decision) judge(key *Key, q *Query) bool {
	switch {
	case key.Kind == ReadOnly:
	case key.Named:
		key.Fate = Preferred
	case d.NoCloudControl && key.Kind == Drop:
		key.Fate = Blocked
	case d.NoCloudControl:
		key.Fate = Stranded
	case key.Kind == Unrecognized && q.Recorded == events.SDK && d.unchanged(key.Path, q):
		key.Fate = Held
	default:
		key.Fate = Routes
	}
	return key.Fate == Routes
}

func (d *Decision) unchanged(path string, q *Query) bool {
	before, after := value.At(q.Baseline, path), value.At(q.Properties, path)
	switch {
	case len(before) == 0:
		return false
	case value.HasUnknown(after):
		d.Deferred = true
		return !q.UnknownIsChanged
	}
	return value.Equal(before, after) || value.Some(before, func(leaf any) bool {
		text, _ := leaf.(string)
		return strings.Contains(text, "{{resolve:")
	})
}

func (d Decision) viaCloudControl() Decision {
	d.Route = events.CloudControl
	for i, key := range d.Keys {
		if key.Kind != ReadOnly {
			d.Keys[i].Fate = Carried
		}
	}
	return d
}

func covered(keys []Key) bool {
	return !slices.ContainsFunc(keys, func(key Key) bool { return key.Kind != ReadOnly })
}

func baselineCovered(facts *schema.Type, provider *coverage.Type, baseline map[string]any) bool {
	keys, _ := classify(facts, provider, baseline)
	return covered(keys)
}

// Paths lists the keys that have one of the fates.
func (d Decision) Paths(fates ...Fate) []string {
	var paths []string
	for _, key := range d.Keys {
		if slices.Contains(fates, key.Fate) {
			paths = append(paths, key.Path)
		}
	}
	return paths
}

// LeftOut lists the writable keys that AWS does not get.
func (d Decision) LeftOut() []string { return d.Paths(Preferred, Held, Stranded, Blocked) }

// Sent returns the properties that the provider gets.
func (d Decision) Sent(properties map[string]any) map[string]any {
	return value.Without(properties, append(d.LeftOut(), d.Paths(Assigned)...)...)
}

// Recorded returns the properties that state holds. A drop that is left out is not among them, so that a
// deploy without the option applies it. An unrecognized key is, so that it stays held.
func (d Decision) Recorded(properties map[string]any) map[string]any {
	var paths []string
	for _, key := range d.Keys {
		if key.Kind == ReadOnly || key.Kind == Drop && key.Fate > Carried {
			paths = append(paths, key.Path)
		}
	}
	return value.Without(properties, paths...)
}

// Existing is the route on which a recorded resource is read or deleted.
func Existing(typeName string, recorded events.Route) events.Route {
	if recorded != events.CloudControl {
		return events.SDK
	}
	return Decide(Query{Type: typeName, Recorded: recorded, Unchanged: true}).Route
}

// Handled returns the part of the properties that the type's SDK provider handles.
func Handled(typeName string, properties map[string]any) map[string]any {
	var paths []string
	for _, key := range Decide(Query{Type: typeName, Properties: properties}).Keys {
		paths = append(paths, key.Path)
	}
	return value.Without(properties, paths...)
}
