package custom

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/smithy-go/middleware"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

const (
	// watchSeconds is how long a function is watched for a crash. It covers a cold start and Lambda's default
	// timeout of 3 s.
	watchSeconds = 8
	// urlLife is that of CloudFormation's response URLs.
	urlLife = 2 * time.Hour
)

// deliver sends the request once. crash is the handler's error, if it was seen to end in one.
func (x *exchange) deliver(ctx context.Context) (crash string, err error) {
	url, err := x.mailbox.URL(ctx, x.answerName(), urlLife)
	if err != nil {
		return "", kit.Errorf(providers.Transient, "sign the response URL: %w", err)
	}
	payload, err := x.request(url)
	if err != nil {
		return "", kit.Invalidf("encode the request: %v", err)
	}
	if !x.topic {
		return x.invoke(ctx, payload)
	}
	_, err = x.sns().Publish(ctx, &sns.PublishInput{
		TopicArn: &x.token, Subject: aws.String("AWS CloudFormation custom resource request"), Message: aws.String(string(payload)),
	})
	if err == nil {
		x.note(ctx, true)
	}
	return "", err
}

// invoke calls the function synchronously, which is the only way to learn of a crash, and hangs up once there is
// an answer or the watch is over. Lambda runs a function to its end whether or not the caller stays.
func (x *exchange) invoke(ctx context.Context, payload []byte) (crash string, err error) {
	call, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var left atomic.Bool
	call, watch := traceSent(call, &left)
	var out *lambda.InvokeOutput
	ended := make(chan error, 1)
	go func() {
		var err error
		out, err = x.lambda().Invoke(call, &lambda.InvokeInput{FunctionName: &x.token, Payload: payload}, watch)
		ended <- err
	}()
	second, noted := time.NewTicker(time.Second), false
	defer second.Stop()
	for watched := 0; watched < watchSeconds; {
		select {
		case err := <-ended:
			if err != nil && noted && kit.Code(err) == "" {
				return "", nil // only the connection broke
			}
			if running := err == nil && out.FunctionError == nil; running != noted {
				x.note(ctx, running)
			}
			if err != nil || out.FunctionError == nil {
				return "", err
			}
			return describeCrash(out), nil
		case <-second.C:
			if !left.Load() {
				continue
			}
			// A refusal would have come by now.
			if watched++; !noted {
				noted = true
				x.note(ctx, true)
			}
			if _, found, _ := x.fetchAnswer(ctx); found {
				return "", nil
			}
		}
	}
	return "", nil
}

// traceSent sets left once a call is on the wire, or has reached a transport that cannot tell.
func traceSent(ctx context.Context, left *atomic.Bool) (context.Context, func(*lambda.Options)) {
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn:      func(string) { left.Store(false) },
		WroteRequest: func(info httptrace.WroteRequestInfo) { left.Store(info.Err == nil) },
	})
	last := middleware.DeserializeMiddlewareFunc("UpdraftDeparture", func(
		ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler,
	) (middleware.DeserializeOutput, middleware.Metadata, error) {
		left.Store(true)
		return next.HandleDeserialize(ctx, in)
	})
	return ctx, lambda.WithAPIOptions(func(stack *middleware.Stack) error { return stack.Deserialize.Add(last, middleware.After) })
}

func describeCrash(out *lambda.InvokeOutput) string {
	var report struct{ ErrorType, ErrorMessage string }
	_ = json.Unmarshal(out.Payload, &report) // a runtime may report in a form of its own
	text := []rune(cmp.Or(strings.Trim(report.ErrorType+": "+report.ErrorMessage, ": "), aws.ToString(out.FunctionError)))
	const longest = 1000
	return string(text[:min(len(text), longest)])
}

func (x *exchange) noteName() string { return x.req.Token + "/sent-" + strconv.Itoa(x.memo.Crashes) }

// note records whether the delivery is out, for a call that takes over before the journal has heard. Without it,
// that call sends the request again under the same id, so a failure to write it is no failure of the step.
func (x *exchange) note(ctx context.Context, out bool) {
	_ = x.mailbox.Put(ctx, x.noteName(), strconv.AppendBool(nil, out))
}

func (x *exchange) noted(ctx context.Context) (bool, error) {
	body, _, err := x.mailbox.Get(ctx, x.noteName(), longestAnswer)
	return string(body) == "true", err
}

// classify tells what became of a delivery that ended in an error.
func (x *exchange) classify(err error) *providers.Error {
	failure := kit.Classify(err, map[string]providers.Class{
		// Lambda answers these with 409 or 5xx, but has not run the function.
		"ResourceConflictException": providers.Transient, "ResourceNotReadyException": providers.Transient,
		"SnapStartNotReadyException": providers.Transient, "ENILimitReachedException": providers.Transient,
		"KMSAccessDeniedException": providers.Transient, "EC2AccessDeniedException": providers.Transient,
		"InvalidRuntimeException": providers.Terminal, "InvalidZipFileException": providers.Terminal,
		"InvalidSecurityGroupIDException": providers.Terminal, "InvalidSubnetIDException": providers.Terminal,
		"KMSDisabledException": providers.Terminal, "KMSInvalidStateException": providers.Terminal,
		"SubnetIPAddressLimitReachedException": providers.Terminal,
	})
	failure.Err = fmt.Errorf("send the %s request to %s: %w", x.requestType(), x.token, failure.Err)
	if failure.Class == providers.NotFound {
		// What is missing is the handler, which says nothing of the resource.
		remedy := "Correct ServiceToken"
		if x.req.Op != providers.Create {
			remedy = "Bring the handler back, or drop the record with forget --only"
		}
		failure.Class, failure.Err = providers.Terminal, fmt.Errorf("%w. %s", failure.Err, remedy)
	}
	// A function in a VPC can take minutes to become active.
	failure.Patient = failure.Class == providers.Transient && strings.HasPrefix(kit.Code(err), "Resource")
	return &failure
}
