package route

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"updraft/engine/value"
	"updraft/events"
	"updraft/providers/coverage"
	"updraft/schema"
)

// Explanation is a decision in words. The problems have no logical id or line.
type Explanation struct{ Errors, Warnings, Notes []events.Problem }

// securityWord matches whole words of a property's name, so that Addresses is no SSE and AccessLogs no SSL.
var securityWord = regexp.MustCompile(`KMS|SSE|TLS|SSL|(Kms|Sse|Tls|Ssl|Key|Keys|Policy|Policies|Certificates?|Acl)([^a-z]|$)|[Ee]ncrypt|Authenticat|Authoriz|Signing|PublicAccess`)

// Explain names every key that is not sent, and every key that changes the route.
func (d Decision) Explain() Explanation {
	var e Explanation
	if d.Unsupported {
		e.Errors = append(e.Errors, problem(events.CodeUnsupportedType,
			"AWS marks %s as NON_PROVISIONABLE, so Cloud Control cannot manage it, and it has no SDK provider. To try Cloud Control anyway, add --allow-unsupported-types %[1]s", d.Type))
	}
	if d.Route == events.CloudControl && schema.Lookup(d.Type) == nil {
		e.Warnings = append(e.Warnings, problem(events.CodeUnknownType,
			"%s is not in this release's table of types, so it is passed to Cloud Control unchecked.%s", d.Type, Meant(d.Type, schema.Names())))
	}
	if routing := d.Paths(Routes); len(routing) > 0 {
		e.Notes = append(e.Notes, problem(events.CodeViaCloudControl,
			"routed to Cloud Control, because the SDK provider for %s does not send %s. To stay on the SDK and leave that out of AWS, add %s",
			d.Type, strings.Join(routing, ", "), PreferOption(d.Type, routing...)))
	}
	if d.Deferred {
		e.Notes = append(e.Notes, problem(events.CodeRouteDeferred, "the route is decided later, when the values that it reads are known"))
	}
	for _, key := range d.Keys {
		if key.Fate == Blocked {
			e.Errors = append(e.Errors, problem(events.CodeUnsupportedProperty,
				"the SDK provider for %s does not send %s, and Cloud Control cannot manage the type. Remove the property, or deploy without it by adding %s",
				d.Type, key.Path, PreferOption(d.Type, key.Path)))
			continue
		}
		e.Warnings = append(e.Warnings, d.warnings(key)...)
	}
	return e
}

func (d Decision) warnings(key Key) []events.Problem {
	var found []events.Problem
	warn := func(code, format string, args ...any) { found = append(found, problem(code, format, args...)) }
	switch {
	case key.Kind == ReadOnly:
		warn(events.CodeReadOnlyProperty, "%s is read-only: AWS assigns it, so it is not sent. Remove it from the template", key.Path)
	case key.Kind == Intrinsic:
		warn(events.CodeNotAProperty, "%s is not a property, and is not sent. A function must be the only key of its map: check the indentation", key.Path)
	case key.Fate == Held && value.HasUnknown(value.At(d.properties, key.Path)):
		warn(events.CodeUnresolvedUnrecognizedProperty,
			"%s is not in the schema of %s, and its value is not known yet. If that stays as recorded it is not sent; if it changes, the resource goes to Cloud Control.%s",
			key.Path, d.Type, d.nearest(key))
	case key.Fate == Held:
		warn(events.CodeUnchangedUnrecognizedProperty,
			"%s is not in the schema of %s and is not sent: it is unchanged since the SDK provider deployed the resource. Changing it sends the resource to Cloud Control.%s",
			key.Path, d.Type, d.nearest(key))
	case key.Fate == Stranded:
		warn(events.CodeUnroutableProperty, "%s is not in the schema of %s and is not sent: the type has no Cloud Control route.%s", key.Path, d.Type, d.nearest(key))
	case key.Fate == Preferred:
		return d.preferred(key)
	default:
		if key.Kind == Unrecognized {
			warn(events.CodeUnrecognizedProperty, "%s is not in this release's schema of %s. Cloud Control applies it if it is new, and rejects it if it is a typo.%s",
				key.Path, d.Type, d.nearest(key))
		}
		if key.Named {
			warn(events.CodePreferSDKRouteNoEffect, "prefer-sdk-route has no effect on %s, which is sent: %s", key.Path, d.whyCarried())
		}
	}
	return found
}

