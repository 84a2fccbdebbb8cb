// Package states runs one Standard Step Functions state machine, written in a small subset of ASL.
//
// It refuses what it does not know and enforces AWS's limits. It opens no socket and waits only on channels
// and package time, so it runs under testing/synctest.
package states

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

// AWS's limits, from the Step Functions service quotas and API model.
const (
	maxEvents     = 25000
	maxData       = 256 << 10
	maxDefinition = 1 << 20
	maxName       = 80
	maxError      = 256
	maxCause      = 32768
	maxIterations = 40
	maxSeconds    = 99999999
	redriveWindow = 14 * 24 * time.Hour
)

// The statuses of an execution.
const (
	Running   = "RUNNING"
	Succeeded = "SUCCEEDED"
	Failed    = "FAILED"
	TimedOut  = "TIMED_OUT"
	Aborted   = "ABORTED"
)

// Definition is a parsed definition. It never changes, so many machines can share it.
type Definition struct {
	text string
	root *graph
}

// Parse checks a definition as AWS would, and also refuses whatever lies outside the subset.
func Parse(text string) (*Definition, error) {
	root, err := parseDefinition(text)
	if err != nil {
		return nil, fmt.Errorf("invalid state machine definition: %w", err)
	}
	return &Definition{text, root}, nil
}

// TaskError is an error of Config.Invoke that names itself. Any other is a Lambda.ServiceException.
type TaskError interface {
	error
	TaskError() (name, cause string)
}

// Config describes a state machine.
type Config struct {
	// ARN is arn:<partition>:states:<region>:<account>:stateMachine:<name>.
	ARN        string
	Definition *Definition
	// Invoke calls a Lambda function. Only Close cancels ctx: a call runs on after a stop or a task's timeout.
	// ExecutionName(ctx) tells whose call it is.
	Invoke func(ctx context.Context, function string, payload []byte) ([]byte, error)
	// Transition, if set, gives the delay before each state and each retry. Seeded, it orders the lanes.
	Transition func() time.Duration
	Timing     Timing
	// Random returns a number in [0, 1), for jitter. Calls of it and of Transition never overlap.
	Random func() float64
	// ChildFault, if set, is asked at each try to start a child execution.
	ChildFault func(name string) ChildFault
	// OnStatus, if set, is called on a goroutine of its own at each change of status, so in no set order.
	OnStatus func(Execution)
}

// Execution describes an execution at one moment.
type Execution struct {
	ARN, StateMachineARN, Name, Status string
	Input, Output, Error, Cause        string
	Started, Stopped, Redriven         time.Time
	RedriveCount                       int
}

// APIError is a refused request, with the code that AWS gives.
type APIError struct{ Code, Message string }

func (e *APIError) Error() string { return e.Code + ": " + e.Message }

type execution struct {
	Execution
	input   document
	history []Event
	root    frame
	cancel  context.CancelFunc
	// closed is closed when the status leaves RUNNING, and unwound when the interpreter has let go of root.
	closed, unwound chan struct{}
	// forks is the number of open branches beyond the first, and lastTask the latest start that a task was given.
	forks    int
	lastTask time.Time
}

// Machine is a state machine with its executions. It serves the Step Functions API.
type Machine struct {
	cfg                              Config
	partition, region, account, name string
	created                          time.Time
	ctx                              context.Context
	stop                             context.CancelFunc
	wg                               sync.WaitGroup

	mu          sync.Mutex
	byName      map[string]*execution
	executions  []*execution
	transitions int
}

// New returns a machine with no executions. Under synctest, call it inside the bubble.
func New(cfg Config) (*Machine, error) {
	arn := strings.Split(cfg.ARN, ":")
	if len(arn) != 7 || arn[2] != "states" || arn[5] != "stateMachine" || !validName(arn[6]) {
		return nil, fmt.Errorf("%q is not the ARN of a state machine", cfg.ARN)
	}
	if cfg.Definition == nil || cfg.Invoke == nil {
		return nil, errors.New("a state machine needs a Definition and Invoke")
	}
	if cfg.Random == nil {
		cfg.Random = rand.Float64
	}
	m := &Machine{cfg: cfg, partition: arn[1], region: arn[3], account: arn[4], name: arn[6], created: time.Now(), byName: map[string]*execution{}}
	m.ctx, m.stop = context.WithCancel(context.Background())
	return m, nil
}

