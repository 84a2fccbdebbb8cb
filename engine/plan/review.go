package plan

import (
	"slices"
	"strconv"
	"strings"

	"updraft/engine/internal/security"
	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
)

// shortestPreview is the least length of a text for which a reviewer is shown more than that it is not known yet.
const shortestPreview = 200

// review notes what a reviewer must see of a predicted change: its security changes, and what is known of the long
// texts that it cannot give yet.
func (p *planner) review(step *Step, verdict *Verdict, f *forecast) {
	if verdict.Action == events.ActionNone {
		return
	}
	sketched, _ := template.Sketch(verdict.Sent, map[string]any(step.Resource.Properties), f.sketching).(map[string]any)
	p.noteSecurity(step.Resource.Address, inForce(step.Prior), security.Resource{Type: step.Resource.Type, Properties: sketched})
	for i, change := range verdict.Changes {
		before, _ := change.Before.(string)
		if len(before) < shortestPreview && !strings.HasPrefix(before, "{") || change.After != events.UnknownText {
			continue
		}
		// A text that is all one other resource's value has nothing more to show.
		if text, _ := valueAt(sketched, change.Path).(string); !strings.HasPrefix(text, "${") || strings.Index(text, "}") < len(text)-1 {
			verdict.Changes[i].Preview = text
		}
	}
}

// sketcher answers as a forecast does, but leaves no trace in it and reads no resource.
type sketcher struct{ *forecast }

func (s sketcher) detached() *forecast {
	f := *s.forecast
	f.World.Attributes = nil
	return &f
}

func (s sketcher) Ref(address string) (any, error) { return s.detached().Ref(address) }

func (s sketcher) Attribute(address, name string) (any, error) {
	return s.detached().Attribute(address, name)
}

// valueAt follows the path of a change, which has list indexes.
func valueAt(v any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		list, _ := v.([]any)
		fields, _ := v.(map[string]any)
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			v = list[i]
		} else {
			v = fields[key]
		}
	}
	return v
}

// inForce is a resource as the account is known to have it.
func inForce(record *state.Record) security.Resource {
	if record == nil || record.Missing || record.Unfinished {
		return security.Resource{}
	}
	return security.Resource{Type: record.Type, Properties: SentOf(record)}
}

func (p *planner) noteSecurity(address string, before, after security.Resource) {
	changes := security.Compare(before, after)
	if len(changes) == 0 {
		return
	}
	// A value can become secret, and then its record still has it unmarked.
	redactor := value.NewRedactor(p.Secrets, before.Properties, after.Properties)
	for _, change := range changes {
		change.LogicalID, change.Summary = address, redactor.Text(change.Summary)
		p.header.Security = append(p.header.Security, change)
	}
}

// finishSecurity adds what goes with the deleted resources, and puts what opens to the public first. A resource
// that is retained keeps its grants.
func (p *planner) finishSecurity(records map[string]*state.Record) {
	for _, row := range p.header.Rows {
		if row.Action == events.ActionDelete {
			p.noteSecurity(row.LogicalID, inForce(records[row.LogicalID]), security.Resource{})
		}
	}
	rank := func(c events.SecurityChange) int {
		if c.Kind == events.SecurityPublic && c.Widens {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(p.header.Security, func(a, b events.SecurityChange) int { return rank(a) - rank(b) })
	if p.header.Security == nil {
		p.header.Security = []events.SecurityChange{}
	}
}

// WidensAccess reports whether the plan can give more access than there was.
func (h *Header) WidensAccess() bool {
	return slices.ContainsFunc(h.Security, func(c events.SecurityChange) bool { return c.Widens })
}
