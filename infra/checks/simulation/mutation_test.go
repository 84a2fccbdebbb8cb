package simulation

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/infra/sandbox"
)

// dropping answers the writes that it selects as if they had been stored.
func dropping(selects func(c *sandbox.Call) bool) func(c *sandbox.Call) *sandbox.Response {
	return func(c *sandbox.Call) *sandbox.Response {
		if c.Operation != "PutObject" || !selects(c) {
			return nil
		}
		return &sandbox.Response{Status: http.StatusOK, Header: http.Header{"Etag": {`"dropped"`}}}
	}
}

func found(w *world, violation string) bool {
	return slices.ContainsFunc(w.violations, func(text string) bool { return strings.Contains(text, violation) })
}

func TestWithoutTheIntentAResourceIsLostAndMadeTwice(t *testing.T) {
	t.Parallel()
	w := simulate(t, setup{expectViolations: true}, func(w *world) {
		w.set(hooks{
			intercept: dropping(func(c *sandbox.Call) bool { return bytes.Contains(c.Body, []byte(`"kind":"intent"`)) }),
			fault:     once("CreateInternetGateway", fault{retried, true}),
		})
		w.deploy("Shop", wide(1, noToken))
		w.rest()
	})
	assert.True(t, found(w, "lost: igw-"), w.violations)
	assert.True(t, found(w, "made twice"), w.violations)
}

func TestWithoutTheClaimAStepIsStartedTwice(t *testing.T) {
	t.Parallel()
	join := wide(8, noToken)
	last := node{name: "Last", kind: noToken, note: "a"}
	for _, n := range join.nodes {
		last.needs = append(last.needs, n.name)
	}
	join.nodes = append(join.nodes, last)
	caught := 0
	for seed := range uint64(10) {
		w := simulate(t, setup{seed: seed, expectViolations: true}, func(w *world) {
			w.set(hooks{intercept: dropping(func(c *sandbox.Call) bool { return strings.Contains(c.Key, "/claims/") })})
			w.deploy("Shop", join)
			w.rest()
		})
		if found(w, "two handlers") {
			caught++
		}
		simulate(t, setup{seed: seed}, func(w *world) { w.converge("Shop", join) })
	}
	assert.Positive(t, caught)
}

// once strikes the first call of an operation.
func once(operation string, f fault) func(*sandbox.Call, string) fault {
	return func(c *sandbox.Call, _ string) (now fault) {
		if c.Operation == operation {
			now, f = f, fault{}
		}
		return now
	}
}
