package sandbox

import (
	"fmt"
	"math"
	"strings"
	"time"

	"updraft/infra/internal/behaviour"
	"updraft/infra/sandbox/states"
)

// Model names a set of figures for AWS. They are chosen from what others have measured; docs/sandbox.md has the sources.
type Model string

const (
	// Typical has medians, and the rates of us-east-1.
	Typical Model = "typical"
	// Slow has the slow end of each figure, and a ceiling on the task starts of a wide execution.
	Slow Model = "slow"
)

// ParseModel refuses a name that is no model's.
func ParseModel(name string) (Model, error) {
	if m := Model(name); m == Typical || m == Slow {
		return m, nil
	}
	return "", fmt.Errorf("there is no model %q: choose %s or %s", name, Typical, Slow)
}

func (m Model) account() (behaviour.Account, error) {
	switch m {
	case "":
		return behaviour.Account{}, nil
	case Slow:
		return behaviour.Slow(), nil
	}
	_, err := ParseModel(string(m))
	return behaviour.Typical(), err
}

// Latency is a model of the time that AWS takes.
type Latency struct {
	OutsideCall  time.Duration // added to a call from the command or any other client
	FunctionCall time.Duration // added to a call from a function
	Event        time.Duration // from an upload, or an execution's end, to the call of its function
	Transition   time.Duration // entering a state
	Invoke       time.Duration // a Lambda call
	ColdStart    time.Duration // a new Lambda instance

	ObjectRead, ObjectWrite time.Duration // a call about an object in S3, or a listing
	Read, Write             time.Duration // any other call
	LongWrite               time.Duration // CreateBucket and CreateFunction

	Edge                  time.Duration // an execution's start, and again its end
	BeforeTask, AfterTask time.Duration // what Step Functions takes around a task's call
	Child                 time.Duration // a child execution, beyond its own time
	TaskGap               time.Duration // between two task starts of one execution
	Ceiling               time.Duration // if set, that gap is Ceiling × k^0.6 once k, the open branches, is over 13
}

// ModelLatency returns the figures of `updraft sandbox --latency`.
func ModelLatency() Latency { return Typical.Latency() }

// Latency returns the model's times. What is no model takes none.
func (m Model) Latency() Latency {
	const ms = time.Millisecond
	switch m {
	case Typical:
		return Latency{
			OutsideCall: 50 * ms, Event: time.Second, Invoke: 60 * ms, ColdStart: 400 * ms,
			ObjectRead: 30 * ms, ObjectWrite: 60 * ms, Read: 50 * ms, Write: 200 * ms, LongWrite: time.Second,
			Edge: 35 * ms, BeforeTask: 75 * ms, AfterTask: 25 * ms, Child: time.Second, TaskGap: 10 * ms,
		}
	case Slow:
		return Latency{
			OutsideCall: 50 * ms, Event: 5 * time.Second, Invoke: 66 * ms, ColdStart: time.Second,
			ObjectRead: 60 * ms, ObjectWrite: 120 * ms, Read: 100 * ms, Write: 500 * ms, LongWrite: 2 * time.Second,
			Edge: 35 * ms, BeforeTask: 112 * ms, AfterTask: 32 * ms, Child: 3 * time.Second, TaskGap: 10 * ms, Ceiling: 29 * ms,
		}
	}
	return Latency{}
}

// Call is the time that a service spends on an operation.
func (l Latency) Call(service, operation string) time.Duration {
	object := service == "s3" && !strings.Contains(operation, "Configuration") && (strings.Contains(operation, "Object") || strings.Contains(operation, "Upload"))
	switch {
	case object && IsRead(operation):
		return l.ObjectRead
	case object:
		return l.ObjectWrite
	case IsRead(operation):
		return l.Read
	}
	switch operation {
	case "AssumeRole", "StartExecution", "Invoke", "Publish", "PutEvents": // these change no resource
		return l.Read
	case "CreateBucket", "CreateFunction":
		return l.LongWrite
	}
	return l.Write
}

// Hop is the time from one handler's end to the next one's start, when that is warm.
func (l Latency) Hop() time.Duration { return l.AfterTask + l.BeforeTask + l.Invoke }

// Gap is the least time between two task starts of an execution with k open branches.
func (l Latency) Gap(k int) time.Duration {
	if k <= 13 {
		return l.TaskGap
	}
	return max(l.TaskGap, time.Duration(float64(l.Ceiling)*math.Pow(float64(k), 0.6)))
}

func (l Latency) timing() states.Timing {
	timing := states.Timing{Edge: l.Edge, BeforeTask: l.BeforeTask, AfterTask: l.AfterTask, Child: l.Child}
	if l.TaskGap+l.Ceiling > 0 {
		timing.Gap = l.Gap
	}
	return timing
}
