package e2e

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
	"updraft/statemachine"
)

// console returns what the Step Functions console would show of a run: its execution, and each iteration's last line.
func (s *site) console(run result) (*sfn.DescribeExecutionOutput, []statemachine.Line) {
	s.t.Helper()
	s.awaitIdle()
	require.Len(s.t, run.Executions, 1)
	client := sfn.NewFromConfig(s.cfg)
	execution, err := client.DescribeExecution(s.t.Context(), &sfn.DescribeExecutionInput{ExecutionArn: &run.Executions[0]})
	require.NoError(s.t, err)
	var lines []statemachine.Line
	entered, inLane := map[string]bool{}, regexp.MustCompile(`^Resource \d$`).MatchString
	for pages := sfn.NewGetExecutionHistoryPaginator(client, &sfn.GetExecutionHistoryInput{ExecutionArn: &run.Executions[0]}); pages.HasMorePages(); {
		page, err := pages.NextPage(s.t.Context())
		require.NoError(s.t, err)
		for _, event := range page.Events {
			var lane statemachine.Lane
			switch in, out := event.StateEnteredEventDetails, event.StateExitedEventDetails; {
			case in != nil && inLane(*in.Name):
				require.NoError(s.t, json.Unmarshal([]byte(*in.Input), &lane))
				entered[lane.LogicalID] = true
			case out != nil && inLane(*out.Name):
				require.NoError(s.t, json.Unmarshal([]byte(*out.Output), &lane))
				require.NotNil(s.t, lane.Line, *out.Output)
				assert.True(s.t, entered[lane.Line.LogicalID], "no input names %s", lane.Line.LogicalID)
				if lane.Line.Outcome != "waiting" {
					lines = append(lines, *lane.Line)
				}
			}
		}
	}
	return execution, lines
}

func TestTheConsoleTellsWhatARunDid(t *testing.T) {
	s := drifting{newWatchedStack(t)}
	run := s.deploy(resourcesOf(driftQueue("Jobs", "DelaySeconds: 5"), thingLine("Thing", "", "!GetAtt Jobs.QueueName"))).ok()
	execution, lines := s.console(run)
	assert.Regexp(t, "^Shop-deploy-[0-9a-f]+$", *execution.Name)
	assert.Equal(t, []statemachine.Line{
		{Phase: "apply", LogicalID: "Jobs", Type: "AWS::SQS::Queue", Action: "create", Route: "sdk", Outcome: "done"},
		{Phase: "apply", LogicalID: "Thing", Type: iotThing, Action: "create", Route: "cc-api", Outcome: "done"},
	}, lines)
	assert.JSONEq(t, `{"stack": "Shop", "action": "deploy", "status": "succeeded", "resources": {"create": 2},
		"changes": ["create Jobs (AWS::SQS::Queue)", "create Thing (AWS::IoT::Thing)"],
		"report": "`+events.RunReportKey("Shop", run.Upload.VersionID)+`"}`, aws.ToString(execution.Output))

	s.setQueue("Jobs", "DelaySeconds", "6")
	run = s.scheduled()
	execution, lines = s.console(run)
	assert.Regexp(t, `^Shop-drift-\d{14}-`, *execution.Name)
	assert.Contains(t, lines, statemachine.Line{Phase: "read", LogicalID: "Jobs", Type: "AWS::SQS::Queue", Action: "none", Route: "sdk", Outcome: "modified"})
	assert.JSONEq(t, `{"stack": "Shop", "action": "drift", "status": "succeeded", "resources": {"modified": 1, "in-sync": 1},
		"changes": ["modified Jobs (AWS::SQS::Queue)"],
		"report": "`+events.RunReportKey("Shop", run.Run)+`"}`, aws.ToString(execution.Output))
}

func TestAFailureNamesItsResourceInTheConsoleAndOnTheTopic(t *testing.T) {
	s := newWatchedStack(t)
	run := s.deploy(resourcesOf(thingLine("Thing", "", "1"), driftQueue("Jobs", "Tags: [{Key: k, Value: BROKEN}]", "DependsOn: Thing"))).is(events.RolledBack)
	execution, lines := s.console(run)
	assert.Equal(t, types.ExecutionStatusFailed, execution.Status)
	assert.Equal(t, run.Errors[0].Code+": Jobs", aws.ToString(execution.Error))
	key := events.RunReportKey("Shop", run.Upload.VersionID)
	for _, part := range []string{"Jobs: ", "refused by the test", key} {
		assert.Contains(t, aws.ToString(execution.Cause), part)
	}
	var story []string
	for _, line := range lines {
		story = append(story, line.LogicalID+" "+line.Action+" "+line.Outcome)
	}
	require.Equal(t, []string{"Thing create done", "Jobs create failed", "Thing delete done"}, story)
	assert.Contains(t, lines[1].Detail, "refused by the test")

	require.Len(t, s.Messages(), 1)
	message := s.Messages()[0]
	assert.Equal(t, "Updraft deploy rolled-back: Shop", message.Subject)
	for _, part := range []string{"Jobs: ", "refused by the test", "updraft history Shop " + run.Run, key} {
		assert.Contains(t, message.Body, part)
	}
}

// jsonOutline lists the paths of a JSON value, each with the kind of its value.
func jsonOutline(v any, path string, into map[string]bool) map[string]bool {
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			jsonOutline(item, path+"."+key, into)
		}
	case []any:
		for _, item := range v {
			jsonOutline(item, path+"[]", into)
		}
	case string:
		into[path+" string"] = true
	default:
		into[path+" number"] = true
	}
	return into
}

