package cloudcontrol_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/stretchr/testify/require"

	"updraft/infra/sandbox/ccapi"
	"updraft/providers"
	"updraft/providers/cloudcontrol"
	"updraft/providers/internal/botocore"
)

type object = map[string]any

// bench is the provider joined to the stand-in, in memory. A test can answer a call itself, or change the answer.
type bench struct {
	*testing.T
	providers.Provider
	server   *ccapi.Server
	duration time.Duration
	serial   int
	creates  int
	calls    []string
	inputs   map[string]object
	// script holds, for an operation, what to make of its next replies. One that returns nil loses the reply.
	script map[string][]func(reply func() object) object
}

func scope() providers.Scope {
	return providers.Scope{Partition: "aws", Region: "us-east-1", Account: "111122223333", URLSuffix: "amazonaws.com"}
}

func onBench(t *testing.T, test func(b *bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{T: t, inputs: map[string]object{}, script: map[string][]func(func() object) object{}}
		b.server = ccapi.New(ccapi.Config{Scope: scope(), Duration: func(string, providers.Op) time.Duration { return b.duration }})
		b.Provider = cloudcontrol.New(botocore.Watch(t, aws.Config{
			Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), HTTPClient: b, RetryMaxAttempts: 1,
			Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
		}))
		test(b)
	})
}

func (b *bench) Do(r *http.Request) (*http.Response, error) {
	operation := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "CloudApiService.")
	body, err := io.ReadAll(r.Body)
	require.NoError(b, err)
	b.calls, b.inputs[operation], r.Body = append(b.calls, operation), b.parse(string(body)), io.NopCloser(bytes.NewReader(body))
	if operation == "CreateResource" {
		b.creates++
	}
	recorder := httptest.NewRecorder()
	if len(b.script[operation]) == 0 {
		b.server.ServeHTTP(recorder, r)
		return recorder.Result(), nil
	}
	next := b.script[operation][0]
	b.script[operation] = b.script[operation][1:]
	reply := next(func() object {
		served := httptest.NewRecorder()
		b.server.ServeHTTP(served, r)
		return b.parse(served.Body.String())
	})
	if reply == nil {
		return nil, io.ErrUnexpectedEOF
	}
	if reply["__type"] != nil {
		recorder.WriteHeader(http.StatusBadRequest)
	}
	require.NoError(b, json.NewEncoder(recorder).Encode(reply))
	return recorder.Result(), nil
}

func (b *bench) next(operation string, answer func(reply func() object) object) {
	b.script[operation] = append(b.script[operation], answer)
}

func (b *bench) refuseNext(operation, code, message string) {
	b.next(operation, func(func() object) object { return object{"__type": code, "Message": message} })
}

func (b *bench) loseNext(operation string) {
	b.next(operation, func(reply func() object) object { reply(); return nil })
}

// failNext ends an operation as FAILED before it does anything.
func (b *bench) failNext(operation, code, message, identifier string) {
	b.next(operation, func(func() object) object {
		return object{"ProgressEvent": object{"OperationStatus": "FAILED", "ErrorCode": code, "StatusMessage": message, "Identifier": identifier}}
	})
}

// failAfterEffect reports the next operation as FAILED although it did its work.
func (b *bench) failAfterEffect(code string) {
	b.next("GetResourceRequestStatus", func(reply func() object) object {
		event := reply()["ProgressEvent"].(object)
		event["OperationStatus"], event["ErrorCode"], event["StatusMessage"] = "FAILED", code, "it went wrong"
		return object{"ProgressEvent": event}
	})
}

func (b *bench) readNext(model string) {
	b.next("GetResource", func(func() object) object { return object{"ResourceDescription": object{"Properties": model}} })
}

func (b *bench) parse(text string) object {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value object
	require.NoError(b, decoder.Decode(&value), text)
	return value
}

func (b *bench) request(op providers.Op, typeName string, prior *providers.Record, desired string) *providers.Request {
	b.serial++
	return &providers.Request{
		Op: op, Scope: scope(), Type: typeName, Stack: "Shop", LogicalID: "Thing", Prior: prior, Desired: b.parse(desired),
		Token: fmt.Sprintf("%032x", b.serial), Owner: fmt.Sprintf("%012xcdef0123456789abcdef", 0x0123456789ab+b.creates), Started: time.Now(), Now: time.Now(),
	}
}

func (b *bench) prepared(req *providers.Request) *providers.Request {
	prepared, err := b.Prepare(b.Context(), req)
	require.NoError(b, err)
	req.Memo = prepared.Memo
	return req
}

// call makes one call, as the engine would.
func (b *bench) call(req *providers.Request) (providers.Result, error) {
	method := b.Delete
	if req.Op == providers.Create {
		method = b.Create
	} else if req.Op == providers.Update {
		method = b.Update
	}
	req.Now = time.Now()
	result, err := method(b.Context(), req)
	if req.Resumed = true; result.Pending {
		req.Memo = result.Memo
	}
	return result, err
}

func (b *bench) run(req *providers.Request) (providers.Result, error) {
	if req.Memo == nil {
		prepared, err := b.Prepare(b.Context(), req)
		if err != nil {
			return providers.Result{}, err
		}
		req.Memo = prepared.Memo
	}
	for {
		result, err := b.call(req)
		if !result.Pending {
			return result, err
		}
		time.Sleep(result.RetryAfter)
	}
}

func (b *bench) settle(req *providers.Request) providers.Settlement {
	for {
		req.Now = time.Now()
		settled, err := b.Settle(b.Context(), req)
		require.NoError(b, err)
		if !settled.Pending {
			return settled
		}
		req.Memo = settled.Memo
		time.Sleep(settled.RetryAfter)
	}
}

func (b *bench) record(req *providers.Request) *providers.Record {
	result, err := b.run(req)
	require.NoError(b, err)
	return &providers.Record{
		Type: req.Type, PhysicalID: result.PhysicalID, Ref: result.Ref, Properties: req.Desired, Attributes: result.Attributes,
		Region: req.Scope.Region, Account: req.Scope.Account,
	}
}

func (b *bench) create(typeName, desired string) *providers.Record {
	return b.record(b.request(providers.Create, typeName, nil, desired))
}

// update returns the patch that was sent, or "".
func (b *bench) update(record *providers.Record, desired string) string {
	delete(b.inputs, "UpdateResource")
	*record = *b.record(b.request(providers.Update, record.Type, record, desired))
	patch, _ := b.inputs["UpdateResource"]["PatchDocument"].(string)
	return patch
}

// meddle changes a resource behind its record's back.
func (b *bench) meddle(record providers.Record, desired string) { b.update(&record, desired) }

func (b *bench) read(record *providers.Record, siblings ...providers.Record) providers.Observation {
	seen, err := b.Read(b.Context(), &providers.Request{Scope: scope(), Type: record.Type, Prior: record, Siblings: siblings})
	require.NoError(b, err)
	return seen
}

func (b *bench) requireClass(class providers.Class, err error) providers.Error {
	b.Helper()
	var failure *providers.Error
	require.ErrorAs(b, err, &failure)
	require.Equal(b, class, failure.Class, err)
	return *failure
}
