// Package deployed runs the Lambda functions of the account, whichever emulator holds their configuration.
package deployed

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"updraft/infra/sandbox/internal/wire"
	"updraft/infra/sandbox/lambdamem"
)

const functionsPath = "/2015-03-31/functions"

// Config says where the functions live.
type Config struct {
	// Account serves the account, and Sandbox everything at URL.
	Account, Sandbox wire.Handler
	URL              string
	// OwnBucket tells the buckets that Account cannot read.
	OwnBucket func(name string) bool
	// Env is the environment that Lambda gives a function.
	Env         func(function string) []string
	Logf        func(format string, args ...any)
	FunctionLog io.Writer
}

// Functions stands in front of the account's Lambda and SNS.
type Functions struct {
	cfg      Config
	lambda   *lambdamem.Service
	standIns atomic.Int64
	wg       sync.WaitGroup

	mu     sync.Mutex
	closed bool
	code   map[string]*code
	dirs   []string
}

// New returns Functions that know no code yet.
func New(cfg Config) *Functions {
	return &Functions{cfg: cfg, lambda: lambdamem.New(lambdamem.Config{}), code: map[string]*code{}}
}

// StandIns counts the custom-resource requests that were answered in place of their code.
func (f *Functions) StandIns() int { return int(f.standIns.Load()) }

// Close ends the programs and removes their files.
func (f *Functions) Close() (err error) {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	f.lambda.Close()
	f.wg.Wait()
	for _, dir := range f.dirs {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// Serve answers a call to the account.
func (f *Functions) Serve(c *wire.Call) *wire.Response {
	if c.Service == "sns" && c.Operation == "Publish" {
		return f.publish(c)
	}
	rest, ok := strings.CutPrefix(c.Request.URL.Path, functionsPath)
	if c.Service != "lambda" || !ok {
		return f.cfg.Account(c)
	}
	name, action, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
	switch method := c.Request.Method; {
	case method == http.MethodPost && action == "invocations":
		return f.invoke(c, name)
	case method == http.MethodPost && name == "", method == http.MethodPut && action == "code":
		return f.putCode(c, name)
	}
	return f.cfg.Account(c)
}

// configuration is what matters here of GetFunctionConfiguration.
type configuration struct {
	FunctionArn, Runtime, Handler string
	Timeout, MemorySize           int
	Environment                   struct{ Variables map[string]string }
}

func (f *Functions) invoke(c *wire.Call, name string) *wire.Response {
	ctx := context.WithoutCancel(c.Request.Context())
	r := f.cfg.Account(wire.New(ctx, "lambda", http.MethodGet, functionsPath+"/"+url.PathEscape(lambdamem.Name(name))+"/configuration", nil))
	var function configuration
	if !r.OK() || json.Unmarshal(r.Body, &function) != nil {
		return r
	}
	payload, kind := c.Body, c.Request.Header.Get("X-Amz-Invocation-Type")
	if len(payload) == 0 {
		payload = []byte("{}")
	}
	switch {
	case !json.Valid(payload):
		return c.Fail(http.StatusBadRequest, "InvalidRequestContentException", "Could not parse request body into json")
	case kind == "DryRun":
		return wire.Empty(http.StatusNoContent)
	}
	var result []byte
	var err error
	if reason := f.prepare(ctx, &function); reason != nil {
		if !f.standIn(ctx, &function, payload, reason) {
			return c.Fail(http.StatusBadRequest, "InvalidRuntimeException", "the sandbox cannot run "+function.FunctionArn+": "+reason.Error())
		}
		result = []byte("null")
	} else if kind == "Event" {
		f.invokeLater(function.FunctionArn, payload)
	} else {
		result, err = f.lambda.Invoke(context.Background(), function.FunctionArn, payload)
	}
	if kind == "Event" {
		return wire.Empty(http.StatusAccepted)
	}
	r = &wire.Response{Status: http.StatusOK, Body: result, Header: http.Header{"Content-Type": {"application/json"}, "X-Amz-Executed-Version": {"$LATEST"}}}
	if failure, ok := errors.AsType[*lambdamem.Error](err); ok {
		r.Body = wire.JSON(failure).Body
		r.Header.Set("X-Amz-Function-Error", "Unhandled")
	} else if err != nil {
		return nil
	}
	return r
}

// invokeLater calls a function once. Lambda would retry an error twice, minutes later.
func (f *Functions) invokeLater(arn string, payload []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return
	}
	f.wg.Go(func() {
		if _, err := f.lambda.Invoke(context.Background(), arn, payload); err != nil && !errors.Is(err, lambdamem.ErrClosed) {
			f.cfg.Logf("%s failed, and is not retried: %v", lambdamem.Name(arn), err)
		}
	})
}

// standIn answers SUCCESS if payload is a custom-resource request, bare or from SNS, that awaits its response here.
func (f *Functions) standIn(ctx context.Context, function *configuration, payload []byte, reason error) bool {
	var fromSNS struct {
		Records []struct{ Sns struct{ Message string } }
	}
	if json.Unmarshal(payload, &fromSNS) == nil && len(fromSNS.Records) == 1 {
		payload = []byte(fromSNS.Records[0].Sns.Message)
	}
	var request struct{ RequestType, ResponseURL, StackId, RequestId, LogicalResourceId, PhysicalResourceId string }
	if json.Unmarshal(payload, &request) != nil || request.RequestType == "" {
		return false
	}
	target, err := url.Parse(request.ResponseURL)
	if err != nil || target.Scheme+"://"+target.Host != f.cfg.URL {
		return false
	}
	if request.PhysicalResourceId == "" {
		request.PhysicalResourceId = "sandbox-" + request.LogicalResourceId + "-" + request.RequestId
	}
	remark := "answered in place of " + lambdamem.Name(function.FunctionArn) + ", which did not run: " + reason.Error()
	body := wire.JSON(map[string]string{
		"Status": "SUCCESS", "Reason": "sandbox: " + remark, "ReasonIsWarning": "true", "PhysicalResourceId": request.PhysicalResourceId,
		"StackId": request.StackId, "RequestId": request.RequestId, "LogicalResourceId": request.LogicalResourceId,
	}).Body
	f.standIns.Add(1)
	f.cfg.Logf("%s of %s: %s", request.RequestType, request.LogicalResourceId, remark)
	if r := f.cfg.Sandbox(wire.New(ctx, "s3", http.MethodPut, target.RequestURI(), body)); !r.OK() {
		f.cfg.Logf("the response URL of %s refused that answer", request.LogicalResourceId)
	}
	return true
}
