package statemachine

import (
	"encoding/json"
	"strconv"
	"time"
)

// Retries in a lane are few, because each costs history; advance takes up what a lane gives up.
const (
	laneThrottleRetries = 3
	laneFailureRetries  = 1
)

const throttled = "Lambda.TooManyRequestsException"

// Definition returns the workflow in Amazon States Language. Every decision is made in Go: the states only
// carry out the `next` of a function's output.
func Definition(f Functions) string {
	control := func(arn string, timeout time.Duration) state {
		task := f.task(arn, "Then")
		task.Retry = []retrier{
			{ErrorEquals: []string{throttled}, IntervalSeconds: 1, BackoffRate: 2, MaxDelaySeconds: 30, MaxAttempts: 60, JitterStrategy: "FULL"},
			{ErrorEquals: []string{"States.ALL"}, IntervalSeconds: Seconds(timeout + margin), BackoffRate: 1, MaxAttempts: 3},
		}
		// There is no Catch: if these run out, the execution fails with the cause, and sweep settles the run.
		return task
	}
	fail := state{Type: "Fail", ErrorPath: "$.summary.error", CausePath: "$.summary.cause"}
	first := control(f.Plan, PlanTimeout)
	first.Next, first.End = "", true
	definition, err := json.Marshal(machine{
		Comment: "Updraft: plan, run a lane for each resource that is ready, advance.",
		StartAt: "Begin",
		States: map[string]state{
			// The three functions start side by side, so a run waits for one cold start and not for three.
			"Begin": {Type: "Parallel", OutputPath: "$[0]", Next: "Then", Branches: []machine{
				{StartAt: "Plan", States: map[string]state{"Plan": first}}, f.warmUp("Resource", f.Resource), f.warmUp("Advance", f.Advance),
			}},
			"Plan again": control(f.Plan, PlanTimeout),
			"Advance":    control(f.Advance, AdvanceTimeout),
			"Then": {Type: "Choice", Default: "Failed", Choices: []choice{
				when(NextFork, "Fan out"), when(NextSucceeded, "Succeeded"), when(NextPlan, "Queued"),
				when(NextAdvance, "Pause"), when(NextRefused, "Refused"), when(NextRolledBack, "RolledBack"),
			}},
			"Queued":     {Type: "Wait", SecondsPath: "$.wait", Next: "Plan again"},
			"Pause":      {Type: "Wait", SecondsPath: "$.wait", Next: "Advance"},
			"Fan out":    f.fork(1, "Advance"),
			"Succeeded":  {Type: "Succeed", OutputPath: "$.summary"},
			"Refused":    fail,
			"RolledBack": fail,
			"Failed":     fail,
		},
	})
	if err != nil {
		panic(err) // only plain structs are encoded
	}
	return string(definition)
}

func (f Functions) task(arn, next string) state {
	partition := f.Partition
	if partition == "" {
		partition = "aws"
	}
	return state{
		Type: "Task", Resource: "arn:" + partition + ":states:::lambda:invoke", OutputPath: "$.Payload", Next: next,
		Parameters: &invocation{FunctionName: arn, Payload: payload{Input: "$", Execution: "$$.Execution"}},
	}
}

// warmUp starts an instance of a function. It is only a saving, so it is not retried, and cannot fail or take long.
func (f Functions) warmUp(name, arn string) machine {
	call, cold := name+" warm-up", name+" stays cold"
	task := f.task(arn, "")
	task.End, task.TimeoutSeconds, task.Parameters.Payload.Warm = true, 3, true
	task.Catch = []catcher{{ErrorEquals: []string{"States.ALL"}, ResultPath: json.RawMessage("null"), Next: cold}}
	return machine{StartAt: call, States: map[string]state{call: task, cold: {Type: "Succeed"}}}
}

// fork is a Map of lanes at a depth. Its results are discarded, since their sum counts against the payload limit.
func (f Functions) fork(depth int, next string) state {
	return state{
		Type: "Map", ItemsPath: "$.lanes", MaxConcurrency: mapWidth, ResultPath: json.RawMessage("null"),
		ItemProcessor: f.lane(depth), Next: next, End: next == "",
	}
}

// lane never fails, because a failed iteration would abandon its running siblings.
func (f Functions) lane(depth int) *machine {
	name := func(state string) string { return state + " " + strconv.Itoa(depth) }
	resource := f.task(f.Resource, name("Then"))
	// A throttled call never reached the handler. After any other error it may still be running, so both
	// the retry and the end of the lane wait until it cannot be.
	resource.Retry = []retrier{
		{ErrorEquals: []string{throttled}, IntervalSeconds: 1, BackoffRate: 3, MaxAttempts: laneThrottleRetries, JitterStrategy: "FULL"},
		{ErrorEquals: []string{"States.ALL"}, IntervalSeconds: Seconds(Quiet), BackoffRate: 1, MaxAttempts: laneFailureRetries},
	}
	resource.Catch = []catcher{
		{ErrorEquals: []string{throttled}, ResultPath: json.RawMessage("null"), Next: name("Done")},
		{ErrorEquals: []string{"States.ALL"}, ResultPath: json.RawMessage("null"), Next: name("Lost")},
	}
	then := state{Type: "Choice", Default: name("Done"), Choices: []choice{when(NextStep, name("Resource")), when(NextWait, name("Wait"))}}
	// A lane may start with a wait for its step's turn, or be a group that forks at once.
	lane := &machine{ProcessorConfig: &processorConfig{Mode: "INLINE"}, StartAt: name("Then"), States: map[string]state{
		name("Resource"): resource,
		name("Wait"):     {Type: "Wait", SecondsPath: "$.wait", Next: name("Resource")},
		name("Lost"):     {Type: "Wait", Seconds: Seconds(Quiet), End: true},
		name("Done"):     {Type: "Succeed"},
	}}
	if depth < MaxDepth {
		then.Choices = append(then.Choices, when(NextFork, name("Fork")))
		lane.States[name("Fork")] = f.fork(depth+1, "")
	}
	lane.States[name("Then")] = then
	return lane
}

func when(next Next, state string) choice {
	return choice{Variable: "$.next", StringEquals: string(next), Next: state}
}
