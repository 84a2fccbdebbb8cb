// Package lambdamem models how Lambda runs a handler: instances, timeouts, throttling and error names.
//
// It opens no socket and waits only on channels and package time, so it runs under testing/synctest.
package lambdamem

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambda/messages"
	"github.com/aws/aws-lambda-go/lambdacontext"
)

// The errors that Lambda itself gives, as Step Functions names them.
const (
	TimedOut  = "Sandbox.Timedout"
	Exited    = "Runtime.ExitError"
	Throttled = "Lambda.TooManyRequestsException"
	NotFound  = "Lambda.ResourceNotFoundException"
)

const (
	defaultConcurrency = 1000
	maxPayload         = 6 << 20
)

// ErrClosed is the error of a call that Close cut off or that came after it.
var ErrClosed = errors.New("the Lambda model is closed")

// Error is a failed call. It marshals to Lambda's error payload.
type Error struct {
	Message string   `json:"errorMessage"`
	Type    string   `json:"errorType"`
	Stack   []string `json:"stackTrace,omitempty"`
}

func (e *Error) Error() string { return e.Type + ": " + e.Message }

// TaskError gives the Error and Cause that a Step Functions task fails with.
func (e *Error) TaskError() (name, cause string) {
	if strings.HasPrefix(e.Type, "Lambda.") {
		return e.Type, e.Message
	}
	payload, _ := json.Marshal(e) // strings always marshal
	return e.Type, string(payload)
}

// Function is code that can be called.
type Function struct {
	Timeout time.Duration
	// New makes an instance. One that is an io.Closer is closed when it is discarded.
	New func() lambda.Handler
}

// Config describes an account's Lambda.
type Config struct {
	// Functions are keyed by name.
	Functions map[string]Function
	// Concurrency is the most calls at once, over all functions; 0 is 1,000.
	Concurrency int
	// Fresh discards each instance after one call.
	Fresh bool
	// Overhead is added to each call, and ColdStart to one that needs a new instance.
	Overhead, ColdStart time.Duration
}

// Stats count what happened to one function.
type Stats struct {
	Calls, ColdStarts, Throttles, Errors int
	// Busy is the time that its finished calls took, cold starts included.
	Busy time.Duration
}

type function struct {
	Function
	idle []lambda.Handler
}

// Service runs functions.
type Service struct {
	cfg  Config
	ctx  context.Context
	stop context.CancelCauseFunc
	wg   sync.WaitGroup

	mu        sync.Mutex
	functions map[string]*function
	stats     map[string]*Stats
	running   int
	requests  int
}

// New returns a Service with no warm instance. Under synctest, call it inside the bubble.
func New(cfg Config) *Service {
	if cfg.Concurrency == 0 {
		cfg.Concurrency = defaultConcurrency
	}
	s := &Service{cfg: cfg, functions: map[string]*function{}, stats: map[string]*Stats{}}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	for name, f := range cfg.Functions {
		s.Put(name, f)
	}
	return s
}

// Put adds or replaces a function. Calls under way finish on the old code.
func (s *Service) Put(name string, f Function) {
	s.mu.Lock()
	var idle []lambda.Handler
	if old := s.functions[name]; old != nil {
		idle, old.idle = old.idle, nil
	} else {
		s.stats[name] = &Stats{}
	}
	s.functions[name] = &function{Function: f}
	s.mu.Unlock()
	discard(idle...)
}

// Cool discards every idle instance, so that the next calls start cold.
func (s *Service) Cool() {
	var idle []lambda.Handler
	s.mu.Lock()
	for _, f := range s.functions {
		idle, f.idle = append(idle, f.idle...), nil
	}
	s.mu.Unlock()
	discard(idle...)
}

// Stats returns the counts so far, by function.
func (s *Service) Stats() map[string]Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := make(map[string]Stats, len(s.stats))
	for name, st := range s.stats {
		out[name] = *st
	}
	return out
}

// Close cancels the calls under way and waits for their handlers to return.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop(ErrClosed)
	s.mu.Unlock()
	s.wg.Wait()
	s.Cool()
}

// Name returns the function's name in a name or an ARN, without any qualifier.
func Name(nameOrARN string) string {
	if _, rest, ok := strings.Cut(nameOrARN, ":function:"); ok {
		nameOrARN = rest
	}
	name, _, _ := strings.Cut(nameOrARN, ":")
	return name
}

// Invoke calls a function, by name or ARN, and waits for it. The error is an *Error or ErrClosed.
// As in AWS, a caller that goes away does not stop the handler: only the values of ctx reach it.
func (s *Service) Invoke(ctx context.Context, nameOrARN string, payload []byte) ([]byte, error) {
	if len(payload) > maxPayload {
		return nil, &Error{Type: "Lambda.RequestEntityTooLargeException", Message: "Request must be smaller than 6291456 bytes"}
	}
	c, err := s.admit(Name(nameOrARN))
	if err != nil {
		return nil, err
	}
	defer s.wg.Done()
	delay := s.cfg.Overhead
	if c.instance == nil {
		delay += s.cfg.ColdStart
	}
	if delay > 0 {
		timer := time.NewTimer(delay)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-s.ctx.Done():
			s.release(c, true, false)
			return nil, ErrClosed
		}
	}
	ctx = lambdacontext.NewContext(context.WithoutCancel(ctx),
		&lambdacontext.LambdaContext{AwsRequestID: c.request, InvokedFunctionArn: nameOrARN})
	return s.run(ctx, c, payload)
}