// Close abandons the running executions, and returns when its goroutines, calls of Invoke included, have ended.
func (m *Machine) Close() {
	m.mu.Lock()
	m.stop()
	m.mu.Unlock()
	m.wg.Wait()
}

func (m *Machine) roleARN() string {
	return "arn:" + m.partition + ":iam::" + m.account + ":role/" + m.name + "-workflow"
}

func (m *Machine) executionARN(name string) string {
	return strings.Replace(m.cfg.ARN, ":stateMachine:", ":execution:", 1) + ":" + name
}

func validName(name string) bool {
	n := utf8.RuneCountInString(name)
	return n > 0 && n <= maxName && !strings.ContainsAny(name, "<>{}[]?*\"#%\\^|~`$&,;:/") &&
		!strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

// Start starts an execution. The name and input of one that still runs return that one.
func (m *Machine) Start(name, input string) (Execution, error) {
	if !validName(name) {
		return Execution{}, &APIError{"InvalidName", "Invalid Name: '" + name + "'"}
	}
	if len(input) > maxData {
		return Execution{}, &APIError{"ValidationException", "Value at 'input' must have length less than or equal to 262144"}
	}
	doc, err := parseDocument(input)
	if err != nil {
		return Execution{}, &APIError{"InvalidExecutionInput", "Invalid State Machine Execution Input: " + err.Error()}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return Execution{}, &APIError{"StateMachineDeleting", "The state machine is closed"}
	}
	if x := m.byName[name]; x != nil {
		if x.Status == Running && x.Input == input {
			return x.Execution, nil
		}
		return Execution{}, &APIError{"ExecutionAlreadyExists", "Execution Already Exists: '" + x.ARN + "'"}
	}
	x := &execution{
		Execution: Execution{ARN: m.executionARN(name), StateMachineARN: m.cfg.ARN, Name: name, Input: input, Started: time.Now()},
		input:     doc,
		root:      frame{state: m.cfg.Definition.root.StartAt, data: doc},
	}
	m.byName[name], m.executions = x, append(m.executions, x)
	x.append(Event{Type: "ExecutionStarted", Data: input})
	m.launch(x, 0) // AWS gives the first state's event the previous id 0
	return x.Execution, nil
}

// launch runs x from its root frame. The caller holds m.mu.
func (m *Machine) launch(x *execution, previous int) {
	ctx, cancel := context.WithCancel(m.ctx)
	earlier, unwound := x.unwound, make(chan struct{})
	x.Status, x.cancel, x.closed, x.unwound = Running, cancel, make(chan struct{}), unwound
	m.announce(x)
	b := &branch{m: m, x: x, ctx: ctx, previous: previous, redrives: x.RedriveCount}
	m.wg.Go(func() {
		defer close(unwound)
		if earlier != nil {
			<-earlier
		}
		root := m.cfg.Definition.root
		if root.TimeoutSeconds > 0 {
			timer := time.AfterFunc(seconds(root.TimeoutSeconds), func() {
				m.finish(ctx, x, TimedOut, Event{Type: "ExecutionTimedOut"})
			})
			defer timer.Stop()
		}
		f := b.sleep(m.cfg.Timing.Edge)
		if f == nil {
			f = b.run(root, &x.root)
		}
		if f = cmp.Or(b.sleep(m.cfg.Timing.Edge), f); f != nil {
			m.finish(ctx, x, Failed, Event{Type: "ExecutionFailed", PreviousID: b.previous, Error: f.name, Cause: f.cause})
		} else {
			m.finish(ctx, x, Succeeded, Event{Type: "ExecutionSucceeded", PreviousID: b.previous, Data: x.root.data.text})
		}
	})
}

// finish closes the run of x that has ctx, unless something else already has.
func (m *Machine) finish(ctx context.Context, x *execution, status string, last Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() == nil {
		m.end(x, status, last)
	}
}

// end closes a running execution. The caller holds m.mu.
func (m *Machine) end(x *execution, status string, last Event) {
	x.cancel()
	x.append(last)
	x.Status, x.Stopped, x.Output, x.Error, x.Cause = status, time.Now(), last.Data, last.Error, last.Cause
	close(x.closed)
	m.announce(x)
}

func (m *Machine) announce(x *execution) {
	if snapshot := x.Execution; m.cfg.OnStatus != nil && m.ctx.Err() == nil {
		m.wg.Go(func() { m.cfg.OnStatus(snapshot) })
	}
}

func (x *execution) append(e Event) int {
	e.ID, e.Time = len(x.history)+1, time.Now()
	x.history = append(x.history, e)
	return e.ID
}

// with calls do on the named execution, under the lock, and returns the execution as do left it.
func (m *Machine) with(name string, do func(*execution) error) (Execution, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	x := m.byName[name]
	if x == nil {
		return Execution{}, &APIError{"ExecutionDoesNotExist", "Execution Does Not Exist: '" + m.executionARN(name) + "'"}
	}
	err := do(x)
	return x.Execution, err
}

// Describe returns an execution, by name.
func (m *Machine) Describe(name string) (Execution, error) {
	return m.with(name, func(*execution) error { return nil })
}

// Stop aborts an execution. Its Lambda calls run on. Stopping a closed one changes nothing.
func (m *Machine) Stop(name, errorName, cause string) (Execution, error) {
	if utf8.RuneCountInString(errorName) > maxError || utf8.RuneCountInString(cause) > maxCause {
		return Execution{}, &APIError{"ValidationException", "The error may have 256 characters and the cause 32768"}
	}
	return m.with(name, func(x *execution) error {
		if x.Status == Running {
			m.end(x, Aborted, Event{Type: "ExecutionAborted", Error: errorName, Cause: cause})
		}
		return nil
	})
}

func (x *execution) whyNotRedrivable() string {
	switch {
	case x.Status == Running || x.Status == Succeeded:
		return "Execution is " + x.Status + " and cannot be redriven"
	case len(x.history) >= maxEvents-1:
		return "Execution history event limit exceeded"
	case time.Since(x.Stopped) > redriveWindow:
		return "Execution redrivable period exceeded"
	}
	return ""
}

// Redrive resumes an unsuccessful execution at the states where it ended. What succeeded is not run again.
func (m *Machine) Redrive(name string) (Execution, error) {
	return m.with(name, func(x *execution) error {
		if why := x.whyNotRedrivable(); why != "" {
			return &APIError{"ExecutionNotRedrivable", why}
		}
		if m.ctx.Err() != nil {
			return &APIError{"ExecutionNotRedrivable", "The state machine is closed"}
		}
		x.RedriveCount++
		x.Redriven, x.Stopped, x.Error, x.Cause = time.Now(), time.Time{}, "", ""
		m.launch(x, x.append(Event{Type: "ExecutionRedriven", PreviousID: len(x.history), Number: x.RedriveCount}))
		return nil
	})
}

// Wait returns an execution once it has closed.
func (m *Machine) Wait(ctx context.Context, name string) (Execution, error) {
	var closed chan struct{}
	if _, err := m.with(name, func(x *execution) error { closed = x.closed; return nil }); err != nil {
		return Execution{}, err
	}
	select {
	case <-closed:
		return m.Describe(name)
	case <-ctx.Done():
		return Execution{}, ctx.Err()
	case <-m.ctx.Done():
		return Execution{}, errors.New("the state machine is closed")
	}
}

// History returns an execution's events so far. The caller must not change them.
func (m *Machine) History(name string) (events []Event, err error) {
	_, err = m.with(name, func(x *execution) error { events = slices.Clip(x.history); return nil })
	return events, err
}

// Executions returns every execution, oldest first.
func (m *Machine) Executions() []Execution {
	m.mu.Lock()
	defer m.mu.Unlock()
	out := make([]Execution, len(m.executions))
	for i, x := range m.executions {
		out[i] = x.Execution
	}
	return out
}

// Transitions counts the states entered and the retries, over all executions.
func (m *Machine) Transitions() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.transitions
}

type executionKey struct{}

// ExecutionName returns the name of the execution whose task ctx comes from, or "".
func ExecutionName(ctx context.Context) string {
	name, _ := ctx.Value(executionKey{}).(string)
	return name
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
