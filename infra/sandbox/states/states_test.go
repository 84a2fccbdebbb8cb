package states_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/infra/sandbox/lambdamem"
	"updraft/infra/sandbox/states"
	"updraft/statemachine"
)

const (
	machineARN = "arn:aws:states:us-east-1:000000000000:stateMachine:m"
	task       = `"Type":"Task","Resource":"arn:aws:states:::lambda:invoke","Parameters":{"FunctionName":"f","Payload.$":"$"},"OutputPath":"$.Payload"`
	fanOut     = `{"StartAt":"M","States":{"M":{"Type":"Map","End":true,"ItemProcessor":{"StartAt":"T","States":{"T":{` + task + `,"End":true}}}}}}`
)

func one(state string) string { return `{"StartAt":"S","States":{"S":{` + state + `}}}` }

func echo(payload string) (string, error) { return payload, nil }

func machine(t *testing.T, definition string, function func(payload string) (string, error)) *states.Machine {
	parsed, err := states.Parse(definition)
	require.NoError(t, err)
	m, err := states.New(states.Config{ARN: machineARN, Definition: parsed, Random: func() float64 { return 0.5 },
		Invoke: func(_ context.Context, _ string, payload []byte) ([]byte, error) {
			out, err := function(string(payload))
			return []byte(out), err
		}})
	require.NoError(t, err)
	t.Cleanup(m.Close)
	return m
}

func run(t *testing.T, m *states.Machine, input string) (states.Execution, []states.Event) {
	_, err := m.Start("x", input)
	require.NoError(t, err)
	return finish(t, m)
}

func finish(t *testing.T, m *states.Machine) (states.Execution, []states.Event) {
	x, err := m.Wait(t.Context(), "x")
	require.NoError(t, err)
	history, err := m.History("x")
	require.NoError(t, err)
	return x, history
}

func TestRefusesWhatItDoesNotKnow(t *testing.T) {
	for want, definition := range map[string]string{
		`type "Loop"`:         one(`"Type":"Loop","End":true`),
		"needs Branches":      one(`"Type":"Parallel","End":true`),
		"HeartbeatSeconds":    one(task + `,"End":true,"HeartbeatSeconds":1`),
		"either Next or End":  one(`"Type":"Pass"`),
		`no state "Gone"`:     one(`"Type":"Pass","Next":"Gone"`),
		"no terminal state":   one(`"Type":"Pass","Next":"S"`),
		"intrinsic":           one(`"Type":"Pass","End":true,"Parameters":{"a.$":"States.UUID()"}`),
		"context object":      one(`"Type":"Pass","End":true,"Parameters":{"a.$":"$$.Task.Token"}`),
		"stand alone":         one(task + `,"End":true,"Retry":[{"ErrorEquals":["States.ALL"]},{"ErrorEquals":["A"]}]`),
		"out of range":        one(task + `,"End":true,"Retry":[{"ErrorEquals":["A"],"IntervalSeconds":0}]`),
		"StringMatches":       one(`"Type":"Choice","Choices":[{"Variable":"$.a","StringMatches":"*","Next":"S"}]`),
		"must be unique":      strings.ReplaceAll(fanOut, `"T"`, `"M"`),
		`"B" cannot be reach`: `{"StartAt":"A","States":{"A":{"Type":"Succeed"},"B":{"Type":"Succeed"}}}`,
	} {
		_, err := states.Parse(definition)
		assert.ErrorContains(t, err, want)
	}
	_, err := states.Parse(statemachine.Definition(statemachine.Functions{Plan: "p", Resource: "r", Advance: "a"}))
	assert.NoError(t, err, "the real definition lies within the subset")
}

