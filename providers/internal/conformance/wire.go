package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"updraft/providers/internal/kit"
)

// exchange is one SDK call, with all its attempts.
type exchange struct {
	operation, input string
	output           middleware.InitializeOutput
	err              error
	attempts         int
	body             []byte
}

func (e *exchange) changes() bool { return !kit.OnlyReads(e.operation) }

// wire sits between a provider and the account. It records calls, loses replies, stands in for calls that the
// emulator lacks, and plays a recording back.
type wire struct {
	mutex   sync.Mutex
	calls   []*exchange
	lacking []string
	// afterCall, if set, follows each call that the emulator accepted.
	afterCall func(input any) error
	// lose, if positive, counts down the calls that change something to the one whose reply is lost.
	lose int
	// With replaying set, calls are answered from script until one differs from it.
	replaying, diverged bool
	script              []*exchange
}

var errDiverged = errors.New("the request differs from the recording")

type exchangeKey struct{}

func (w *wire) attach(cfg aws.Config) aws.Config {
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), func(stack *middleware.Stack) error {
		return errors.Join(
			stack.Initialize.Add(middleware.InitializeMiddlewareFunc("Record", w.record), middleware.Before),
			stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("Tamper", w.tamper), middleware.After),
		)
	})
	return cfg
}

// take returns the calls since the last time.
func (w *wire) take() []*exchange {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	calls := w.calls
	w.calls = nil
	return calls
}

func (w *wire) record(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (
	middleware.InitializeOutput, middleware.Metadata, error,
) {
	input, err := json.Marshal(in.Parameters)
	if err != nil {
		return middleware.InitializeOutput{}, middleware.Metadata{}, err
	}
	call := &exchange{operation: strings.TrimSuffix(reflect.TypeOf(in.Parameters).Elem().Name(), "Input"), input: string(input)}
	w.mutex.Lock()
	if w.replaying {
		defer w.mutex.Unlock()
		index := slices.IndexFunc(w.script, func(e *exchange) bool { return e.operation == call.operation && e.input == call.input })
		if index < 0 {
			w.diverged = true
			return middleware.InitializeOutput{}, middleware.Metadata{}, errDiverged
		}
		call = w.script[index]
		w.script = slices.Delete(w.script, index, index+1)
		call.rewind()
		return call.output, middleware.Metadata{}, call.err
	}
	w.calls = append(w.calls, call)
	lost := false
	if w.lose > 0 && call.changes() {
		w.lose--
		lost = w.lose == 0
	}
	w.mutex.Unlock()
	var metadata middleware.Metadata
	call.output, metadata, call.err = next.HandleInitialize(context.WithValue(ctx, exchangeKey{}, passage{call, in.Parameters, lost}), in)
	call.rewind()
	return call.output, metadata, call.err
}

// rewind makes a streamed reply, such as an S3 object, readable from its start, for each playback.
func (e *exchange) rewind() {
	if e.err != nil {
		return
	}
	field := reflect.ValueOf(e.output.Result).Elem().FieldByName("Body")
	if !field.IsValid() || field.Type() != reflect.TypeFor[io.ReadCloser]() || field.IsNil() {
		return
	}
	if stream, _ := reflect.TypeAssert[io.ReadCloser](field); e.body == nil {
		e.body, e.err = io.ReadAll(stream)
		_ = stream.Close()
	}
	field.Set(reflect.ValueOf(io.NopCloser(bytes.NewReader(e.body))))
}

type passage struct {
	call  *exchange
	input any
	lost  bool
}

func (w *wire) tamper(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (
	out middleware.DeserializeOutput, metadata middleware.Metadata, err error,
) {
	current, _ := ctx.Value(exchangeKey{}).(passage)
	current.call.attempts++
	switch {
	case current.lost && current.call.attempts > 1:
	case slices.Contains(w.lacking, current.call.operation):
		out.RawResponse = &smithyhttp.Response{Response: &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody}}
	default:
		out, metadata, err = next.HandleDeserialize(ctx, in)
		if response, ok := out.RawResponse.(*smithyhttp.Response); ok && err == nil && response.StatusCode < http.StatusMultipleChoices && w.afterCall != nil {
			err = w.afterCall(current.input)
		}
	}
	if !current.lost {
		return out, metadata, err
	}
	if response, ok := out.RawResponse.(*smithyhttp.Response); ok && response.Body != nil {
		_ = response.Body.Close()
	}
	out.RawResponse = &smithyhttp.Response{Response: &http.Response{Header: http.Header{}, Body: http.NoBody}}
	return out, metadata, &smithyhttp.RequestSendError{Err: io.ErrUnexpectedEOF}
}
