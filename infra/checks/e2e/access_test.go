package e2e

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/checks/audit"
	"updraft/infra/sandbox"
)

// Every site's calls are audited. These tests take the rare paths, so that their calls are too.

// onVirtualTime runs a test on a stack whose waits cost nothing. Its account has only Cloud Control's own types.
// input may change what a function is given.
func onVirtualTime(t *testing.T, input func(function string, payload []byte) []byte, deliver func(rule string, event []byte, deliver func()), test func(*stack)) {
	t.Parallel()
	inVirtualSite(t, input, deliver, test)
}

func inVirtualSite(t *testing.T, input func(function string, payload []byte) []byte, deliver func(rule string, event []byte, deliver func()), test func(*stack)) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, sandbox.Config{Deliver: deliver, Virtual: &sandbox.Virtual{
			AccountID: "123456789012", Jitter: func() float64 { return 0.5 }, Retryer: func() aws.Retryer { return retry.NewStandard() },
			Account: func(c *sandbox.Call) *sandbox.Response {
				if c.Operation == "PutEvents" {
					return &sandbox.Response{Status: http.StatusOK, Body: []byte("{}")}
				}
				return c.Fail(http.StatusBadRequest, "ValidationError", "it does not exist")
			},
			Invoke: func(ctx context.Context, function string, payload []byte, next sandbox.Invoker) ([]byte, error) {
				if input != nil {
					payload = input(function, payload)
				}
				return next(ctx, payload)
			},
		}})
		s.user.Poll = time.Second
		test(s.stack("Shop"))
	})
}

func TestAccessOfTheFunctionsThatSettleADeadRun(t *testing.T) {
	lose := func(rule string, _ []byte, deliver func()) {
		if rule != sandbox.DeadRunsRule {
			deliver()
		}
	}
	onVirtualTime(t, nil, lose, func(s *stack) {
		stop := sync.OnceFunc(func() {
			_, err := s.Workflow().Stop(s.Workflow().Executions()[0].Name, "", "")
			assert.NoError(s.t, err)
		})
		s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
			if c.Operation == "CreateResource" {
				stop()
			}
			return next(c)
		})
		report := s.upload("deploy/Shop.yaml", resourcesOf(queryLine("Query", "one"), queryLine("Next", "!Ref Query")))
		time.Sleep(time.Minute)
		require.NoError(s.t, s.Fire(s.t.Context(), sandbox.SettleRule))
		s.await(report).is(events.Failed)
		assert.Nil(s.t, s.state().Lock)
		assert.NotEmpty(s.t, s.record("Query").PhysicalID)
	})
}

func TestAccessOfASweepThatAnswersUploadsWithNoEvent(t *testing.T) {
	onVirtualTime(t, nil, func(string, []byte, func()) {}, func(s *stack) {
		good, bad := s.upload("deploy/Shop.yaml", resourcesOf(queryLine("Query", "one"))), s.upload("deploy/not a stack.yaml", "")
		time.Sleep(2 * time.Minute)
		require.NoError(s.t, s.Fire(s.t.Context(), sandbox.SettleRule))
		s.await(good).ok()
		s.await(bad).is(events.Refused, "INVALID_KEY")
	})
}

func TestSweepFindsARunThatDiedBeforeItsFirstCallOnAnyPage(t *testing.T) {
	onVirtualTime(t, nil, func(string, []byte, func()) {}, func(s *stack) {
		s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
			if c.Operation == "ListExecutions" {
				c = c.WithBody(bytes.Replace(c.Body, []byte(`"maxResults":200`), []byte(`"maxResults":1`), 1))
			}
			return next(c)
		})
		// An execution that finds nothing of a run in its input fails at once, with no marker and no report.
		var reports []string
		for _, run := range []string{"Shop-deploy-1", "Shop-deploy-2"} {
			_, err := s.Workflow().Start(run, `{"run": "`+run+`", "stack": "Shop", "action": "deploy"}`)
			require.NoError(s.t, err)
			reports = append(reports, events.RunReportKey("Shop", run))
		}
		time.Sleep(time.Minute)
		require.NoError(s.t, s.Fire(s.t.Context(), sandbox.SettleRule))
		for _, report := range reports {
			s.await(report).is(events.Failed, "INTERRUPTED")
		}
	})
}

