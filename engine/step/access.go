package step

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"updraft/engine/journal"
	"updraft/engine/route"
	"updraft/events"
	"updraft/providers"
)

// accessSettles is how long a role or a policy has been seen to take before it is honoured, at most.
const accessSettles = 12 * time.Second

// lastChange is when the latest of some steps changed its resource, or zero.
func lastChange(results []*journal.Entry) (last time.Time) {
	for _, result := range results {
		if result.Succeeded() && result.Row.Action != events.ActionNone && result.Row.FinishedAt.After(last) {
			last = result.Row.FinishedAt
		}
	}
	return last
}

// heals reports whether a refusal may pass by itself: whatever it says, if access that the step rests on is new, or for a
// minute if it is a denial of the resource's own role, which another stack may just have changed.
func (x *execution) heals(e providers.Error) bool {
	if e.Class != providers.Terminal && e.Class != providers.Denied {
		return false
	}
	early := x.work.FailingSince.IsZero() || x.Now().Sub(x.work.FailingSince) < time.Minute
	return x.accessIsNew() || early && !route.Custom(x.step.Resource.Type) && x.deniedRole(e.Err) == anotherRole
}

type role int

const (
	unnamedRole role = iota
	provisioningRole
	anotherRole
)

var deniedSession = regexp.MustCompile(`:assumed-role/[^/\s]+/(\S+) is not authorized`)

// deniedRole tells whom an error says was denied. The provisioning role's session is named after the run, or its ends.
func (x *execution) deniedRole(err error) role {
	const kept = 32
	match, run := deniedSession.FindStringSubmatch(fmt.Sprint(err)), x.part.Context.Run
	switch {
	case match == nil:
		return unnamedRole
	case strings.HasPrefix(match[1], run[:min(len(run), kept)]):
		return provisioningRole
	}
	return anotherRole
}

func (x *execution) remedyForDenial(err error) string {
	switch x.deniedRole(err) {
	case provisioningRole:
		return "Give the provisioning role that permission"
	case anotherRole:
		return "Give the role that it names that permission"
	}
	return "Check that the provisioning role has that permission, and any role that the resource is given"
}

func (x *execution) accessIsNew() bool { return x.Now().Sub(x.accessChanged) < time.Minute }

// accessWait holds back a custom resource's first request. A handler that is denied once can stay denied for as long as
// its environment lives, and need not say why it failed.
func (x *execution) accessWait() time.Duration {
	if x.work.Attempt > 0 || x.work.Draft == nil || !route.Custom(x.work.Draft.Type) || x.accessChanged.IsZero() {
		return 0
	}
	return x.accessChanged.Add(accessSettles).Sub(x.Now())
}
