package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/upload"
	"updraft/events"
	"updraft/statemachine"
)

const account = "123456789012"

// stage is an installation on virtual time, whose one run is scripted.
type stage struct {
	t     *testing.T
	began time.Time
	// The report appears after takes. Each execution's steps end a second apart, counted from its own start.
	takes  time.Duration
	report events.Report
	legs   []int
	// refuse gives the error code for an operation, or "".
	refuse func(operation string) string

	mu     sync.Mutex
	calls  map[string]int
	events int
	start  statemachine.Start
}

func (s *stage) Do(r *http.Request) (*http.Response, error) {
	time.Sleep(100 * time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	w := httptest.NewRecorder()
	_, operation, isStates := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	operation = cmp.Or(operation, r.Method)
	s.calls[operation]++
	if r.Method != http.MethodPost {
		assert.Equal(s.t, account, r.Header.Get("X-Amz-Expected-Bucket-Owner"))
	}
	var input struct {
		ExecutionArn, NextToken, Input string
		MaxResults                     int
	}
	if isStates {
		assert.NoError(s.t, json.NewDecoder(r.Body).Decode(&input))
	}
	switch code := s.refuse(operation); {
	case code != "" && isStates:
		http.Error(w, `{"__type":"`+code+`"}`, http.StatusBadRequest)
	case code != "":
		http.Error(w, "<Error><Code>"+code+"</Code></Error>", http.StatusForbidden)
	case operation == http.MethodPost:
		fmt.Fprint(w, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>"+account+"</Account><Arn>me</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>")
	case operation == http.MethodPut:
		w.Header().Set("X-Amz-Version-Id", "v1")
	case operation == "StartExecution":
		assert.NoError(s.t, json.Unmarshal([]byte(input.Input), &s.start))
		fmt.Fprint(w, "{}")
	case operation == "GetExecutionHistory":
		s.history(w, input.ExecutionArn, input.NextToken, input.MaxResults)
	case r.URL.Path == "/b/reports/Shop/runs/v1.json" && time.Since(s.began) >= s.takes:
		assert.NoError(s.t, json.NewEncoder(w).Encode(s.report))
	default:
		http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
	}
	return w.Result(), nil
}

func (s *stage) history(w http.ResponseWriter, arn, token string, size int) {
	const perStep = 12
	before := 0
	for leg, steps := range s.legs {
		done := int(time.Since(s.began)/time.Second) - before
		if !strings.HasSuffix(arn, ":b:"+statemachine.ExecutionName(events.RunID("b", "deploy/Shop.yaml", "v1"), leg)) || done < 0 {
			before += steps
			continue
		}
		newest := min(done, steps)*perStep + 1
		if token != "" {
			newest, _ = strconv.Atoi(token)
		}
		var list []string
		for ; newest > 0 && len(list) < size; newest-- {
			kind := `"TaskStarted"`
			if newest > steps*perStep {
				kind = `"ExecutionSucceeded"`
			} else if newest%perStep == 0 {
				line := fmt.Sprintf(`{"line":{"phase":"apply","logicalId":"R%d","action":"create","outcome":"done"}}`, before+newest/perStep)
				kind = fmt.Sprintf(`"TaskStateExited","stateExitedEventDetails":{"output":%q}`, line)
			}
			list = append(list, fmt.Sprintf(`{"id":%d,"type":%s}`, newest, kind))
		}
		s.events += len(list)
		if token = ""; newest > 0 {
			token = fmt.Sprintf(`,"nextToken":"%d"`, newest)
		}
		fmt.Fprintf(w, `{"events":[%s]%s}`, strings.Join(list, ","), token)
		return
	}
	http.Error(w, `{"__type":"ExecutionDoesNotExist"}`, http.StatusBadRequest)
}

type outcome struct {
	err            error
	took           time.Duration
	lines, notices []string
}

func (s *stage) run(t *testing.T) (o outcome) {
	synctest.Test(t, func(t *testing.T) {
		s.t, s.began, s.calls = t, time.Now(), map[string]int{}
		if s.refuse == nil {
			s.refuse = func(string) string { return "" }
		}
		c, err := New(t.Context(), aws.Config{
			Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1:1"), HTTPClient: s,
			Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
		}, "b")
		require.NoError(t, err)
		_, o.err = c.Do(t.Context(), Request{Action: events.Deploy, Stack: "Shop", Template: []byte("Resources: {}")}, Observer{
			Line:   func(line statemachine.Line) { o.lines = append(o.lines, line.LogicalID) },
			Notice: func(text string) { o.notices = append(o.notices, text) },
		})
		o.took = time.Since(s.began)
		time.Sleep(time.Second) // Calls under way end.
	})
	return o
}

func created(ids ...string) (report events.Report) {
	for _, id := range ids {
		report.Resources = append(report.Resources, events.Resource{LogicalID: id, Action: events.ActionCreate, Status: events.ResourceDone})
	}
	return report
}

func TestAShortRunIsStartedAndItsReportNoticedAtOnce(t *testing.T) {
	s := &stage{takes: 1900 * time.Millisecond, legs: []int{2}, report: created("R1", "R2")}
	o := s.run(t)
	require.NoError(t, o.err)
	assert.Equal(t, []string{"R1", "R2"}, o.lines, "one from history and one from the report, each once")
	assert.Less(t, o.took-s.takes, 60*time.Millisecond)
	assert.Equal(t, statemachine.Start{
		Run: events.RunID("b", "deploy/Shop.yaml", "v1"), Stack: "Shop", Action: "deploy", Key: "deploy/Shop.yaml", VersionID: "v1", By: "me",
	}, s.start)
	assert.Equal(t, 1, s.calls[http.MethodPost], "calls to STS")
}

func TestALongRunIsFollowedAcrossExecutionsAndThrottling(t *testing.T) {
	s := &stage{takes: 5 * time.Minute, legs: []int{200, 50}}
	s.refuse = func(operation string) string {
		if at := time.Since(s.began); operation == "GetExecutionHistory" && at > 30*time.Second && at < 90*time.Second {
			return "ThrottlingException"
		}
		return ""
	}
	o := s.run(t)
	require.NoError(t, o.err)
	require.Len(t, o.lines, 250)
	for i, id := range o.lines {
		assert.Equal(t, fmt.Sprint("R", i+1), id)
	}
	assert.Less(t, s.calls["GetExecutionHistory"], 150)
	assert.Less(t, s.calls[http.MethodGet], 400)
	assert.Less(t, s.events, 5*250*12, "history is not read from its start each time")
}

func TestWithoutRightsToTheWorkflowTheEventAndTheReportSuffice(t *testing.T) {
	s := &stage{takes: 3 * time.Second, report: created("R1"), refuse: func(operation string) string {
		return map[string]string{"StartExecution": "AccessDeniedException", "GetExecutionHistory": "AccessDeniedException"}[operation]
	}}
	o := s.run(t)
	require.NoError(t, o.err)
	assert.Equal(t, []string{"R1"}, o.lines)
	assert.Len(t, o.notices, 1)
	assert.Equal(t, 1, s.calls["GetExecutionHistory"])
}

func TestFollowingEndsWithTheCause(t *testing.T) {
	deny := func(denied string) func(string) string {
		return func(operation string) string { return map[string]string{denied: "AccessDenied"}[operation] }
	}
	for want, s := range map[string]*stage{
		"you may not write s3://b/deploy/Shop.yaml":         {refuse: deny(http.MethodPut)},
		"you may not read s3://b/reports/Shop/runs/v1.json": {refuse: deny(http.MethodGet)},
		"has not started after 5m":                          {takes: time.Hour},
		"its execution ended, and no report followed":       {takes: time.Hour, legs: []int{1}},
		"Upgrade the command":                               {report: events.Report{FormatVersion: events.FormatVersion + 1}},
	} {
		assert.ErrorContains(t, s.run(t).err, want)
	}
}

func TestARequestIsReadBackAsItWasMeant(t *testing.T) {
	const text = "# <shop>\n\nResources:\n  Jobs: {}\n"
	body, _, err := Request{Action: events.Deploy, Stack: "Shop", Template: []byte(text)}.encode()
	require.NoError(t, err)
	assert.Equal(t, text, string(body))

	request := Request{
		Action: events.Deploy, Stack: "Shop", Template: []byte(text), Parameters: map[string]string{"A": "é, \"b\"\n"}, Tags: map[string]string{},
		Options: events.Options{NoRollback: true, ResourceTimeout: time.Hour, AllowDelete: []string{"A", "B"}},
		Moved:   map[string]string{"Old": "New"}, Account: account, Region: "eu-west-1", MustExist: true, Protect: new(false),
	}
	body, metadata, err := request.encode()
	require.NoError(t, err)
	read, problems := upload.Parse(request.Key(), body, metadata)
	require.Empty(t, problems)
	assert.Equal(t, 4, read.Template.Get("Resources").Entries[0].Line)
	assert.Equal(t, &upload.Upload{
		Template: read.Template, Parameters: request.Parameters, Tags: request.Tags, TagsGiven: true, Options: request.Options,
		Moved: request.Moved, AssertAccount: account, AssertRegion: "eu-west-1", MustExist: true, Protect: new(false),
	}, read)

	request.Template = []byte("PK\x03\x04")
	_, _, err = request.encode()
	assert.ErrorContains(t, err, "options only")
}
