package main

import (
	"time"

	"updraft/infra/sandbox"
)

// mostMemory is the target for every function at largeStack resources.
const mostMemory = 256 * megabyte

// target is what one operation of a scenario is held to. A field is 0 where it has no target.
type target struct {
	seconds float64
	// lead is how many times as fast as the peer it must be.
	lead float64
	// throttled is the share of its calls to the account that the throttled ones must stay under.
	throttled float64
}

func targetOf(model sandbox.Model, s scenario, op operation, l limit) target {
	factor, fixed, perHop := 1.05, 4*time.Second, 300*time.Millisecond
	t := target{lead: s.lead[op], throttled: 0.05}
	if model == sandbox.Slow {
		factor, fixed, perHop = 1.25, 20*time.Second, 600*time.Millisecond
		t = target{lead: s.slowLead[op], throttled: 0.10}
	}
	if op == create || op == destroy {
		t.seconds = factor*l.time.Seconds() + (fixed + time.Duration(l.hops)*perHop).Seconds()
	}
	if s.stacks > 1 {
		t.throttled = 0
	}
	return t
}

// judge names the targets that a result misses, and counts those that it could be held to. lead is 0 with no peer.
func (t target) judge(seconds, lead, throttled float64) (missed []string, judged int) {
	for _, c := range []struct {
		name           string
		applies, holds bool
	}{
		{"time", t.seconds > 0, seconds <= t.seconds},
		{"lead", t.lead > 0 && lead > 0, lead >= t.lead},
		{"throttled", t.throttled > 0, throttled < t.throttled},
	} {
		if c.applies {
			if judged++; !c.holds {
				missed = append(missed, c.name)
			}
		}
	}
	return missed, judged
}
