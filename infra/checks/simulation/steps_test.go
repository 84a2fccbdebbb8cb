package simulation

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
	"updraft/statemachine"
)

// record keeps the functions' calls of an operation, with the hooks in force.
func (w *world) record(operation string, h hooks) *[]*sandbox.Call {
	var calls []*sandbox.Call
	inner := h.intercept
	h.intercept = func(c *sandbox.Call) *sandbox.Response {
		if c.Operation == operation {
			calls = append(calls, c)
		}
		if inner != nil {
			return inner(c)
		}
		return nil
	}
	w.set(h)
	return &calls
}

// refusing answers an operation with an error for some time.
func refusing(operation string, lasts time.Duration, code, message string) func(*sandbox.Call) *sandbox.Response {
	until := time.Now().Add(lasts)
	return func(c *sandbox.Call) *sandbox.Response {
		if c.Operation != operation || time.Now().After(until) {
			return nil
		}
		return c.Fail(http.StatusBadRequest, code, message)
	}
}

func codes(problems []events.Problem) (codes []string) {
	for _, problem := range problems {
		codes = append(codes, problem.Code)
	}
	return codes
}

func took(report *events.Report) time.Duration { return report.FinishedAt.Sub(report.StartedAt) }

func clientToken(c *sandbox.Call) string {
	var in struct{ ClientToken string }
	_ = json.Unmarshal(c.Body, &in) // a test then finds no token
	return in.ClientToken
}

func TestS1AStepThatIsCalledAgainSendsTheSameRequest(t *testing.T) {
	simulate(t, setup{}, func(w *world) {
		creates := w.record("CreateResource", hooks{fault: once("CreateResource", fault{retried, true})})
		w.converge("Shop", wide(1, cloudControl))
		require.Len(w.t, *creates, 2)
		assert.NotEmpty(w.t, clientToken((*creates)[0]))
		assert.Equal(w.t, (*creates)[0].Body, (*creates)[1].Body)
	})
}

func TestS1AnAttemptAfterCloudControlFailedHasANewToken(t *testing.T) {
	simulate(t, setup{}, func(w *world) {
		failed := false
		creates := w.record("CreateResource", hooks{intercept: func(c *sandbox.Call) *sandbox.Response {
			if c.Operation != "CreateResource" || failed {
				return nil
			}
			failed = true
			return reply(json.RawMessage(`{"ProgressEvent":{"RequestToken":"t","OperationStatus":"FAILED","ErrorCode":"Throttling"}}`))
		}})
		w.converge("Shop", wide(1, cloudControl))
		require.Len(w.t, *creates, 2)
		assert.NotEqual(w.t, clientToken((*creates)[0]), clientToken((*creates)[1]))
	})
}

func TestS2ACreateWithNoTokenIsNotSentAgainButFoundByItsTag(t *testing.T) {
	simulate(t, setup{lag: 25 * time.Second}, func(w *world) {
		creates := w.record("CreateInternetGateway", hooks{fault: once("CreateInternetGateway", fault{reset, true})})
		w.converge("Shop", wide(1, noToken))
		assert.Len(w.t, *creates, 1)
	})
}

func TestS2ACreateThatCannotBeLookedForIsNamedAsAPossibleOrphan(t *testing.T) {
	w := simulate(t, setup{expectViolations: true}, func(w *world) {
		w.set(hooks{
			fault:     once("CreateInternetGateway", fault{reset, true}),
			intercept: refusing("DescribeInternetGateways", time.Hour, "UnauthorizedOperation", "You are not authorized"),
		})
		report := w.expect(w.deploy("Shop", wide(1, noToken)), events.RolledBack)
		require.Equal(w.t, []string{"POSSIBLE_ORPHAN"}, codes(report.Warnings))
		for owner := range w.account.made {
			assert.Contains(w.t, report.Warnings[0].Message, owner)
		}
	})
	assert.True(t, found(w, "lost: igw-"))
}

func TestS3ANameThatIsSomeoneElsesIsRefused(t *testing.T) {
	for _, kind := range []kind{fixedName, cloudControlNamed} {
		simulate(t, setup{}, func(w *world) {
			report := w.expect(w.deploy("Shop", wide(1, kind).with("R0", func(n *node) { n.taken = true })), events.RolledBack)
			assert.Equal(w.t, []string{"NAME_TAKEN"}, codes(report.Errors))
			assert.Empty(w.t, w.state("Shop").Resources)
		})
	}
}

func TestS3ANameThatIsTakenAfterTheIntentIsNotAdopted(t *testing.T) {
	for _, way := range []way{retried, exhausted} {
		simulate(t, setup{}, func(w *world) {
			var theirs *thing
			w.locked(func() {
				theirs = w.account.byKey[strangerMark]
				delete(w.account.byKey, strangerMark)
				delete(w.account.things, theirs.id)
			})
			strike := once("CreateQueue", fault{way, false})
			w.set(hooks{fault: func(c *sandbox.Call, id string) fault {
				if c.Operation == "CreateQueue" {
					w.account.add(theirs)
				}
				return strike(c, id)
			}})
			report := w.expect(w.deploy("Shop", wide(1, fixedName).with("R0", func(n *node) { n.taken = true })), events.RolledBack)
			assert.Equal(w.t, []string{"NAME_TAKEN"}, codes(report.Errors))
		})
	}
}

func TestS4NothingActsOnAStepWhoseCallMayStillRunButAThrottleIsRetriedAtOnce(t *testing.T) {
	simulate(t, setup{}, func(w *world) {
		w.set(hooks{fault: once("CreateInternetGateway", fault{runsOn, false})})
		assert.Greater(w.t, took(w.expect(w.deploy("Shop", wide(1, noToken)), events.Succeeded)), statemachine.ResourceTimeout)
		w.set(hooks{fault: once("CreateQueue", fault{throttled, false})})
		assert.Less(w.t, took(w.expect(w.deploy("Till", wide(1, fixedName)), events.Succeeded)), 5*time.Second)
	})
}

