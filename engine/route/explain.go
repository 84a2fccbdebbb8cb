package route

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"updraft/events"
	"updraft/schema"
)

// Explanation is a decision in words. The problems have no logical id or line.
type Explanation struct{ Errors, Warnings, Notes []events.Problem }

var sensitive = regexp.MustCompile(`(?i)kms|key|policy|policies|encrypt|tls|ssl|sse[A-Z]?|certificate|authent`)

// Explain names every key that is not sent, and every key that changes the route.
func (d Decision) Explain() Explanation {
	var e Explanation
	if d.Unsupported {
		e.Errors = append(e.Errors, problem("UNSUPPORTED_TYPE",
			"AWS marks %s as NON_PROVISIONABLE, so Cloud Control cannot manage it, and it has no SDK provider. To try Cloud Control anyway, add --allow-unsupported-types %[1]s", d.Type))
	}
	if d.Route == events.CloudControl && schema.Lookup(d.Type) == nil {
		e.Warnings = append(e.Warnings, problem("UNKNOWN_TYPE",
			"%s is not in this release's table of types, so it is passed to Cloud Control unchecked.%s", d.Type, meant(d.Type, schema.Names())))
	}
	if routing := d.Paths(Routes); len(routing) > 0 {
		e.Notes = append(e.Notes, problem("VIA_CLOUD_CONTROL",
			"routed to Cloud Control, because the SDK provider for %s does not send %s. To stay on the SDK and leave that out of AWS, add %s",
			d.Type, strings.Join(routing, ", "), d.option(routing...)))
	}
	if d.Deferred {
		e.Notes = append(e.Notes, problem("ROUTE_DEFERRED", "the route is decided later, when the values that it reads are known"))
	}
	for _, key := range d.Keys {
		if key.Fate == Blocked {
			e.Errors = append(e.Errors, problem("UNSUPPORTED_PROPERTY",
				"the SDK provider for %s does not send %s, and Cloud Control cannot manage the type. Remove the property, or deploy without it by adding %s",
				d.Type, key.Path, d.option(key.Path)))
			continue
		}
		e.Warnings = append(e.Warnings, d.warnings(key)...)
	}
	return e
}

func (d Decision) warnings(key Key) []events.Problem {
	var found []events.Problem
	warn := func(code, format string, args ...any) { found = append(found, problem(code, format, args...)) }
	switch key.Fate {
	case Assigned:
		warn("READ_ONLY_PROPERTY", "%s is read-only: AWS assigns it, so it is not sent. Remove it from the template", key.Path)
	case Held:
		warn("UNCHANGED_UNRECOGNIZED_PROPERTY",
			"%s is not in the schema of %s and is not sent: it is unchanged since the SDK provider deployed the resource. Changing it sends the resource to Cloud Control.%s",
			key.Path, d.Type, d.nearest(key))
	case Stranded:
		warn("UNROUTABLE_PROPERTY", "%s is not in the schema of %s and is not sent: the type has no Cloud Control route.%s", key.Path, d.Type, d.nearest(key))
	case Preferred:
		if sensitive.MatchString(key.Path) {
			warn("SECURITY_PROPERTY_LEFT_OUT",
				"%s is NOT sent to AWS, as prefer-sdk-route asks. It looks like a security setting, so the resource may be less protected than the template says. Drop the option to apply it", key.Path)
		} else {
			warn("PROPERTY_LEFT_OUT", "%s is not sent to AWS, as prefer-sdk-route asks.%s", key.Path, d.nearest(key))
		}
		if d.NoCloudControl && key.Kind == Drop {
			warn("LEFT_OUT_WITHOUT_ROUTE", "%s has no Cloud Control route, so a deploy without %s will be refused", d.Type, d.option(key.Path))
		} else if facts := schema.Lookup(d.Type); facts != nil && schema.Covers(facts.CreateOnly, key.Path) {
			warn("CREATE_ONLY_LEFT_OUT", "%s can only be set at creation, so applying it later will need a replacement", key.Path)
		}
	case Routes, Carried:
		if key.Kind == Unrecognized {
			warn("UNRECOGNIZED_PROPERTY", "%s is not in this release's schema of %s. Cloud Control applies it if it is new, and rejects it if it is a typo.%s",
				key.Path, d.Type, d.nearest(key))
		}
		if routing := d.Paths(Routes); key.Named && len(routing) > 0 {
			warn("PREFER_SDK_ROUTE_NO_EFFECT", "prefer-sdk-route has no effect on %s, which is sent: %s also sends the resource to Cloud Control. To stay on the SDK, add %s",
				key.Path, strings.Join(routing, ", "), d.option(routing...))
		} else if key.Named {
			warn("PREFER_SDK_ROUTE_NO_EFFECT", "prefer-sdk-route has no effect on %s, which is sent: the resource is on Cloud Control already", key.Path)
		}
	}
	return found
}

// option is the exact option that leaves the paths out.
func (d Decision) option(paths ...string) string {
	var entries []string
	for _, path := range paths {
		top, _, _ := strings.Cut(path, ".")
		entries = append(entries, d.Type+":"+top)
	}
	return "--prefer-sdk-route " + strings.Join(slices.Compact(entries), ",")
}

func (d Decision) nearest(key Key) string {
	facts := schema.Lookup(d.Type)
	if facts == nil || key.Kind != Unrecognized {
		return ""
	}
	segments := strings.Split(key.Path, ".")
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
	return meant(segments[len(segments)-1], slices.Collect(maps.Keys(shape.Properties)))
}

func meant(name string, candidates []string) string {
	if near := schema.Nearest(name, candidates); near != "" {
		return " Did you mean " + near + "?"
	}
	return ""
}

func problem(code, format string, args ...any) events.Problem {
	return events.Problem{Code: code, Message: fmt.Sprintf(format, args...)}
}