func TestEmittedEventsAreLikeTheSamples(t *testing.T) {
	s := newDrifting(t, driftQueue("Jobs", "DelaySeconds: 4"), thingLine("Thing", "", "1"))
	s.awaitIdle()
	deploy := s.deploy(resourcesOf(driftQueue("Jobs", "DelaySeconds: 5"), thingLine("Thing", "", "1"))).ok()
	s.awaitIdle()
	s.setQueue("Jobs", "DelaySeconds", "60")
	drift := s.scheduled()
	finished, found := s.eventsOf(events.RunFinishedType), s.eventsOf(events.DriftFoundType)
	require.Len(t, finished, 3)
	require.Len(t, found, 1)
	for name, c := range map[string]struct {
		sandbox.Event
		run result
	}{"run-finished": {finished[1], deploy}, "drift-found": {found[0], drift}} {
		text, err := os.ReadFile("../../../events/samples/" + name + ".json")
		require.NoError(t, err)
		var sample struct {
			events.Envelope
			Detail map[string]any
		}
		var detail map[string]any
		require.NoError(t, json.Unmarshal(text, &sample))
		require.NoError(t, json.Unmarshal([]byte(c.Detail), &detail))
		assert.Equal(t, sample.Source+sample.DetailType, c.Source+c.DetailType)
		assert.Len(t, c.Resources, len(sample.Resources))
		assert.Equal(t, jsonOutline(sample.Detail, "", map[string]bool{}), jsonOutline(detail, "", map[string]bool{}), name)
		assert.Equal(t, sample.Detail["resources"], detail["resources"], "the samples tell of these very runs")
		key, _ := detail["reportKey"].(string)
		assert.Equal(t, c.run.Run, s.await(key).Run)
	}
}

// functionLog collects what the functions write.
type functionLog struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *functionLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *functionLog) lines(t *testing.T) (lines []map[string]any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for text := range strings.Lines(l.text.String()) {
		var line map[string]any
		require.NoError(t, json.Unmarshal([]byte(text), &line), text)
		lines = append(lines, line)
	}
	return lines
}

func TestLogsAreStructuredAndCarryTheMetrics(t *testing.T) {
	if os.Getenv("UPDRAFT_TEST_LOG") != "" {
		t.Skip("the functions' log goes to the test's output")
	}
	parallel(t)
	log := &functionLog{}
	s := drifting{watchStack(newSite(t, sandbox.Config{FunctionLog: log}).stack("Shop"))}
	deploy := s.deploy(resourcesOf(driftQueue("Jobs", "DelaySeconds: 5"))).ok()
	failed := s.deploy(resourcesOf(driftQueue("Jobs", "Tags: [{Key: k, Value: BROKEN}], DelaySeconds: 5"))).is(events.RolledBack)
	s.awaitIdle()
	s.setQueue("Jobs", "DelaySeconds", "6")
	mend := s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if c.Operation == "Publish" {
			return c.Fail(http.StatusForbidden, "AuthorizationError", "not for this role")
		}
		return next(c)
	})
	unheard := s.act(events.Drift).ok()
	mend()
	drift := s.act(events.Drift).ok()
	assert.Len(t, s.driftMessages(), 1, "drift that could not be announced is still news")

	kinds, metrics := map[string]bool{}, map[any]map[string]any{}
	for _, line := range log.lines(t) {
		kind, _ := line["msg"].(string)
		kinds[kind] = true
		assert.Equal(t, "Shop", line["stack"], line)
		assert.Contains(t, []string{deploy.Run, failed.Run, unheard.Run, drift.Run}, line["run"], line)
		switch kind {
		case "step":
			assert.Equal(t, "Jobs", line["logicalId"], line)
		case "run finished":
			metrics[line["run"]] = line
			checkEmbeddedMetrics(t, line)
		}
	}
	assert.Equal(t, []string{"run finished", "run not announced", "step", "upload"}, slices.Sorted(maps.Keys(kinds)))
	assert.Subset(t, metrics[deploy.Run], map[string]any{"action": "deploy", "Runs": 1.0, "FailedRuns": 0.0})
	assert.Subset(t, metrics[failed.Run], map[string]any{"FailedRuns": 1.0, "logicalId": "Jobs"})
	assert.Subset(t, metrics[unheard.Run], map[string]any{"UnannouncedRuns": 1.0})
	assert.Subset(t, metrics[drift.Run], map[string]any{"action": "drift", "DriftedResources": 1.0, "UnreadResources": 0.0, "UnannouncedRuns": 0.0})
}

// checkEmbeddedMetrics holds a line to CloudWatch's format: all that the directive names is a member of the line.
func checkEmbeddedMetrics(t *testing.T, line map[string]any) {
	text, err := json.Marshal(line["_aws"])
	require.NoError(t, err)
	var metadata struct {
		Timestamp         int64
		CloudWatchMetrics []struct {
			Namespace  string
			Dimensions [][]string
			Metrics    []struct{ Name string }
		}
	}
	require.NoError(t, json.Unmarshal(text, &metadata))
	require.Len(t, metadata.CloudWatchMetrics, 1)
	directive := metadata.CloudWatchMetrics[0]
	assert.Positive(t, metadata.Timestamp)
	assert.Equal(t, "Updraft", directive.Namespace)
	assert.NotEmpty(t, directive.Metrics)
	for _, dimension := range slices.Concat(directive.Dimensions...) {
		assert.IsType(t, "", line[dimension], dimension)
	}
	for _, metric := range directive.Metrics {
		assert.IsType(t, 0.0, line[metric.Name], metric.Name)
	}
}
