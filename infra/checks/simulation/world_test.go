package simulation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/stretchr/testify/require"

	"updraft/infra/checks/audit"
	"updraft/infra/checks/internal/trial"
	"updraft/infra/sandbox"
	"updraft/infra/sandbox/states"
	"updraft/providers"
)

// setup is what a history depends on.
type setup struct {
	seed uint64
	// lag is the longest that a new resource stays invisible, and slow how long a Cloud Control create takes.
	lag, slow time.Duration
	// concurrency is the account's limit for Lambda.
	concurrency int
	// harsh adds the rates and delays of a model to the account. UPDRAFT_TEST_MODEL sets it for every history.
	harsh sandbox.Model
	// latency is added to the simulation's own.
	latency sandbox.Latency
	// branches, if set, is how many lanes a child execution begins with. With orphans, none is stopped with its parent.
	branches int
	orphans  bool
	// large leaves out the check after each call, which costs as much as the stack is big.
	large bool
	// expectViolations is for tests of the simulation itself.
	expectViolations bool
}

// world is one history: an installation, an account, and what goes wrong.
type world struct {
	setup
	t    *testing.T
	box  *sandbox.Sandbox
	user *trial.User
	// background holds calls that nobody waits for.
	background sync.WaitGroup

	// mu makes each call's effect, and the checks after it, one event. Nobody sleeps with it.
	mu      sync.Mutex
	account *account
	ledger  *ledger
	hooks
	seen map[string]int
	// invoking counts the calls of functions that have not ended, and events those that are on their way.
	invoking, events int
	// handling holds the steps that a handler is at, and doomed the tasks whose every retry fails.
	handling, doomed map[string]bool
	// passes has the latest pass that has had a call, by run.
	passes map[string]int
	// owed are the keys of the reports that uploads are to get.
	owed []string
	// requests are those that Cloud Control or the custom resources' handler has taken on, with the id that each gave.
	requests map[string]string
	// meddled is set once a resource has been changed behind its stack's back.
	meddled    bool
	trace      []string
	violations []string
	began      time.Time
}

// hooks are how a test interferes. They are called with the world's lock, and may be nil.
type hooks struct {
	// fault picks what goes wrong with a function's call to AWS. id is the same in every replay.
	fault func(c *sandbox.Call, id string) fault
	// intercept may answer a call in place of its service.
	intercept func(c *sandbox.Call) *sandbox.Response
	// rewrite may change the body of an answer.
	rewrite func(c *sandbox.Call, body []byte) []byte
	// deliveries gives the delay of each delivery of an event.
	deliveries func(rule, id string) []time.Duration
	// child picks what goes wrong with the start of a child execution.
	child func(id string) states.ChildFault
	// payload may change what a function is given.
	payload func(function, id string, payload []byte) []byte
}

// simulate runs one history on virtual time, and fails the test if a promise was broken in it.
func simulate(t *testing.T, s setup, history func(w *world)) (w *world) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w = &world{setup: s, t: t, seen: map[string]int{}, handling: map[string]bool{}, doomed: map[string]bool{}, passes: map[string]int{}, requests: map[string]string{}, began: time.Now()}
		w.ledger = newLedger(w)
		w.account = &account{
			things: map[string]*thing{}, byKey: map[string]*thing{}, deleted: map[string]time.Time{}, made: map[string]int{}, violate: w.violate, touch: w.touch,
			lag: func(id string) time.Duration { return w.upTo(s.lag, "lag "+id) },
		}
		var err error
		w.box, err = sandbox.Start(t.Context(), w.config())
		require.NoError(t, err)
		w.user = trial.New(w.box.AWSConfig(), sandbox.Bucket)
		calls := audit.Watch(w.box)
		w.box.Use(w.call)
		defer func() {
			require.NoError(t, w.box.Close())
			w.background.Wait()
			if err := calls.Faults(); err != nil {
				w.violations = append(w.violations, err.Error())
			}
			if len(w.violations) > 0 && !s.expectViolations {
				t.Errorf("seed %d:\n%s", s.seed, strings.Join(w.violations[:min(len(w.violations), 5)], "\n"))
			}
			if t.Failed() && os.Getenv("UPDRAFT_TEST_LOG") != "" {
				t.Log(strings.Join(w.trace, "\n"))
			}
		}()
		w.addStrangers()
		history(w)
	})
	return w
}

func (w *world) config() sandbox.Config {
	backoff := retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) { return time.Second << attempt / 2, nil })
	return sandbox.Config{
		Harsh:             cmp.Or(sandbox.Model(os.Getenv("UPDRAFT_TEST_MODEL")), w.harsh),
		LambdaConcurrency: w.concurrency, Latency: w.latency, Deliver: w.deliver, FreshHandlers: w.seed%4 == 3,
		Duration: func(_ string, op providers.Op) time.Duration { return w.takes(op) },
		Virtual: &sandbox.Virtual{
			Account: w.account.serve, AccountID: accountID, Invoke: w.invoke, ChildFault: w.childFault, Configure: cheapen,
			Jitter: func() float64 { return w.draw("jitter " + time.Now().String()) },
			Retryer: func() aws.Retryer {
				return retry.NewStandard(func(o *retry.StandardOptions) { o.Backoff, o.RateLimiter = backoff, ratelimit.None })
			},
		},
	}
}

// takes is how long an operation of Cloud Control does.
func (w *world) takes(op providers.Op) time.Duration {
	if op == providers.Create {
		return cmp.Or(w.slow, 200*time.Millisecond)
	}
	return 200 * time.Millisecond
}

// draw gives a number in [0, 1) that depends only on the seed and on what it is for. Goroutines that wake at
// one instant run in no set order, so nothing is drawn from a sequence.
func (w *world) draw(purpose string) float64 {
	sum := sha256.Sum256(fmt.Append(nil, w.seed, purpose))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}

func (w *world) upTo(longest time.Duration, purpose string) time.Duration {
	return time.Duration(w.draw(purpose) * float64(longest))
}

// identify numbers the occurrences of what. It needs the lock.
func (w *world) identify(what string) string {
	w.seen[what]++
	return fmt.Sprint(what, " #", w.seen[what])
}

// note adds to the trace. It needs the lock.
func (w *world) note(format string, args ...any) {
	if !w.large {
		w.trace = append(w.trace, fmt.Sprintf("%14.6f ", time.Since(w.began).Seconds())+fmt.Sprintf(format, args...))
	}
}

// violate records a broken promise. It needs the lock.
func (w *world) violate(format string, args ...any) {
	w.violations = append(w.violations, fmt.Sprintf("at %s: ", time.Since(w.began))+fmt.Sprintf(format, args...))
	w.note("VIOLATION: "+format, args...)
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) set(h hooks) { w.locked(func() { w.hooks = h }) }

func (w *world) deliver(rule string, event []byte, deliver func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := w.identify("event " + rule + subject(event))
	delays := []time.Duration{w.upTo(time.Second, id)}
	if w.deliveries != nil {
		delays = w.deliveries(rule, id)
	}
	for _, delay := range delays {
		w.events++
		time.AfterFunc(delay, func() {
			deliver()
			w.locked(func() { w.events-- })
		})
	}
}

// subject tells apart the events that one instant can have.
func subject(event []byte) string {
	var e struct{ Resources []string }
	_ = json.Unmarshal(event, &e) // a task's payload has none
	return fmt.Sprint(e.Resources)
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
