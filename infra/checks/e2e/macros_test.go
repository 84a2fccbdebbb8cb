package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/stretchr/testify/assert"

	"updraft/events"
	"updraft/infra/sandbox"
)

// handleMacro answers a macro's request with its parameter Text in capitals, and is false for any other payload.
func handleMacro(payload json.RawMessage) (response any, is bool, err error) {
	var request struct {
		TransformID, RequestID string
		Params                 struct{ Text string }
	}
	if json.Unmarshal(payload, &request) != nil || request.TransformID == "" {
		return nil, false, nil
	}
	if request.Params.Text == "crash" {
		err = fmt.Errorf("%s is out of capitals", request.TransformID)
	}
	return map[string]string{"requestId": request.RequestID, "status": "success", "fragment": strings.ToUpper(request.Params.Text)}, true, err
}

// handle serves as a macro or as a custom resource's handler.
func handle(ctx context.Context, payload json.RawMessage) (any, error) {
	if response, is, err := handleMacro(payload); is {
		return response, err
	}
	return handleCustom(ctx, payload)
}

func TestAMacroFromItsDefinitionToItsDestroy(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	macros := s.stack("Macros")
	definition := fmt.Sprintf("Resources: {Upper: {Type: AWS::CloudFormation::Macro, Properties: {Name: Upper, FunctionName: '%s'}}}\nOutputs: {Name: {Value: !Ref Upper}}",
		s.customHandler(types.RuntimeProvidedal2023).arn)
	const user = `
Parameters: {Word: {Type: String, Default: quiet}}
Metadata: {Note: !Transform {Name: Upper, Parameters: {Text: note}}}
Resources:
  Copy:
    Type: AWS::SSM::Parameter
    Properties: {Name: "/{name}/word", Type: String, Value: !Transform {Name: Upper, Parameters: {Text: !Ref Word}}}`
	var mu sync.Mutex
	var roles []string
	s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if mu.Lock(); c.Operation == "Invoke" && c.Role != "" {
			roles = append(roles, c.Role)
		}
		mu.Unlock()
		return next(c)
	})

	macros.diff(definition).ok()
	s.diff(user).is(events.Refused, "UNSUPPORTED_MACRO")
	assert.Equal(t, "Upper", macros.deploy(definition).ok().Outputs["Name"])
	assert.Empty(t, macros.deploy(definition).ok().actions())
	macros.run(events.Drift, "").ok()
	s.stack("Other").deploy(definition).is(events.Refused, "MACRO_EXISTS")

	planned := s.diff(user).ok()
	mu.Lock()
	assert.Equal(t, []string{sandbox.ReadOnlyRole, sandbox.ReadOnlyRole}, roles)
	mu.Unlock()
	restore := s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		response := next(c)
		if c.Operation == "Invoke" && response.Status == http.StatusOK {
			response.Body = bytes.ReplaceAll(response.Body, []byte("NOTE"), []byte("NOTA"))
		}
		return response
	})
	s.deploy(user, "expect-plan="+planned.PlanHash).is(events.Refused, "PLAN_CHANGED")
	restore()
	s.deploy(user, "expect-plan="+planned.PlanHash).ok()
	assert.Equal(t, "QUIET", s.ssmValue("word"))

	failed := s.deploy(strings.Replace(user, "quiet", "crash", 1)).is(events.Refused)
	assert.Contains(t, failed.problem(failed.Errors, "MACRO_FAILED").Message, "::Upper is out of capitals")

	macros.destroy().ok()
	s.diff(user).is(events.Refused, "UNSUPPORTED_MACRO")
	s.destroy().ok()
}