func TestS4WhatACallMakesAtItsLastMomentIsStillFound(t *testing.T) {
	for seed := range uint64(5) {
		simulate(t, setup{seed: seed, lag: 30 * time.Second}, func(w *world) {
			w.set(hooks{fault: once("CreateInternetGateway", fault{runsOn, false})})
			w.converge("Shop", wide(1, noToken))
		})
	}
}

func TestS5AStepWithNoResultStartsNothingThatNeedsIt(t *testing.T) {
	simulate(t, setup{}, func(w *world) {
		g := wide(2, noToken, fixedName).with("R1", func(n *node) { n.needs = []string{"R0"} })
		queues := w.record("CreateQueue", hooks{fault: func(c *sandbox.Call, _ string) fault {
			if c.Caller == sandbox.Resource && strings.Contains(c.Key, "/1/steps/00000/") {
				return fault{retried, false}
			}
			return fault{}
		}})
		report := w.expect(w.deploy("Shop", g), events.RolledBack)
		assert.Equal(w.t, []string{"NO_PROGRESS"}, codes(report.Errors))
		assert.Equal(w.t, events.ResourceNotStarted, report.Resources[1].Status)
		assert.Empty(w.t, *queues)
	})
}

func TestS6SettlingOnlyReadsOnTheSDKRouteAndReplaysTheTokenOnCloudControl(t *testing.T) {
	for operation, c := range map[string]struct {
		kind   kind
		sends  int
		status events.Status
	}{"CreateRouteTable": {token, 0, events.Failed}, "CreateResource": {cloudControl, 1, events.Succeeded}} {
		simulate(t, setup{}, func(w *world) {
			strike := once(operation, fault{retried, false})
			creates := w.record(operation, hooks{fault: func(c *sandbox.Call, id string) fault {
				f := strike(c, id)
				if f.way != "" {
					w.stopAll()
				}
				return f
			}})
			w.expect(w.deploy("Shop", wide(1, c.kind)), c.status)
			assert.Len(w.t, *creates, c.sends)
			assert.Len(w.t, w.state("Shop").Resources, c.sends)
		})
	}
}

func TestThrottlingAndPropagationAreWaitedOutWithNoLambdaHeld(t *testing.T) {
	for code, message := range map[string]string{"RequestLimitExceeded": "Request limit exceeded.", "InvalidParameterValue": "The role cannot be assumed"} {
		simulate(t, setup{}, func(w *world) {
			w.set(hooks{intercept: refusing("CreateInternetGateway", 2*time.Minute, code, message)})
			report := w.deploy("Shop", wide(1, noToken))
			time.Sleep(40 * time.Second) // the first waits are short, and a call sits them out
			busy := 0
			for range 80 {
				time.Sleep(time.Second)
				w.locked(func() { busy += min(w.invoking, 1) })
			}
			w.expect(report, events.Succeeded)
			assert.Less(w.t, busy, 5, "seconds in which a function ran")
		})
	}
}

func TestRetriesHaveABudget(t *testing.T) {
	simulate(t, setup{}, func(w *world) {
		w.set(hooks{intercept: refusing("CreateQueue", 24*time.Hour, "InvalidParameterValue", "The role cannot be assumed")})
		report := w.expect(w.deploy("Shop", wide(1, fixedName)), events.RolledBack)
		assert.Equal(w.t, []string{"RETRIES_EXHAUSTED"}, codes(report.Errors))
		assert.Less(w.t, took(report), 5*time.Minute)
	})
}

func TestAMissingPermissionFailsSoonAndNamesTheAction(t *testing.T) {
	simulate(t, setup{}, func(w *world) {
		w.set(hooks{intercept: refusing("CreateQueue", time.Hour, "AccessDenied", "Access to the resource is denied")})
		report := w.expect(w.deploy("Shop", wide(1, fixedName)), events.RolledBack)
		require.Equal(w.t, []string{"ACCESS_DENIED"}, codes(report.Errors))
		assert.Contains(w.t, report.Errors[0].Message, "sqs:CreateQueue")
		assert.Less(w.t, took(report), 5*time.Second)
	})
}

func TestAResourcePastItsDeadlineFailsAndIsNotLost(t *testing.T) {
	simulate(t, setup{}, func(w *world) {
		w.set(hooks{intercept: refusing("CreateQueue", time.Hour, "RequestThrottled", "Rate exceeded")})
		report := w.expect(w.deploy("Shop", wide(1, fixedName), "resource-timeout=2m"), events.RolledBack)
		assert.InDelta(w.t, 2.5, took(report).Minutes(), 0.6)
	})
	// Cloud Control's handlers have two hours, which raises the deadline.
	simulate(t, setup{slow: 150 * time.Minute}, func(w *world) {
		report := w.expect(w.deploy("Shop", wide(1, cloudControl), "resource-timeout=2m"), events.Succeeded)
		assert.Greater(w.t, took(report), 2*time.Hour)
	})
}

func TestADeleteOfWhatIsNotYetVisibleIsNotTakenForDone(t *testing.T) {
	simulate(t, setup{lag: 29 * time.Second}, func(w *world) {
		w.converge("Shop", wide(9, generatedName, noToken, token))
		w.clear("Shop")
		assert.True(w.t, slices.ContainsFunc(w.trace, func(line string) bool { return strings.Contains(line, " Delete") && strings.HasSuffix(line, ": 400") }))
	})
}