func (d Decision) whyCarried() string {
	switch routing := d.Paths(Routes); {
	case len(routing) > 0:
		return strings.Join(routing, ", ") + " also sends the resource to Cloud Control. To stay on the SDK, add " + PreferOption(d.Type, routing...)
	case d.NoProvider:
		return d.Type + " has no SDK provider"
	}
	return "the resource is on Cloud Control already. Only --recreate-via-sdk-provider takes it back without the property"
}

// preferred gives the warnings for a key that prefer-sdk-route leaves out.
func (d Decision) preferred(key Key) []events.Problem {
	found := []events.Problem{problem(events.CodePropertyLeftOut, "%s is not sent to AWS, as prefer-sdk-route asks.%s", key.Path, d.nearest(key))}
	if securityWord.MatchString(key.Path) || hasSecuritySetting(value.Reveal(value.At(d.properties, key.Path))) {
		found[0] = problem(events.CodeSecurityPropertyLeftOut,
			"%s is NOT sent to AWS, as prefer-sdk-route asks. It looks like a security setting, so the resource may be less protected than the template says. Leave the option off to apply it.%s",
			key.Path, d.nearest(key))
	}
	switch {
	case key.Kind != Drop:
	case d.NoCloudControl:
		found = append(found, problem(events.CodeLeftOutWithoutRoute, "%s has no Cloud Control route, so a deploy without %s will be refused", d.Type, PreferOption(d.Type, key.Path)))
	case d.createOnly(key.Path):
		found = append(found, problem(events.CodeCreateOnlyLeftOut, "%s can only be set at creation, so applying it later will need a replacement", key.Path))
	}
	return found
}

// hasSecuritySetting looks at the keys inside a value. A bare Key is a tag's.
func hasSecuritySetting(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, hasSecuritySetting)
	case map[string]any:
		for key, item := range v {
			if key != "Key" && securityWord.MatchString(key) || hasSecuritySetting(item) {
				return true
			}
		}
	}
	return false
}

// createOnly reports whether a drop is, lies in, or sets something that only a new resource can take.
func (d Decision) createOnly(path string) bool {
	return slices.ContainsFunc(slices.Concat(schema.Lookup(d.Type).CreateOnly, coverage.Lookup(d.Type).Replace), func(fixed string) bool {
		return value.Under(path, fixed) || value.Under(fixed, path) && len(value.At(d.properties, fixed)) > 0
	})
}

// PreferOption is the exact option that leaves the paths of a type out.
func PreferOption(typeName string, paths ...string) string {
	var entries []string
	for _, path := range paths {
		entry := typeName + ":" + value.Escape(value.Split(path)[0])
		if !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return "--prefer-sdk-route " + strings.Join(entries, ",")
}

func (d Decision) nearest(key Key) string {
	facts := schema.Lookup(d.Type)
	if facts == nil || key.Kind != Unrecognized {
		return ""
	}
	segments := value.Split(key.Path)
	shape := facts.Root
	for _, segment := range segments[:len(segments)-1] {
		shape = shape.Child(segment)
	}
	if list := shape.As(schema.List); list != nil {
		shape = list.Items
	}
	if shape = shape.As(schema.Object); shape == nil {
		return ""
	}
	return Meant(segments[len(segments)-1], slices.Collect(maps.Keys(shape.Properties)))
}

// Meant returns " Did you mean X?" for the candidate that a name is a near miss of, and otherwise "".
func Meant(name string, candidates []string) string {
	if near := schema.Nearest(name, candidates); near != "" {
		return " Did you mean " + near + "?"
	}
	return ""
}

func problem(code, format string, args ...any) events.Problem {
	return events.Problem{Code: code, Message: fmt.Sprintf(format, args...)}
}
