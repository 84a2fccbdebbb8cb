package statemachine

// An execution fails at 25,000 history events, so a pass is given no more work than fits in the worst case.
// Each step that it admits is paid for up front. A step that needs more calls draws a ticket from its
// execution's pool, and parks if there is none. Any execution of a pass may come to run all its steps.
const (
	historyLimit = 25_000

	// A Task is 5 events, and each retry 3 more; the Choice after it and a Wait are 2 each.
	callEvents = 5 + 3*(laneThrottleRetries+laneFailureRetries) + 2 + 2
	// A step also pays for an iteration, a first Choice, the lane's last state and its part of a Map and a group.
	// If it fails, it pays for a caught Fail state and one more Choice. The branch that runs a child is paid for by
	// the child's steps, whose own events are in another history.
	stepEvents = callEvents + 2 + 2 + 2 + 3 + 5 + 2

	// TicketCalls is how many calls one ticket pays for, and TicketEvents what they can cost.
	TicketCalls  = 4
	TicketEvents = TicketCalls * callEvents

	// ControlEvents is what one call of plan or advance is charged. The reserve covers their retries, and the warm-up.
	ControlEvents = 5 + 2 + 2 + 4 + 3*3
	// JoinEvents is charged with it, for the Choice after a fan-out that tells a run from a child.
	JoinEvents = 2
	reserve    = 1_500

	// minimumTickets keeps a pass worth starting.
	minimumTickets = 40

	// MaxWidth is the most lanes of one run, unless the installation allows fewer. It is half of Lambda's
	// default concurrency, and as many as fit in a payload.
	MaxWidth = 500
)

// Allowance is what one pass may do.
type Allowance struct{ Steps, Tickets, Events int }

// Allow sizes a pass over the given number of unfinished steps, in an execution that has used so many
// events. It reports false when the run should hand over to a fresh execution first.
func Allow(used, steps int) (Allowance, bool) {
	left := historyLimit - reserve - used
	admitted := min(steps, (left-minimumTickets*TicketEvents)/stepEvents)
	if admitted < 1 || admitted < steps && used > historyLimit/4 {
		return Allowance{}, false
	}
	events := admitted * stepEvents
	return Allowance{Steps: admitted, Tickets: (left - events) / TicketEvents, Events: events}, true
}

// Spent reports whether an execution must hand over before it waits again.
func Spent(used int) bool { return used > historyLimit-reserve }