type call struct {
	name, request string
	began         time.Time
	function      *function
	instance      lambda.Handler
	ended         context.Context
	kill          context.CancelCauseFunc
}

func (s *Service) admit(name string) (*call, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.functions[name]
	switch {
	case s.ctx.Err() != nil:
		return nil, ErrClosed
	case f == nil:
		return nil, &Error{Type: NotFound, Message: "Function not found: " + name}
	case s.running >= s.cfg.Concurrency:
		s.stats[name].Throttles++
		return nil, &Error{Type: Throttled, Message: "Rate Exceeded. (Service: Lambda, Status Code: 429)"}
	}
	s.running++
	s.requests++
	s.stats[name].Calls++
	s.wg.Add(1)
	c := &call{name: name, began: time.Now(), function: f, request: fmt.Sprintf("00000000-0000-4000-8000-%012d", s.requests)}
	if n := len(f.idle); n > 0 {
		c.instance, f.idle = f.idle[n-1], f.idle[:n-1]
	} else {
		s.stats[name].ColdStarts++
	}
	return c, nil
}

// release frees the call's slot. It may touch the instance only if the handler has returned.
func (s *Service) release(c *call, returned, reusable bool) {
	s.mu.Lock()
	s.running--
	s.stats[c.name].Busy += time.Since(c.began)
	keep := reusable && !s.cfg.Fresh && s.functions[c.name] == c.function
	if keep {
		c.function.idle = append(c.function.idle, c.instance)
	}
	s.mu.Unlock()
	if returned && !keep {
		discard(c.instance)
	}
}

type outcome struct {
	payload []byte
	err     *Error
	crashed bool
}

func (s *Service) run(ctx context.Context, c *call, payload []byte) ([]byte, error) {
	ctx, c.kill = context.WithCancelCause(context.WithValue(ctx, callKey{}, c))
	defer c.kill(nil)
	defer context.AfterFunc(s.ctx, func() { c.kill(ErrClosed) })()
	deadline := time.Now().Add(c.function.Timeout)
	timedOut := &Error{Type: TimedOut, Message: fmt.Sprintf("RequestId: %s Error: Task timed out after %.2f seconds", c.request, c.function.Timeout.Seconds())}
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, timedOut)
	defer cancel()
	c.ended = ctx

	done := make(chan outcome)
	s.wg.Go(func() {
		out := c.handle(ctx, payload)
		if ctx.Err() != nil || !time.Now().Before(deadline) {
			discard(c.instance)
			return
		}
		select {
		case done <- out:
		case <-ctx.Done():
			discard(c.instance)
		}
	})
	var err error
	select {
	case out := <-done:
		s.release(c, true, !out.crashed)
		if out.err == nil {
			return out.payload, nil
		}
		err = out.err
	case <-ctx.Done():
		s.release(c, false, false)
		err = context.Cause(ctx)
	}
	s.mu.Lock()
	s.stats[c.name].Errors++
	s.mu.Unlock()
	return nil, err
}

// handle names errors and panics as aws-lambda-go's lambda/errors.go does.
func (c *call) handle(ctx context.Context, payload []byte) (out outcome) {
	defer func() {
		if v := recover(); v != nil {
			e := describe(v)
			e.Stack = strings.Split(strings.TrimSpace(string(debug.Stack())), "\n")
			out = outcome{err: e, crashed: true}
		}
	}()
	if c.instance == nil {
		c.instance = c.function.New()
	}
	result, err := c.instance.Invoke(ctx, payload)
	if err != nil {
		e := describe(err)
		return outcome{err: e, crashed: e.Type == Exited}
	}
	if len(result) > maxPayload {
		return outcome{err: &Error{Type: "Function.ResponseSizeTooLarge", Message: "Response payload size exceeded maximum allowed payload size"}}
	}
	// A handler made by lambda.NewHandler may use its buffer again.
	return outcome{payload: append([]byte(nil), result...)}
}

func describe(v any) *Error {
	if e, ok := v.(messages.InvokeResponse_Error); ok {
		return &Error{Type: e.Type, Message: e.Message}
	}
	t := reflect.TypeOf(v)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return &Error{Type: t.Name(), Message: fmt.Sprint(v)}
}

func discard(instances ...lambda.Handler) {
	for _, h := range instances {
		if c, ok := h.(io.Closer); ok {
			_ = c.Close() // the instance is gone either way
		}
	}
}

type callKey struct{}

// Ended reports whether ctx comes from a call that is over. Lambda would have frozen or killed its instance,
// so a transport refuses its requests, even those made with context.WithoutCancel.
func Ended(ctx context.Context) bool {
	c, ok := ctx.Value(callKey{}).(*call)
	return ok && c.ended.Err() != nil
}

// Kill ends the call that ctx comes from as a crashed process would: the caller gets Runtime.ExitError.
func Kill(ctx context.Context) {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		c.kill(&Error{Type: Exited, Message: "RequestId: " + c.request + " Error: Runtime exited with error: signal: killed"})
	}
}
