package e2e

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
	lambdaevents "github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/stretchr/testify/require"
)

// handlerLogVariable names the file to which the handler adds each request.
const handlerLogVariable = "CUSTOM_HANDLER_LOG"

// handleCustom answers with the property Id as the physical id and Value as Data. The properties OnCreate, OnUpdate
// and OnDelete make it misbehave, and Once limits that to the first request in its log.
func handleCustom(ctx context.Context, payload json.RawMessage) (string, error) {
	wrapped := func(f cfn.CustomResourceFunction, event cfn.Event) (string, error) {
		return cfn.LambdaWrap(f)(ctx, event)
	}
	var message lambdaevents.SNSEvent
	if json.Unmarshal(payload, &message) == nil && len(message.Records) == 1 {
		payload = []byte(message.Records[0].SNS.Message)
		wrapped = func(f cfn.CustomResourceFunction, _ cfn.Event) (string, error) {
			return cfn.LambdaWrapSNS(f)(ctx, message)
		}
	}
	var event cfn.Event
	if err := json.Unmarshal(payload, &event); err != nil {
		return "", err
	}
	log, err := os.OpenFile(os.Getenv(handlerLogVariable), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return "", err
	}
	earlier, _ := log.Stat()
	_, _ = log.Write(append(payload, '\n'))
	_ = log.Close()

	text := func(name string) string { s, _ := event.ResourceProperties[name].(string); return s }
	id, data := cmp.Or(text("Id"), "thing"), map[string]any{"Value": text("Value"), "Count": 3}
	misdeed := text("On" + string(event.RequestType))
	if text("Once") != "" && earlier.Size() > 0 {
		misdeed = ""
	}
	response := cfn.NewResponse(&event)
	response.Status, response.PhysicalResourceID, response.Data = cfn.StatusSuccess, id, data
	var failure error
	switch misdeed {
	case "crash":
		os.Exit(3)
	case "stay silent":
		return "", nil
	case "dawdle":
		time.Sleep(9 * time.Second)
	case "rename":
		id = "renamed"
	case "fail":
		failure = errors.New("out of widgets")
	case "be denied":
		failure = errors.New("AccessDeniedException: the role is not authorized to perform: widgets:Make")
	case "hide":
		response.NoEcho, data["Value"] = true, "hush-"+event.RequestID
		return "", response.Send()
	case "give no id":
		response.PhysicalResourceID = ""
		return "", response.Send()
	case "say too much":
		data["Value"] = strings.Repeat("x", 4096)
	case "answer another":
		response.RequestID = "another"
		return "", response.Send()
	}
	return wrapped(func(context.Context, cfn.Event) (string, map[string]any, error) { return id, data, failure }, event)
}

// customHandler is a function in the account that runs handleCustom.
type customHandler struct {
	t        *testing.T
	arn, log string
	taken    int
}

func (s *site) customHandler(runtime types.Runtime) *customHandler {
	t, ctx := s.t, s.t.Context()
	h := &customHandler{t: t, log: filepath.Join(t.TempDir(), "requests")}
	require.NoError(t, os.WriteFile(h.log, nil, 0o600))
	self, err := os.Executable()
	require.NoError(t, err)
	var code bytes.Buffer
	archive, header := zip.NewWriter(&code), &zip.FileHeader{Name: "bootstrap"}
	header.SetMode(0o755)
	script, err := archive.CreateHeader(header)
	require.NoError(t, err)
	fmt.Fprintf(script, "#!/bin/sh\nexec '%s'\n", self)
	require.NoError(t, archive.Close())

	name := new(s.name + "-handler")
	role, err := iam.NewFromConfig(s.cfg).CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: new(
		`{"Statement":[{"Effect":"Allow","Principal":{"Service":"lambda.amazonaws.com"},"Action":"sts:AssumeRole"}]}`)})
	require.NoError(t, err)
	function, err := lambda.NewFromConfig(s.cfg).CreateFunction(ctx, &lambda.CreateFunctionInput{
		FunctionName: name, Role: role.Role.Arn, Runtime: runtime, Handler: new("bootstrap"), Timeout: new(int32(60)),
		Code: &types.FunctionCode{ZipFile: code.Bytes()}, Environment: &types.Environment{Variables: map[string]string{handlerLogVariable: h.log}},
	})
	require.NoError(t, err)
	h.arn = *function.FunctionArn
	return h
}

// requests returns those that came since the last call.
func (h *customHandler) requests() []cfn.Event {
	text, err := os.ReadFile(h.log)
	require.NoError(h.t, err)
	var fresh []cfn.Event
	for line := range strings.Lines(string(text[h.taken:])) {
		var event cfn.Event
		require.NoError(h.t, json.Unmarshal([]byte(line), &event))
		fresh = append(fresh, event)
	}
	h.taken = len(text)
	return fresh
}

// next waits for one request.
func (h *customHandler) next() (event cfn.Event) {
	require.Eventually(h.t, func() bool {
		fresh := h.requests()
		if len(fresh) > 0 {
			event = fresh[0]
		}
		return len(fresh) > 0
	}, time.Minute, 10*time.Millisecond)
	return event
}

// story gives each new request as its type, its physical id, and the old and new Value.
func (h *customHandler) story() []string {
	var lines []string
	for _, r := range h.requests() {
		line := strings.TrimSpace(string(r.RequestType) + " " + r.PhysicalResourceID)
		if old, has := r.OldResourceProperties["Value"]; has {
			line += fmt.Sprint(" ", old, " to")
		}
		if now, has := r.ResourceProperties["Value"]; has {
			line += fmt.Sprint(" ", now)
		}
		lines = append(lines, line)
	}
	return lines
}

// template has Thing with these properties, a queue that reads it, and any more resources.
func (h *customHandler) template(properties string, more ...string) string {
	return `
Resources:
  Thing: {Type: Custom::Thing, Properties: {ServiceToken: "` + h.arn + `", ` + properties + `}}
  Reader:
    Type: AWS::SQS::Queue
    Properties: {Tags: [{Key: id, Value: !Ref Thing}, {Key: value, Value: !GetAtt Thing.Value}]}
  ` + strings.Join(more, "\n  ") + `
Outputs:
  Id: {Value: !Ref Thing}
  Value: {Value: !GetAtt Thing.Value}
`
}
