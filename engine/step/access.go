package step

import (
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

// heals reports whether a refusal may pass by itself, whatever it says, because access that the step rests on is new.
func (x *execution) heals(class providers.Class) bool {
	return (class == providers.Terminal || class == providers.Denied) && x.accessIsNew()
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
