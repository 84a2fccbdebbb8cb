// Package installtest gives unit tests an installation in memory. It opens no socket.
package installtest

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/functions"
	"updraft/functions/internal/install"
)

// Now is the installation's clock, which stands still.
func Now() time.Time { return time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC) }

// Execution is what Step Functions says of one.
type Execution struct {
	Status  string
	Stopped time.Time
}

// Services stands in for Step Functions, EventBridge and SNS.
type Services struct {
	mu sync.Mutex
	s3 aws.HTTPClient
	// Executions are by name. One that is started is added as RUNNING.
	Executions map[string]Execution
	// Subjects are those of the notices that were sent.
	Subjects []string
}

// New returns an installation whose buckets, "uploads" and "state", are those of the S3 that cfg reaches.
func New(cfg aws.Config, account string) (*install.Installation, *Services) {
	services := &Services{s3: cfg.HTTPClient, Executions: map[string]Execution{}}
	cfg.HTTPClient = services
	return install.New(functions.Env{
		Settings: functions.Settings{
			Account: account, Bucket: "uploads", StateBucket: "state", TopicARN: "arn:aws:sns:us-east-1:" + account + ":updraft",
			StateMachineARN: "arn:aws:states:us-east-1:" + account + ":stateMachine:updraft",
		},
		Own: cfg, Account: cfg, Now: Now, Log: slog.New(slog.DiscardHandler),
		Random: func() string { return fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()) },
	}), services
}

// Do answers a request.
func (s *Services) Do(r *http.Request) (*http.Response, error) {
	if strings.Contains(r.Header.Get("Authorization"), "/s3/") {
		return s.s3.Do(r)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := httptest.NewRecorder()
	var in struct{ Name, ExecutionArn string }
	_, operation, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	if isJSON {
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			return nil, err
		}
	}
	execution, exists := s.Executions[in.ExecutionArn[strings.LastIndex(in.ExecutionArn, ":")+1:]]
	switch {
	case r.FormValue("Action") == "Publish":
		s.Subjects = append(s.Subjects, r.FormValue("Subject"))
	case operation == "StartExecution":
		s.Executions[in.Name] = Execution{Status: "RUNNING"}
	case operation == "DescribeExecution" && exists:
		fmt.Fprintf(w, `{"status": %q, "stopDate": %d}`, execution.Status, execution.Stopped.Unix())
	case operation == "DescribeExecution":
		http.Error(w, `{"__type": "ExecutionDoesNotExist"}`, http.StatusBadRequest)
	case operation != "PutEvents":
		http.Error(w, "this service is not served", http.StatusBadRequest)
	}
	return w.Result(), nil
}
