package statemachine

import (
	"cmp"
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

// startedBy is the member of an input by which the console links an execution to its parent.
const startedBy = "AWS_STEP_FUNCTIONS_STARTED_BY_EXECUTION_ID"

// Definition returns the workflow in Amazon States Language. Every decision is made in Go: the states only
// carry out the `next` of a function's output.
func Definition(f Functions) string {
	control := func(arn string, timeout time.Duration) state {
		task := f.task(arn, "Then", false)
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
	return string(encode(machine{
		Comment: "Updraft: plan, run a lane for each resource that is ready, advance.",
		StartAt: "Run or child",
		States: map[string]state{
			// A child execution is one fan-out.
			"Run or child":   {Type: "Choice", Default: "Begin", Choices: []choice{given("$.child", "Fan out")}},
			"Lanes ended":    {Type: "Choice", Default: "Advance", Choices: []choice{given("$.child", "Back to parent")}},
			"Back to parent": {Type: "Pass", End: true, Parameters: encode(map[string]string{"partOf.$": "$." + startedBy})},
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
			"Fan out":    f.fork(1, "Lanes ended"),
			"Succeeded":  {Type: "Succeed", OutputPath: "$.summary"},
			"Refused":    fail,
			"RolledBack": fail,
			"Failed":     fail,
		},
	}))
}

func (f Functions) integration(name string) string {
	return "arn:" + cmp.Or(f.Partition, "aws") + ":states:::" + name
}

func (f Functions) task(arn, next string, warm bool) state {
	return state{
		Type: "Task", Resource: f.integration("lambda:invoke"), OutputPath: "$.Payload", Next: next,
		Parameters: encode(invocation{FunctionName: arn, Payload: payload{Input: "$", Execution: "$$.Execution", Warm: warm}}),
	}
}

// warmUp starts an instance of a function. It is only a saving, so it is not retried, and cannot fail or take long.
func (f Functions) warmUp(name, arn string) machine {
	call, cold := name+" warm-up", name+" stays cold"
	task := f.task(arn, "", true)
	task.End, task.TimeoutSeconds = true, 3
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

// lane does not fail with its step, because a failed iteration would abandon its running siblings.
func (f Functions) lane(depth int) *machine {
	name := func(state string) string { return state + " " + strconv.Itoa(depth) }
	resource := f.task(f.Resource, name("Then"), false)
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
	then := state{Type: "Choice", Default: name("Done"), Choices: []choice{
		given("$.failure.error", name("Show failure")),
		when(NextStep, name("Resource")), when(NextWait, name("Wait")), when(NextChild, name("Child")),
	}}
	lane := &machine{ProcessorConfig: &processorConfig{Mode: "INLINE"}, StartAt: name("Then"), States: map[string]state{
		name("Resource"):     resource,
		name("Show failure"): showFailure(name("Resource failed"), name("Then")),
		name("Child"):        f.child(name("Child lost")),
		name("Child lost"):   f.fence(name("Lost")),
		name("Wait"):         {Type: "Wait", SecondsPath: "$.wait", Next: name("Resource")},
		name("Lost"):         {Type: "Wait", Seconds: Seconds(Quiet), End: true},
		name("Done"):         {Type: "Succeed"},
	}}
	if depth < MaxDepth {
		then.Choices = append(then.Choices, when(NextFork, name("Fork")))
		lane.States[name("Fork")] = f.fork(depth+1, "")
	}
	lane.States[name("Then")] = then
	return lane
}

// showFailure passes through a Fail state, which the console draws in red, and catches it. What is caught has
// Error in place of error, so the lane does not come back here.
func showFailure(name, next string) state {
	fail := state{Type: "Fail", ErrorPath: "$.error", CausePath: "$.cause"}
	return state{
		Type: "Parallel", InputPath: "$.failure", Next: next, Branches: []machine{{StartAt: name, States: map[string]state{name: fail}}},
		Catch: []catcher{{ErrorEquals: []string{"States.ALL"}, ResultPath: json.RawMessage(`"$.failure"`), Next: next}},
	}
}

// child runs lanes in another execution of this workflow. A second start under its name starts nothing.
func (f Functions) child(lost string) state {
	return state{
		Type: "Task", Resource: f.integration("states:startExecution.sync:2"), ResultPath: json.RawMessage("null"), End: true,
		Parameters: encode(start{StateMachine: "$$.StateMachine.Id", Name: "$.child", Input: map[string]string{
			"child.$": "$.child", "lanes.$": "$.lanes", "parentRedrives.$": "$$.Execution.RedriveCount", startedBy + ".$": "$$.Execution.Id",
		}}),
		Retry: []retrier{{
			ErrorEquals:     []string{"StepFunctions.AWSStepFunctionsException", "StepFunctions.SdkClientException"},
			IntervalSeconds: 1, BackoffRate: 3, MaxAttempts: 2, JitterStrategy: "FULL",
		}},
		Catch: []catcher{{ErrorEquals: []string{"States.ALL"}, ResultPath: json.RawMessage("null"), Next: lost}},
	}
}

// fence ends a pass that has lost a child, since that one, or a child of its own, may still be running. There is no
// Catch: if the fence cannot be set, this execution fails, and is then itself a lost child or a dead run.
func (f Functions) fence(next string) state {
	task := f.task(f.Resource, next, false)
	task.Retry = []retrier{
		{ErrorEquals: []string{throttled}, IntervalSeconds: 1, BackoffRate: 2, MaxDelaySeconds: 30, MaxAttempts: 10, JitterStrategy: "FULL"},
		{ErrorEquals: []string{"States.ALL"}, IntervalSeconds: 2, BackoffRate: 2, MaxAttempts: 2},
	}
	return task
}

func given(path, state string) choice { return choice{Variable: path, IsPresent: true, Next: state} }

func when(next Next, state string) choice {
	return choice{Variable: "$.next", StringEquals: string(next), Next: state}
}
