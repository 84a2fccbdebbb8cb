package cloudcontrol

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	cc "github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"updraft/providers"
	"updraft/providers/internal/propagation"
)

const takenRemedy = "choose another name, or import it"

func fail(class providers.Class, format string, args ...any) error {
	return &providers.Error{Class: class, Err: fmt.Errorf(format, args...)}
}

// callFailure classifies an error that the API answered at once.
func callFailure(action string, err error) *providers.Error {
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return &providers.Error{Class: providers.Unclear, Err: err}
	}
	failure := &providers.Error{Class: providers.Terminal, Err: fmt.Errorf("%s: %w", action, refusal)}
	switch strings.TrimSuffix(refusal.ErrorCode(), "Exception") {
	case "Throttling", "TooManyRequests", "RequestLimitExceeded":
		failure.Class = providers.Throttled
	case "AccessDenied", "InvalidCredentials", "UnrecognizedClient", "ExpiredToken":
		failure.Class, failure.Err = providers.Denied, fmt.Errorf("cloudformation:%w", failure.Err)
	case "ResourceNotFound":
		failure.Class = providers.NotFound
	case "AlreadyExists":
		failure.Class, failure.Err = providers.AlreadyExists, fmt.Errorf("%w: %s", failure.Err, takenRemedy)
	case "NotUpdatable":
		failure.Class = providers.NotUpdatable
	case "ConcurrentOperation":
		// The resource is changing under the patch, so that has to be made again.
		failure.Class, failure.Patient, failure.Spent = providers.Transient, true, true
	case "ResourceConflict":
		failure.Class = providers.Transient
	case "ServiceInternalError", "HandlerInternalFailure", "NetworkFailure", "ServiceTimeout", "ClientTokenConflict", "RequestTimeout":
		failure.Class = providers.Unclear
	case "TypeNotFound":
		failure.Err = fmt.Errorf("%w: check the type's spelling, and that this region has it", failure.Err)
	case "UnsupportedAction":
		// A type with no update handler can only be replaced.
		if action == "UpdateResource" && strings.Contains(refusal.ErrorMessage(), "UPDATE") {
			failure.Class = providers.NotUpdatable
		}
	default:
		if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.HTTPStatusCode() >= http.StatusInternalServerError {
			failure.Class = providers.Unclear
		} else if mentions(refusal.ErrorMessage(), throttling()) {
			failure.Class = providers.Throttled
		}
	}
	return failure
}

// handlerFailure classifies an operation that ended without success. Its token is spent.
func handlerFailure(op providers.Op, event *types.ProgressEvent) *providers.Error {
	message, code := aws.ToString(event.StatusMessage), event.ErrorCode
	failure := &providers.Error{Class: providers.Terminal, Spent: true, Err: fmt.Errorf("%s: %s", code, message)}
	if event.OperationStatus == types.OperationStatusCancelComplete {
		failure.Err = errors.New("someone cancelled the request")
		return failure
	}
	switch {
	case code == types.HandlerErrorCodeNotUpdatable && op == providers.Update:
		failure.Class = providers.NotUpdatable
	case op == providers.Create && (code == types.HandlerErrorCodeAlreadyExists || mentions(message, []string{"already exist"})):
		failure.Class = providers.AlreadyExists
	case code == types.HandlerErrorCodeNotFound && op != providers.Create:
		failure.Class = providers.NotFound
	case code == types.HandlerErrorCodeNotStabilized:
	case code == types.HandlerErrorCodeThrottling, mentions(message, throttling()):
		failure.Class = providers.Throttled
	case op == providers.Delete && mentions(message, inUse()):
		failure.Class, failure.Patient = providers.Transient, mentions(message, []string{"dependen", "network interface"})
	case propagation.Busy(message):
		failure.Class, failure.Conflict = providers.Transient, true
	case op != providers.Delete && (propagation.Suspected(message) || propagation.TooNew(message)):
		failure.Class = providers.Transient
	case code == types.HandlerErrorCodeAccessDenied, code == types.HandlerErrorCodeInvalidCredentials,
		code == types.HandlerErrorCodeUnauthorizedTaggingOperation:
		failure.Class = providers.Denied
	// What a create does not find is something that it refers to, which may be too new to be seen.
	case code == types.HandlerErrorCodeNotFound, code == types.HandlerErrorCodeNetworkFailure,
		code == types.HandlerErrorCodeServiceInternalError, code == types.HandlerErrorCodeResourceConflict:
		failure.Class = providers.Transient
	}
	return failure
}

// leaveThrottles keeps the SDK from repeating a throttled call, so that the engine hears of it and slows the run down.
func leaveThrottles(o *cc.Options) { o.Retryer = throttlesAreFinal{o.Retryer} }

type throttlesAreFinal struct{ aws.Retryer }

func (r throttlesAreFinal) IsErrorRetryable(err error) bool {
	return callFailure("", err).Class != providers.Throttled && r.Retryer.IsErrorRetryable(err)
}

// Handlers give these failures whatever code they like, so only the message tells.

func throttling() []string {
	return []string{"rate exceeded", "too many requests", "request limit exceeded"}
}

// inUse is how services say that something which was just deleted still holds on to a resource.
func inUse() []string {
	return []string{"dependencyviolation", "has dependencies", "dependent object", "in use", "network interface", "mapped public address"}
}

func mentions(message string, phrases []string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// hookFailures says why the account's hooks stopped an operation.
func hookFailures(hooks []types.HookProgressEvent) string {
	var reasons []string
	for _, hook := range hooks {
		if strings.Contains(aws.ToString(hook.HookStatus), "FAILED") {
			reasons = append(reasons, "hook "+aws.ToString(hook.HookTypeName)+": "+aws.ToString(hook.HookStatusMessage))
		}
	}
	return strings.Join(reasons, "; ")
}
