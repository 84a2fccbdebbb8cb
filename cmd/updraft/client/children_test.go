package client

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/stretchr/testify/assert"
)

// histories serves each execution's events, newest first, by its name.
type histories map[string][]string

func (h histories) Do(r *http.Request) (*http.Response, error) {
	var in struct{ ExecutionArn string }
	err := json.NewDecoder(r.Body).Decode(&in)
	list := h[in.ExecutionArn[strings.LastIndex(in.ExecutionArn, ":")+1:]]
	numbered := make([]string, len(list))
	for i, event := range list {
		numbered[len(list)-1-i] = fmt.Sprintf(`{"id":%d,"type":%s}`, i+1, event)
	}
	w := httptest.NewRecorder()
	fmt.Fprintf(w, `{"events":[%s]}`, strings.Join(numbered, ","))
	return w.Result(), err
}

func TestLinesComeFromChildExecutionsToo(t *testing.T) {
	step := func(id string) string {
		return fmt.Sprintf(`"TaskStateExited","stateExitedEventDetails":{"output":%q}`, `{"line":{"logicalId":"`+id+`"}}`)
	}
	child := func(name string) string {
		return fmt.Sprintf(`"TaskSubmitted","taskSubmittedEventDetails":{"output":%q}`, `{"ExecutionArn":"arn:`+name+`"}`)
	}
	synctest.Test(t, func(t *testing.T) {
		workflow := sfn.New(sfn.Options{Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1:1"), Credentials: aws.AnonymousCredentials{}, HTTPClient: histories{
			"run":       {step("A"), child("run_1_1"), child("run_1_2")},
			"run_1_1":   {step("B"), `"ExecutionAborted"`},
			"run_1_2":   {step("C"), child("run_1_7_1")},
			"run_1_7_1": {step("D"), `"ExecutionSucceeded"`},
		}})
		updates := make(chan update)
		go (&watcher{client: &Client{sfn: workflow}, run: Run{ID: "run"}, lines: true, updates: updates}).watch(t.Context())
		var seen []string
		for began := time.Now(); time.Since(began) < 5*time.Second; {
			u := <-updates
			assert.Empty(t, u.notice, "a child that is stopped does not stop the run")
			for _, line := range u.lines {
				seen = append(seen, line.LogicalID)
			}
		}
		assert.Equal(t, []string{"A", "B", "C", "D"}, seen)
	})
}
