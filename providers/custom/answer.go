package custom

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"updraft/providers"
)

// CloudFormation's limits, in bytes.
const (
	longestAnswer = 4096
	longestID     = 1024
)

// answer is CloudFormation's custom resource response object. ReasonIsWarning is our own addition: the Reason of
// a success is otherwise not shown, since common libraries always fill it in.
type answer struct {
	status, reason, physicalID string
	noEcho, reasonIsWarning    bool
	data                       map[string]any
}

func (a answer) denied() bool { return a.status == "FAILED" && saysDenied(a.reason) }

// saysDenied reports whether a handler failed for want of a permission, which only its message tells.
func saysDenied(message string) bool {
	message = strings.ToLower(strings.ReplaceAll(message, " ", ""))
	return strings.Contains(message, "accessdenied") || strings.Contains(message, "notauthorizedtoperform")
}

func (x *exchange) answerName() string { return x.req.Token + "/answer" }

func (x *exchange) fetchAnswer(ctx context.Context) (body []byte, found bool, err error) {
	return x.mailbox.Get(ctx, x.answerName(), longestAnswer+1)
}

// outcomeOf turns an answer into the attempt's outcome.
func (x *exchange) outcomeOf(body []byte) (providers.Result, error) {
	a, flaw := x.parse(body)
	var failure error
	switch {
	case a.status == "FAILED":
		failure = fmt.Errorf("its handler answered FAILED to the %s request: %s", x.requestType(), cmp.Or(a.reason, "it gave no Reason"))
	case flaw != nil:
		failure = fmt.Errorf("the answer of %s to the %s request is not valid: %w. Correct the handler", x.token, x.requestType(), flaw)
	default:
		return a.result(), nil
	}
	result, err := x.unanswered(failure)
	switch {
	case a.physicalID == "":
	case x.req.Op == providers.Create:
		result.PhysicalID = a.physicalID
	case x.req.Op == providers.Update && a.physicalID != x.req.Prior.PhysicalID:
		result.Warnings = []string{fmt.Sprintf("the failed Update named another physical id, %s, which gets no Delete. If the handler made it, remove it yourself", a.physicalID)}
	}
	return result, err
}

func (a answer) result() providers.Result {
	result := providers.Result{Identity: providers.Identity{PhysicalID: a.physicalID, Ref: a.physicalID, Attributes: a.data}}
	if a.noEcho {
		result.SecretAttributes = slices.Sorted(maps.Keys(a.data))
	}
	if a.reasonIsWarning && a.reason != "" {
		result.Warnings = []string{a.reason}
	}
	return result
}

// parse returns as much as can be trusted of an answer, and its first flaw. No flaw quotes Data.
func (x *exchange) parse(body []byte) (answer, error) {
	var a answer
	if len(body) > longestAnswer {
		return a, fmt.Errorf("it is longer than %d bytes", longestAnswer)
	}
	var raw map[string]any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if !json.Valid(body) || decoder.Decode(&raw) != nil || raw == nil {
		return a, errors.New("it is not a JSON object")
	}
	fields, _ := stringified(raw).(map[string]any)
	text := func(name string) string { s, _ := fields[name].(string); return s }
	for _, echo := range [][2]string{{"RequestId", x.requestID()}, {"StackId", x.req.StackID}, {"LogicalResourceId", x.req.LogicalID}} {
		if got := text(echo[0]); got != echo[1] {
			return a, fmt.Errorf("its %s is %q, and must be the request's, %q", echo[0], got, echo[1])
		}
	}
	a.status, a.reason, a.noEcho = text("Status"), text("Reason"), strings.EqualFold(text("NoEcho"), "true")
	a.reasonIsWarning = strings.EqualFold(text("ReasonIsWarning"), "true")
	if id := text("PhysicalResourceId"); len(id) <= longestID {
		a.physicalID = id
	}
	var isObject bool
	a.data, isObject = fields["Data"].(map[string]any)
	switch {
	case a.status != "SUCCESS" && a.status != "FAILED":
		return a, fmt.Errorf("its Status is %q, and must be SUCCESS or FAILED", a.status)
	case x.req.Op == providers.Delete:
		// Nothing more of it is used.
	case a.physicalID == "":
		return a, fmt.Errorf("its PhysicalResourceId must be a string of 1 to %d bytes", longestID)
	case fields["Data"] != nil && !isObject:
		return a, errors.New("its Data is not an object")
	}
	return a, nil
}
