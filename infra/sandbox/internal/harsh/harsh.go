// Package harsh stands before an account, and has it throttle, lag and queue as package behaviour says. It treats
// every client alike, never sleeps, and has no clock but package time.
package harsh

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"updraft/infra/internal/behaviour"
	"updraft/infra/sandbox/internal/wire"
)

// Account remembers recent calls.
type Account struct {
	table behaviour.Account

	mu      sync.Mutex
	rates   map[string]*rate.Limiter
	lasting map[key]condition
	// roles has each function's role, and changes counts those of IAM.
	roles   map[string]string
	changes int
}

// condition is a fact that holds of one resource for a time.
type condition struct {
	behaviour.Fact
	until time.Time
	// replies are what a deleted resource still answers, by operation.
	replies map[string]*wire.Response
}

type key struct {
	effect        behaviour.Effect
	service, name string
}

// New returns an Account that has had no call.
func New(table behaviour.Account) *Account {
	return &Account{table: table, rates: map[string]*rate.Limiter{}, lasting: map[key]condition{}, roles: map[string]string{}}
}

// Rest forgets recent calls, as if a long time had passed.
func (a *Account) Rest() {
	a.mu.Lock()
	defer a.mu.Unlock()
	clear(a.rates)
	clear(a.lasting)
}

// call is a call at the moment that it takes effect, which is half way from began to ends.
type call struct {
	*wire.Call
	operation, subject string
	began, now, ends   time.Time
}

// Serve refuses a call, or has next answer it. takes is the time that the service spends on it, half of which has passed.
func (a *Account) Serve(sent *wire.Call, takes time.Duration, next wire.Handler) (r *wire.Response, throttled bool) {
	now := time.Now()
	c := call{sent, Operation(sent), subject(sent), now.Add(-takes / 2), now, now.Add(takes / 2)}
	if r = a.throttle(c); r != nil {
		return r, true
	}
	if c.Own {
		return next(sent), false
	}
	if r = a.refuse(c, next); r != nil {
		return r, false
	}
	replies := a.lastWords(c, next)
	if r = next(sent); r.OK() {
		a.note(c, r, replies)
		a.showUnready(c, r)
	}
	return r, false
}

func (c call) fail(f behaviour.Fact) *wire.Response {
	return c.Fail(f.Refusal.Status, f.Refusal.Code, f.Refusal.Message)
}

// throttle takes a token of each of the call's rates, or of none.
func (a *Account) throttle(c call) *wire.Response {
	facts := a.table.All(behaviour.Throttles, c.Service, c.operation)
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now() // under the lock, so that it never runs backwards
	for _, f := range facts {
		bucket := f.Bucket(c.operation)
		if a.rates[bucket] == nil {
			a.rates[bucket] = rate.NewLimiter(rate.Limit(f.Rate), f.Burst)
		}
		// A caller at exactly the rate must not fail by a rounding.
		if a.rates[bucket].TokensAt(now) < 1-1e-6 {
			return c.fail(f)
		}
	}
	for _, f := range facts {
		a.rates[f.Bucket(c.operation)].ReserveN(now, 1)
	}
	return nil
}

func (a *Account) holds(effect behaviour.Effect, service, name string, at time.Time) (condition, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.lasting[key{effect, service, name}]
	return s, at.Before(s.until)
}

// refuse answers a call that comes too early, or gives nil.
func (a *Account) refuse(c call, next wire.Handler) *wire.Response {
	if s, hidden := a.holds(behaviour.Invisible, c.Service, c.subject, c.now); hidden && c.operation != s.Calls {
		return c.fail(s.Fact)
	}
	if s, lingers := a.holds(behaviour.Lingers, c.Service, c.subject, c.now); lingers {
		if strings.HasPrefix(c.operation, "Create") {
			return c.fail(s.Fact)
		}
		if r := s.replies[c.operation]; r.OK() && !c.IsQuery() {
			return &wire.Response{Status: r.Status, Header: http.Header{"Content-Type": r.Header["Content-Type"]}, Body: replace(r, s.Fact)}
		}
	}
	if s, busy := a.holds(behaviour.Busy, c.Service, c.subject, c.now); busy && s.Refusal.Code != "" && changes(c.operation) {
		return c.fail(s.Fact)
	}
	if r := a.refuseLate(c, next); r != nil {
		return r
	}
	return a.takeTurn(c)
}

