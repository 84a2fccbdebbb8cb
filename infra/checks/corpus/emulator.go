package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"updraft/infra/sandbox"
)

// publicParameters answers for the parameters that AWS publishes, of which moto has few.
func publicParameters(s *subject) sandbox.Middleware {
	return func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		var in struct{ Name string }
		if c.Service != "ssm" || c.Operation != "GetParameter" || json.Unmarshal(c.Body, &in) != nil || !strings.HasPrefix(in.Name, "/aws/") || s.ssm[in.Name] == "" {
			return next(c)
		}
		body, _ := json.Marshal(map[string]map[string]string{"Parameter": {"Name": in.Name, "Type": "String", "Value": s.ssm[in.Name]}}) // plain data
		return answer(body)
	}
}

// dropOwnEvents keeps the installation's events from moto, which would deliver them to the rules of other templates.
func dropOwnEvents(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
	if c.Own && c.Operation == "PutEvents" {
		return answer([]byte(`{"FailedEntryCount": 0}`))
	}
	return next(c)
}

func answer(body []byte) *sandbox.Response {
	return &sandbox.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/x-amz-json-1.1"}}, Body: body}
}

// reachesMoto leaves out the calls that the sandbox answers, some of which wait for other calls.
func reachesMoto(c *sandbox.Call) bool {
	return !c.Own && c.Service != "cloudcontrolapi" && c.Operation != "Invoke" && c.Operation != "Publish"
}

// oneAtATime keeps calls to moto from overlapping, which it is not safe for. It also makes a crash of moto
// final: as a server's error it would be retried until the timeout.
func oneAtATime() sandbox.Middleware {
	var turn sync.Mutex
	return func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if !reachesMoto(c) {
			return next(c)
		}
		turn.Lock()
		defer turn.Unlock()
		r := next(c)
		if r != nil && (r.Status == http.StatusInternalServerError || r.Status == http.StatusNotImplemented) {
			return c.Fail(http.StatusBadRequest, "EmulatorFault", "the emulator failed on "+c.Service+" "+c.Operation)
		}
		return r
	}
}
