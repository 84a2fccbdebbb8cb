// Package runtimeapi runs a bootstrap program as one Lambda instance, through the Lambda Runtime API.
package runtimeapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/aws/aws-lambda-go/lambda/messages"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"updraft/infra/sandbox/lambdamem"
)

// Instance is a lambda.Handler that starts its program on the first call. Calls must not overlap.
type Instance struct {
	// Path is absolute.
	Path string
	// Env is the program's whole environment, but for the address of the API.
	Env []string
	Log io.Writer

	process *process
}

type process struct {
	cmd    *exec.Cmd
	server *http.Server
	next   chan *invocation
	exited chan struct{}

	mu      sync.Mutex
	current *invocation
}

type invocation struct {
	lambdacontext.LambdaContext
	deadline time.Time
	payload  []byte
	// done has room for the one outcome.
	done chan outcome
}

type outcome struct {
	payload []byte
	err     error
}

// Invoke needs the deadline and the request id that lambdamem puts in ctx.
func (in *Instance) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	call := &invocation{payload: payload, done: make(chan outcome, 1)}
	call.deadline, _ = ctx.Deadline()
	if lc, ok := lambdacontext.FromContext(ctx); ok {
		call.LambdaContext = *lc
	}
	warm := in.process != nil
	if !warm {
		if err := in.start(); err != nil {
			return nil, messages.InvokeResponse_Error{Type: "Runtime.InvalidEntrypoint", Message: err.Error()}
		}
	}
	p, next := in.process, in.process.next
	for {
		select {
		case next <- call:
			next = nil
		case out := <-call.done:
			return out.payload, out.err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-p.exited:
			_ = in.Close()
			if len(call.done) > 0 { // a runtime reports a panic, and then exits
				out := <-call.done
				return out.payload, out.err
			}
			if warm && next != nil { // it had ended after an earlier call
				return in.Invoke(ctx, payload)
			}
			return nil, messages.InvokeResponse_Error{Type: lambdamem.Exited,
				Message: fmt.Sprintf("RequestId: %s Error: Runtime exited with error: %s", call.AwsRequestID, p.cmd.ProcessState)}
		}
	}
}

func (in *Instance) start() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := listener.Addr().String()
	p := &process{next: make(chan *invocation), exited: make(chan struct{})}
	// A file just written is busy while another goroutine's fork still holds it open.
	for try := 0; try == 0 || errors.Is(err, syscall.ETXTBSY) && try < 10; try++ {
		time.Sleep(time.Duration(try) * 10 * time.Millisecond)
		p.cmd = exec.Command(in.Path)
		p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = filepath.Dir(in.Path), in.Log, in.Log, time.Second
		p.cmd.Env = append(slices.Clone(in.Env), "AWS_LAMBDA_RUNTIME_API="+address, "LAMBDA_TASK_ROOT="+p.cmd.Dir)
		err = p.cmd.Start()
	}
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /2018-06-01/runtime/invocation/next", p.serveNext)
	mux.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/{kind}", p.serveOutcome)
	mux.HandleFunc("POST /2018-06-01/runtime/init/error", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(in.Log, r.Body) // the exit that follows fails the call
		w.WriteHeader(http.StatusAccepted)
	})
	p.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != address || r.Header.Get("Origin")+r.Header.Get("Sec-Fetch-Site") != "" {
			http.Error(w, "not for browsers", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})}
	go func() { _ = p.server.Serve(listener) }() // it ends with Close
	go func() {
		_ = p.cmd.Wait() // ProcessState has the reason
		close(p.exited)
	}()
	in.process = p
	return nil
}

func (p *process) serveNext(w http.ResponseWriter, r *http.Request) {
	select {
	case call := <-p.next:
		p.mu.Lock()
		p.current = call
		p.mu.Unlock()
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", call.AwsRequestID)
		w.Header().Set("Lambda-Runtime-Invoked-Function-Arn", call.InvokedFunctionArn)
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(call.deadline.UnixMilli(), 10))
		_, _ = w.Write(call.payload) // if the program has gone, its exit fails the call
	case <-r.Context().Done():
	}
}

func (p *process) serveOutcome(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil || p.current == nil || p.current.AwsRequestID != r.PathValue("id") {
		http.Error(w, "InvalidRequestID", http.StatusBadRequest)
		return
	}
	out := outcome{payload: body}
	if r.PathValue("kind") != "response" {
		failure := messages.InvokeResponse_Error{Type: "Unhandled", Message: string(body)}
		_ = json.Unmarshal(body, &failure) // a runtime may send any text
		out = outcome{err: failure}
	}
	p.current.done <- out
	p.current = nil
	w.WriteHeader(http.StatusAccepted)
}

// Close ends the program.
func (in *Instance) Close() error {
	p := in.process
	if p == nil {
		return nil
	}
	in.process = nil
	_ = p.cmd.Process.Kill() // it may have exited
	err := p.server.Close()
	<-p.exited
	return err
}
