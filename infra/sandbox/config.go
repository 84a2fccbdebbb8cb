package sandbox

import (
	"context"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/providers"
	"updraft/schema"
)

// The installation that a sandbox holds.
const (
	Region      = "us-east-1"
	Bucket      = "updraft"
	StateBucket = Bucket + "-state"
)

// Notice is what a sandbox says of itself. Whatever starts one for a person shows it.
const Notice = "This is a simulation in memory: nothing is created in AWS, and success here does not prove success there."

// Config describes a sandbox. The zero value is a sandbox on a free port with no delays.
type Config struct {
	// Port is the port on 127.0.0.1; 0 takes any.
	Port int
	// Account is the URL of an emulator, such as moto, that serves the account in place of the embedded kumo.
	Account string
	// Bare sends that emulator even the requests that package moto would complete as they are.
	Bare bool
	// Latency is added to calls, events and transitions.
	Latency Latency
	// Log receives the sandbox's own remarks, such as an answer given in place of a custom resource.
	Log io.Writer
	// FunctionLog receives what the installation's functions and deployed functions write.
	FunctionLog io.Writer

	// Schema gives Cloud Control its types; the default is schema.Lookup.
	Schema func(typeName string) *schema.Type
	// Duration is how long a Cloud Control operation stays in progress; the default is no time.
	Duration func(typeName string, op providers.Op) time.Duration
	// FreshHandlers makes a new handler for every Lambda call.
	FreshHandlers bool
	// Binaries maps a function's name to a built bootstrap that runs in place of the in-process handler.
	Binaries map[string]string
	// LambdaConcurrency is the account's limit on calls at once; 0 is AWS's default of 1,000.
	LambdaConcurrency int
	// Concurrency is the installation's setting: the most steps of one run at once.
	Concurrency int
	// Periods replaces the period of a schedule, by its rule's name.
	Periods map[string]time.Duration
	// Deliver, if set, stands between a rule and its function. It may call deliver late, twice or never.
	Deliver func(rule string, event []byte, deliver func())
	// Virtual, if set, leaves out the port and the emulator, so that the sandbox can run under testing/synctest.
	Virtual *Virtual
}

// Virtual is what a simulation brings, so that all of a run follows from its seed. Every field is needed.
type Virtual struct {
	// Account answers the calls to the account, whose id is AccountID.
	Account   Handler
	AccountID string
	// Invoke stands before every call of the installation's functions. It is given the function's name.
	Invoke func(ctx context.Context, function string, payload []byte, next Invoker) ([]byte, error)
	// Retryer is the SDK clients', whose default draws its waits at random, and Jitter the workflow's.
	Retryer func() aws.Retryer
	Jitter  func() float64
}

// Invoker calls one function.
type Invoker func(ctx context.Context, payload []byte) ([]byte, error)

// Latency is a model of the time that AWS takes. Its figures are assumptions, not measurements.
type Latency struct {
	OutsideCall  time.Duration // a call from the command or any other client
	FunctionCall time.Duration // a call from a function, S3 included
	Event        time.Duration // from an upload, or an execution's end, to the call of its function
	Transition   time.Duration // entering a state
	Invoke       time.Duration // a Lambda call
	ColdStart    time.Duration // a new Lambda instance
}

// ModelLatency returns the figures of `updraft sandbox --latency`.
func ModelLatency() Latency {
	return Latency{
		OutsideCall:  100 * time.Millisecond,
		FunctionCall: 50 * time.Millisecond,
		Event:        time.Second,
		Transition:   25 * time.Millisecond,
		Invoke:       25 * time.Millisecond,
		ColdStart:    300 * time.Millisecond,
	}
}