func changes(operation string) bool {
	return slices.ContainsFunc([]string{"Update", "Delete", "Increase", "Decrease", "Start", "Stop"}, func(verb string) bool { return strings.HasPrefix(operation, verb) })
}

// takeTurn refuses a change that began before the last change to its parent had ended.
func (a *Account) takeTurn(c call) *wire.Response {
	f, conflicts := a.table.First(behaviour.Conflicts, c.Service, c.operation)
	if !conflicts || c.subject == "" {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	k := key{behaviour.Conflicts, c.Service, c.subject}
	if c.began.Before(a.lasting[k].until) {
		return c.fail(f)
	}
	a.lasting[k] = condition{until: c.ends}
	return nil
}

// lastWords asks a resource that is about to be deleted what it would answer, since an emulator forgets it at once.
func (a *Account) lastWords(c call, next wire.Handler) map[string]*wire.Response {
	ask := func(target string, input any) *wire.Response {
		read := wire.NewJSON(c.Request.Context(), c.Service, target, input)
		read.Request.Host = c.Request.Host
		read.Request.Header.Set("Content-Type", "application/x-amz-json-1.0")
		return next(read)
	}
	switch c.operation {
	case "DeleteQueue":
		queue := map[string]any{"QueueUrl": fieldsOf(c.Body).QueueUrl, "AttributeNames": []string{"All"}}
		return map[string]*wire.Response{
			"GetQueueUrl":        ask("AmazonSQS.GetQueueUrl", map[string]string{"QueueName": c.subject}),
			"GetQueueAttributes": ask("AmazonSQS.GetQueueAttributes", queue),
			"ListQueueTags":      ask("AmazonSQS.ListQueueTags", queue),
		}
	case "DeleteTable":
		return map[string]*wire.Response{"DescribeTable": ask("DynamoDB_20120810.DescribeTable", map[string]string{"TableName": c.subject})}
	}
	return nil
}

// note starts what a call that succeeded sets off.
func (a *Account) note(c call, r *wire.Response, replies map[string]*wire.Response) {
	a.noteIAM(c)
	for _, effect := range []behaviour.Effect{behaviour.Invisible, behaviour.Lingers, behaviour.Busy} {
		f, applies := a.table.First(effect, c.Service, c.operation)
		if !applies {
			continue
		}
		name := c.subject
		if c.Service == "secretsmanager" {
			name = cmp.Or(fieldsOf(r.Body).Name, name) // the request may give an ARN
		} else if name == "" {
			name = cmp.Or(captures(minted, r.Body)...)
		}
		a.mu.Lock()
		k := key{effect, c.Service, name}
		// A create that is repeated makes nothing, so it hides nothing again.
		if _, known := a.lasting[k]; name != "" && (!known || effect != behaviour.Invisible) {
			a.lasting[k] = condition{f, c.ends.Add(f.Time), replies}
		}
		a.mu.Unlock()
	}
	if c.operation == "DeleteBucket" || c.operation == "DeleteQueue" {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.lasting, key{behaviour.Invisible, c.Service, c.subject})
	}
}

// showUnready rewrites the state in a reply that tells of a busy resource.
func (a *Account) showUnready(c call, r *wire.Response) {
	if c.Service == "s3" {
		return // an object may hold anything
	}
	for _, name := range captures(minted, r.Body) {
		if s, busy := a.holds(behaviour.Busy, c.Service, name, c.now); busy {
			r.Body = replace(r, s.Fact)
			r.Header.Del("X-Amz-Crc32")
		}
	}
}

func replace(r *wire.Response, f behaviour.Fact) []byte {
	return bytes.ReplaceAll(r.Body, []byte(f.Ready), []byte(f.Unready))
}