func TestStates(t *testing.T) {
	choice := func(rule string) string {
		return `{"StartAt":"C","States":{"C":{"Type":"Choice","Default":"N","Choices":[{` + rule + `,"Next":"Y"}]},
			"Y":{"Type":"Pass","Result":"yes","End":true},"N":{"Type":"Pass","Result":"no","End":true}}}`
	}
	big := `"` + strings.Repeat("x", 140<<10) + `"`
	for name, c := range map[string]struct{ definition, input, output, failure string }{
		"paths":           {one(`"Type":"Pass","End":true,"InputPath":"$.a","Parameters":{"n.$":"$.l[1]","x.$":"$$.Execution.Name"},"ResultPath":"$.r.s"`), `{"a":{"l":[1,2.50]}}`, `{"a":{"l":[1,2.50]},"r":{"s":{"n":2.50,"x":"x"}}}`, ""},
		"null result":     {one(`"Type":"Pass","End":true,"Result":1,"ResultPath":null`), `{"a":1}`, `{"a":1}`, ""},
		"selector":        {one(task + `,"End":true,"ResultSelector":{"Payload.$":"$.StatusCode"}`), `{}`, `200`, ""},
		"missing path":    {one(task + `,"End":true,"InputPath":"$.no","Retry":[{"ErrorEquals":["States.ALL"]}]`), `{}`, "", "States.Runtime"},
		"result on text":  {one(`"Type":"Pass","End":true,"ResultPath":"$.a"`), `"s"`, "", "States.ResultPathMatchFailure"},
		"fractional wait": {one(`"Type":"Wait","End":true,"SecondsPath":"$"`), `1.5`, "", "States.Runtime"},
		"fail":            {one(`"Type":"Fail","ErrorPath":"$"`), `"Mine"`, "", "Mine"},
		"long error":      {one(`"Type":"Fail","ErrorPath":"$"`), `"` + strings.Repeat("e", 257) + `"`, "", "States.Runtime"},
		"too much data":   {one(`"Type":"Pass","End":true,"Parameters":{"a.$":"$","b.$":"$"}`), big, "", "States.DataLimitExceeded"},
		"map":             {strings.Replace(fanOut, `"Map"`, `"Map","ItemSelector":{"i.$":"$$.Map.Item.Index","v.$":"$$.Map.Item.Value"}`, 1), `["a","b"]`, `[{"i":0,"v":"a"},{"i":1,"v":"b"}]`, ""},
		"map of null":     {fanOut, `null`, "", "States.Runtime"},
		"and":             {choice(`"And":[{"Variable":"$.a","IsPresent":true},{"Variable":"$.a","NumericGreaterThan":1}]`), `{}`, `"no"`, ""},
		"not":             {choice(`"Not":{"Variable":"$.a","NumericLessThanEqualsPath":"$.b"}`), `{"a":10,"b":9}`, `"yes"`, ""},
		"other kind":      {choice(`"Variable":"$.a","StringEquals":"1"`), `{"a":1}`, `"no"`, ""},
		"absent variable": {choice(`"Variable":"$.a","BooleanEquals":true`), `{}`, "", "States.Runtime"},
	} {
		synctest.Test(t, func(t *testing.T) {
			x, _ := run(t, machine(t, c.definition, echo), c.input)
			assert.Equal(t, [2]string{c.output, c.failure}, [2]string{x.Output, x.Error}, name)
		})
	}
}

func TestHistoryHasAWSsEventsAndChains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, history := run(t, machine(t, fanOut, echo), `[1]`)
		var got []string
		for _, e := range history {
			got = append(got, fmt.Sprint(e.Type, "<", e.PreviousID))
		}
		assert.Equal(t, strings.Fields(`ExecutionStarted<0 MapStateEntered<0 MapStateStarted<2 MapIterationStarted<3
			TaskStateEntered<4 TaskScheduled<5 TaskStarted<6 TaskSucceeded<7 TaskStateExited<8 MapIterationSucceeded<9
			MapStateSucceeded<10 MapStateExited<10 ExecutionSucceeded<12`), got)
	})
}

func TestAParallelRunsItsBranchesAtOnceAndFailsWithAny(t *testing.T) {
	parallel := func(second string) string {
		return one(`"Type":"Parallel","End":true,"Branches":[{"StartAt":"A","States":{"A":{` + task + `,"End":true}}},` +
			`{"StartAt":"B","States":{"B":{"Type":"Wait","Seconds":3,"Next":"C"},"C":{` + second + `}}}]`)
	}
	slow := func(payload string) (string, error) { time.Sleep(5 * time.Second); return payload, nil }
	synctest.Test(t, func(t *testing.T) {
		x, history := run(t, machine(t, parallel(`"Type":"Pass","Result":2,"End":true`), slow), `{"n":1}`)
		assert.Equal(t, `[{"n":1},2]`, x.Output)
		assert.Equal(t, 5*time.Second, x.Stopped.Sub(x.Started))
		assert.Equal(t, []string{"ParallelStateStarted", "ParallelStateSucceeded"}, []string{history[2].Type, history[len(history)-3].Type})

		x, _ = run(t, machine(t, parallel(`"Type":"Fail","Error":"Broken"`), slow), `{}`)
		assert.Equal(t, "Broken", x.Error)
		assert.Equal(t, 3*time.Second, x.Stopped.Sub(x.Started))
	})
}

func TestRetryBacksOffAndThenCatchTakesOver(t *testing.T) {
	for jitter, want := range map[string]time.Duration{"NONE": (2 + 6 + 10) * time.Second, "FULL": 9 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			x, history := run(t, machine(t, `{"StartAt":"T","States":{"E":{"Type":"Succeed"},"T":{`+task+`,"End":true,
				"Retry":[{"ErrorEquals":["Other"]},{"ErrorEquals":["States.TaskFailed"],"IntervalSeconds":2,"BackoffRate":3,"MaxDelaySeconds":10,"JitterStrategy":"`+jitter+`"}],
				"Catch":[{"ErrorEquals":["Boom"],"ResultPath":"$.e","Next":"E"}]}}}`,
				func(string) (string, error) { return "", &lambdamem.Error{Type: "Boom", Message: "m"} }), `{}`)
			assert.Equal(t, want, x.Stopped.Sub(x.Started))
			assert.JSONEq(t, `{"e":{"Error":"Boom","Cause":"{\"errorMessage\":\"m\",\"errorType\":\"Boom\"}"}}`, x.Output)
			assert.Len(t, history, 2+5+3*3+2)
		})
	}
}

func TestAMapRunsFortyAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x, _ := run(t, machine(t, fanOut, func(string) (string, error) { time.Sleep(time.Second); return "1", nil }), "[0"+strings.Repeat(",0", 80)+"]")
		assert.Equal(t, 3*time.Second, x.Stopped.Sub(x.Started))
	})
}

func TestTheHistoryLimitFailsTheExecution(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x, history := run(t, machine(t, fanOut, echo), "[0"+strings.Repeat(",0", 3600)+"]")
		assert.Equal(t, states.Failed, x.Status)
		assert.Contains(t, x.Cause, "25000")
		assert.Len(t, history, 25000)
	})
}

func TestACallRunsOnAfterAStopOrATimeout(t *testing.T) {
	for want, stop := range map[string]bool{"Stopped": true, "States.Timeout": false} {
		synctest.Test(t, func(t *testing.T) {
			var finished atomic.Bool
			m := machine(t, one(task+`,"End":true,"TimeoutSeconds":5,"Retry":[{"ErrorEquals":["States.TaskFailed"]}]`),
				func(string) (string, error) { time.Sleep(time.Minute); finished.Store(true); return "1", nil })
			_, err := m.Start("x", "{}")
			require.NoError(t, err)
			if synctest.Wait(); stop {
				_, err = m.Stop("x", "Stopped", "")
				require.NoError(t, err)
			}
			x, before := finish(t, m)
			assert.Equal(t, want, x.Error)
			assert.False(t, finished.Load())
			time.Sleep(2 * time.Minute)
			_, after := finish(t, m)
			assert.True(t, finished.Load())
			assert.Equal(t, before, after)
		})
	}
}

func TestRedriveRunsOnlyWhatDidNotSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls [4]atomic.Int32
		m := machine(t, fanOut, func(item string) (string, error) {
			n := int(item[0] - '0')
			try := calls[n].Add(1)
			time.Sleep(time.Duration(n) * time.Second)
			if n == 2 && try == 1 {
				return "", &lambdamem.Error{Type: "Boom"}
			}
			return item, nil
		})
		x, _ := run(t, m, `[1,2,3]`)
		require.Equal(t, "Boom", x.Error)
		_, err := m.Redrive("x")
		require.NoError(t, err)
		x, _ = finish(t, m)
		assert.Equal(t, `[1,2,3]`, x.Output)
		assert.Equal(t, []int32{1, 2, 2}, []int32{calls[1].Load(), calls[2].Load(), calls[3].Load()}, "the failure abandoned item 3")
		_, err = m.Redrive("x")
		assert.ErrorContains(t, err, "ExecutionNotRedrivable")
	})
}

type direct struct{ http.Handler }

func (d direct) Do(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	return w.Result(), nil
}

func TestAPI(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		client := sfn.New(sfn.Options{Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"),
			HTTPClient: direct{machine(t, one(`"Type":"Wait","Seconds":60,"End":true`), echo)}})
		start := func(name, input string) (*sfn.StartExecutionOutput, error) {
			return client.StartExecution(ctx, &sfn.StartExecutionInput{StateMachineArn: aws.String(machineARN), Name: &name, Input: &input})
		}
		first, err := start("x", `{}`)
		require.NoError(t, err)
		time.Sleep(time.Second)
		again, err := start("x", `{}`)
		require.NoError(t, err)
		assert.Equal(t, first.StartDate, again.StartDate)
		_, err = start("x", `{"other":1}`)
		assert.ErrorAs(t, err, new(*types.ExecutionAlreadyExists))
		_, err = start("a/b", `{}`)
		assert.ErrorAs(t, err, new(*types.InvalidName))
		_, err = client.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: aws.String(*first.ExecutionArn + "y")})
		assert.ErrorAs(t, err, new(*types.ExecutionDoesNotExist))

		time.Sleep(time.Minute)
		_, err = start("x", `{}`)
		assert.ErrorAs(t, err, new(*types.ExecutionAlreadyExists), "it has closed")
		var events []types.HistoryEvent
		pages := sfn.NewGetExecutionHistoryPaginator(client, &sfn.GetExecutionHistoryInput{ExecutionArn: first.ExecutionArn, ReverseOrder: true, MaxResults: 3})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			require.NoError(t, err)
			events = append(events, page.Events...)
		}
		require.Len(t, events, 4)
		assert.Equal(t, "{}", *events[0].ExecutionSucceededEventDetails.Output)
		assert.Equal(t, "S", *events[2].StateEnteredEventDetails.Name)

		_, err = start("left-running", `{}`) // Close must end it, or the bubble deadlocks
		require.NoError(t, err)
		running, err := client.ListExecutions(ctx, &sfn.ListExecutionsInput{StateMachineArn: aws.String(machineARN), StatusFilter: types.ExecutionStatusRunning})
		require.NoError(t, err)
		require.Len(t, running.Executions, 1)
		assert.Equal(t, "left-running", *running.Executions[0].Name)
	})
}
