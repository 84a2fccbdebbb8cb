package e2e

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	sfntypes "github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/checks/internal/mototest"
	"updraft/infra/sandbox"
	"updraft/infra/sandbox/states"
	"updraft/providers"
	"updraft/statemachine"
)

// A real run in the sandbox is played again by moto's engine, on the same definition. Each Lambda call gets the
// answer that the handler gave to that very input, so the two engines agree only if they pass the same data.
func TestMotosEngineVisitsTheSameStatesAsTheInterpreter(t *testing.T) {
	t.Parallel()
	// With more steps than the concurrency allows, a step leaves its waiting to the workflow after a second.
	s := newSite(t, sandbox.Config{Concurrency: 3, Duration: func(typeName string, op providers.Op) time.Duration {
		if typeName == "AWS::Athena::WorkGroup" && op == providers.Create {
			return 2 * time.Second
		}
		return 0
	}}).stack("Twin")
	functions := &lambdaReplay{t: t, answers: map[string][]string{}}
	server := httptest.NewServer(functions)
	defer server.Close()

	run := s.deploy(`Resources:
  Root:  {Type: AWS::SQS::Queue}
  Quick: {Type: AWS::SQS::Queue, DependsOn: Root}
  Slow:  {Type: AWS::Athena::WorkGroup, DependsOn: Root, Properties: {Name: slow}}
  Bad:   {Type: AWS::SQS::Queue, DependsOn: Slow, Properties: {Bogus: 1}}
`).is(events.RolledBack)
	ours, err := s.Workflow().Wait(t.Context(), run.Run)
	require.NoError(t, err)
	history, err := s.Workflow().History(run.Run)
	require.NoError(t, err)
	functions.learn(history)
	want := visitsOf(t, sfn.NewFromConfig(s.cfg), ours.ARN)
	for _, state := range []string{"Fork 1", "Wait 2", "Resource failed 2", "RolledBack"} {
		require.Contains(t, strings.Join(want, "\n"), state+" {")
	}

	client := motoEngine(t, server.Listener.Addr().(*net.TCPAddr).Port)
	machine, err := client.CreateStateMachine(t.Context(), &sfn.CreateStateMachineInput{
		Name: new("twin"), RoleArn: new("arn:aws:iam::123456789012:role/workflow"), Definition: new(statemachine.Definition(s.Wiring().Functions)),
	})
	require.NoError(t, err)
	started, err := client.StartExecution(t.Context(), &sfn.StartExecutionInput{StateMachineArn: machine.StateMachineArn, Name: &ours.Name, Input: &ours.Input})
	require.NoError(t, err)
	var theirs *sfn.DescribeExecutionOutput
	require.Eventually(t, func() bool {
		theirs, err = client.DescribeExecution(t.Context(), &sfn.DescribeExecutionInput{ExecutionArn: started.ExecutionArn})
		return err != nil || theirs.Status != sfntypes.ExecutionStatusRunning
	}, 2*time.Minute, 100*time.Millisecond)
	require.NoError(t, err)
	assert.ElementsMatch(t, want, visitsOf(t, client, *started.ExecutionArn))
	assert.Equal(t, ours.Status, string(theirs.Status))
	assert.Equal(t, ours.Error, aws.ToString(theirs.Error))
}

// visitsOf lists each state that an execution entered, with its input. It leaves out the end of a warm-up that took too
// long, which depends on the machine's load.
func visitsOf(t *testing.T, client *sfn.Client, execution string) []string {
	var visits []string
	for pages := sfn.NewGetExecutionHistoryPaginator(client, &sfn.GetExecutionHistoryInput{ExecutionArn: &execution}); pages.HasMorePages(); {
		page, err := pages.NextPage(t.Context())
		require.NoError(t, err)
		for _, event := range page.Events {
			if entered := event.StateEnteredEventDetails; entered != nil && !strings.HasSuffix(aws.ToString(entered.Name), " stays cold") {
				visits = append(visits, aws.ToString(entered.Name)+" "+sortedJSON(t, aws.ToString(entered.Input)))
			}
		}
	}
	return visits
}

func sortedJSON(t *testing.T, text string) string {
	var v any
	assert.NoError(t, json.Unmarshal([]byte(text), &v))
	sorted, _ := json.Marshal(v)
	return string(sorted)
}

// lambdaReplay serves Lambda's Invoke from an execution's history.
type lambdaReplay struct {
	t       *testing.T
	mu      sync.Mutex
	answers map[string][]string
}

// learn keys each task's output by its function and input.
func (l *lambdaReplay) learn(history []states.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, exited := range history {
		if exited.Type != "TaskStateExited" {
			continue
		}
		entered := exited
		for entered.Type != "TaskStateEntered" {
			entered = history[entered.PreviousID-1]
		}
		call := strings.ToLower(strings.Fields(entered.Name)[0]) + " " + sortedJSON(l.t, entered.Data)
		l.answers[call] = append(l.answers[call], exited.Data)
	}
}

func (l *lambdaReplay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var event struct{ Input json.RawMessage }
	assert.NoError(l.t, json.NewDecoder(r.Body).Decode(&event))
	_, function, _ := strings.Cut(strings.TrimSuffix(r.URL.Path, "/invocations"), ":function:"+sandbox.Bucket+"-")
	call, answer := function+" "+sortedJSON(l.t, string(event.Input)), `{"next": "failed", "summary": {"error": "Unexpected", "cause": ""}}`
	l.mu.Lock()
	defer l.mu.Unlock()
	if assert.NotEmpty(l.t, l.answers[call], "moto makes a call that the interpreter did not: %s", call) {
		answer, l.answers[call] = l.answers[call][0], l.answers[call][1:]
	}
	_, _ = io.WriteString(w, answer)
}

// motoEngine returns a client of a moto that runs state machines. It is the test's own, since its Lambda tasks can
// only be pointed at a port by its environment.
func motoEngine(t *testing.T, lambdaPort int) *sfn.Client {
	url := mototest.Start(t, "MOTO_PORT="+strconv.Itoa(lambdaPort))
	response, err := http.Post(url+"/moto-api/config", "application/json", strings.NewReader(`{"stepfunctions": {"execute_state_machine": true}}`))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Less(t, response.StatusCode, http.StatusMultipleChoices)
	return sfn.New(sfn.Options{Region: sandbox.Region, BaseEndpoint: &url, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")})
}