func TestAccessOfARunThatHandsOver(t *testing.T) {
	var spent atomic.Bool
	spend := func(function string, payload []byte) []byte {
		if function == sandbox.Advance && bytes.Contains(payload, []byte(`"used":`)) && !spent.Swap(true) {
			return bytes.Replace(payload, []byte(`"used":`), []byte(`"used":9000`), 1)
		}
		return payload
	}
	onVirtualTime(t, spend, nil, func(s *stack) {
		assert.Len(s.t, s.deploy(exporterOf("one", "query")).ok().Executions, 2)
	})
}

func TestAccessOfDiffsAndDriftRunsIsReadOnly(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	const template = `
Resources:
  Jobs: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: 1}}
  Thing: {Type: AWS::IoT::Thing}
Outputs: {Zone: {Value: !Select [0, !GetAZs ""]}}
`
	s.deploy(template).ok()
	_, err := sqs.NewFromConfig(s.cfg).SetQueueAttributes(t.Context(), &sqs.SetQueueAttributesInput{
		QueueUrl: &s.record("Jobs").PhysicalID, Attributes: map[string]string{"DelaySeconds": "9"},
	})
	require.NoError(t, err)

	var mu sync.Mutex
	roles := map[string]bool{}
	remove := s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if c.Caller != sandbox.Outside && !c.Own {
			mu.Lock()
			roles[c.Caller+" as "+c.Role] = true
			mu.Unlock()
		}
		return next(c)
	})
	s.diff(template).ok()
	require.NoError(t, s.Fire(t.Context(), sandbox.DriftRule))
	require.Eventually(t, func() bool { return len(s.Messages()) > 0 }, time.Minute, 10*time.Millisecond, "the scheduled run announces the drift")
	drift := s.run(events.Drift, "").ok()
	remove()
	assert.Equal(t, events.InSync, drift.row("Thing").Drift)
	mu.Lock()
	assert.Equal(t, map[string]bool{"plan as read-only": true, "resource as read-only": true}, roles)
	mu.Unlock()
	s.run(events.Revert, "").ok()
}

func TestWhatLifecycleRulesExpireIsNotNeededAgain(t *testing.T) {
	s := newWatchedStack(t)
	version := func(secret string, more ...string) string {
		return "Parameters: {Word: {Type: String, NoEcho: true, Default: " + secret + "}}\n" +
			resourcesOf(append(more, thingLine("Keeper", "", "!Ref Word"))...) + "Outputs: {Id: {Value: !Ref Keeper, Export: {Name: keeper}}}\n"
	}
	s.deploy(version("first-secret")).ok()
	s.deploy(version("second-secret", thingLine("Bad", "", "BROKEN", "DependsOn: Keeper")), "no-rollback=true").is(events.Failed)
	require.Contains(t, s.held("Keeper"), "second-secret")

	assert.Positive(t, s.expire(), "the journals go")
	s.run(events.Rollback, "").ok()
	assert.Contains(t, s.held("Keeper"), "first-secret")
	s.expire()
	assert.Empty(t, s.deploy(version("first-secret")).ok().actions())
	s.other("App").deploy(importerOf("keeper")).ok()
}

// expire removes every version that a lifecycle rule ever would, and counts the current ones.
func (s *site) expire() (current int) {
	for _, x := range s.Workflow().Executions() {
		_, err := s.Workflow().Wait(s.t.Context(), x.Name)
		require.NoError(s.t, err)
	}
	for _, bucket := range []string{sandbox.Bucket, sandbox.StateBucket} {
		versions, latest := s.Buckets().Versions(bucket, ""), map[string]int{}
		for _, v := range versions {
			latest[v.Key] = max(latest[v.Key], v.Sequence)
		}
		for _, v := range versions {
			if isCurrent := v.Sequence == latest[v.Key]; audit.Expires(bucket, v.Key, isCurrent) {
				_, err := s.user.S3.DeleteObject(s.t.Context(), &s3.DeleteObjectInput{Bucket: &bucket, Key: &v.Key, VersionId: &v.VersionID})
				require.NoError(s.t, err)
				if isCurrent {
					current++
				}
			}
		}
	}
	return current
}
