// Package behaviour says, as data, how a real account throttles, lags and queues. The sandbox acts it out, and the
// benchmark computes its limits from it. Nothing here comes from the product, which it is there to judge.
package behaviour

import (
	"path"
	"slices"
	"strings"
	"time"
)

// Effect is what a row does to its calls.
type Effect int

const (
	// Throttles refuses the calls beyond a rate.
	Throttles Effect = iota
	// Conflicts refuses a change while another change to the same parent is under way.
	Conflicts
	// LateRole refuses a call that names a role which is too new.
	LateRole
	// LatePolicy refuses a call that needs a policy of a function's role which is too new.
	LatePolicy
	// Invisible denies, for a time after the call, that what it made exists.
	Invisible
	// Lingers keeps a name taken for a time after the call has deleted its resource.
	Lingers
	// Busy shows a resource as not ready for a time after the call.
	Busy
	// Handler is the time of Cloud Control's create. The row's Calls are resource types.
	Handler
)

// Figure is a row's value in one model.
type Figure struct {
	// Rate is in calls a second, and Burst is how many may come at once.
	Rate  float64
	Burst int
	Time  time.Duration
	// Rarely, if set, takes the place of Time once in Rarity times.
	Rarely time.Duration
}

// Rarity is how seldom Figure.Rarely applies.
const Rarity = 20

// Refusal is an error as a service gives it.
type Refusal struct {
	Status        int
	Code, Message string
}

// Row is one fact about AWS.
type Row struct {
	Effect Effect
	// Service is a signing name, or * for any.
	Service string
	// Calls and Except are patterns of operations, as for path.Match, with spaces between them.
	Calls, Except string
	// Each gives every operation a rate of its own. Otherwise they share it.
	Each bool
	// Ready and Unready are how the service's replies spell the two states of a Busy resource.
	Ready, Unready string
	Refusal        Refusal
	Typical, Slow  Figure
	Source         string
}

// Fact is a row with the figure of one model.
type Fact struct {
	Row
	Figure
}

// Bucket names the rate that an operation of a Throttles row draws on.
func (f Fact) Bucket(operation string) string {
	if f.Each {
		return f.Service + " " + operation
	}
	return f.Service + " " + f.Calls
}

// Account is the table in one model. The zero value has no facts.
type Account struct{ facts []Fact }

// Typical is an account in us-east-1 on an ordinary day.
func Typical() Account { return choose(func(r Row) Figure { return r.Typical }) }

// Slow has the lowest regional rates and the longest times.
func Slow() Account { return choose(func(r Row) Figure { return r.Slow }) }

func choose(figure func(Row) Figure) (a Account) {
	for _, row := range table() {
		a.facts = append(a.facts, Fact{row, figure(row)})
	}
	return a
}

// All returns the facts of an effect that cover a call, in the table's order.
func (a Account) All(effect Effect, service, operation string) (found []Fact) {
	for i := range a.facts {
		if f := &a.facts[i]; f.Effect == effect && (f.Service == service || f.Service == "*") && matches(f.Calls, operation) && !matches(f.Except, operation) {
			found = append(found, *f)
		}
	}
	return found
}

// First returns the first of All, or else the zero Fact and false.
func (a Account) First(effect Effect, service, operation string) (Fact, bool) {
	if found := a.All(effect, service, operation); len(found) > 0 {
		return found[0], true
	}
	return Fact{}, false
}

// HandlerTime is how long Cloud Control takes to create a type, or to update or delete it.
func (a Account) HandlerTime(typeName string, creates bool) time.Duration {
	if !creates {
		typeName = "" // Only creates have been measured.
	}
	fact, _ := a.First(Handler, "cloudcontrolapi", typeName)
	return fact.Time
}

func matches(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a test checks the patterns
		return matched
	})
}
