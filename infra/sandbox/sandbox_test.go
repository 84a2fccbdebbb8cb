package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/functions"
	"updraft/infra/sandbox/internal/wire"
	"updraft/statemachine"
)

// bench is a sandbox whose trigger and sweep pass their events to the test, and whose workflow only fails.
type bench struct {
	*Sandbox
	received map[string]chan []byte
}

func open(t *testing.T, cfg Config) bench {
	b := bench{received: map[string]chan []byte{Trigger: make(chan []byte, 100), Sweep: make(chan []byte, 100)}}
	code := installation{
		definition: func(statemachine.Functions) string {
			return `{"StartAt":"F","States":{"F":{"Type":"Fail","Error":"E"}}}`
		},
		handlers: map[string]func(functions.Env) lambda.Handler{},
	}
	for name, to := range b.received {
		code.handlers[name] = func(functions.Env) lambda.Handler {
			return lambda.NewHandler(func(ctx context.Context, event json.RawMessage) {
				select {
				case to <- event:
				case <-ctx.Done():
				}
			})
		}
	}
	var err error
	b.Sandbox, err = start(t.Context(), cfg, code)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return b
}

func (b bench) next(t *testing.T, function string, into any) {
	select {
	case event := <-b.received[function]:
		require.NoError(t, json.Unmarshal(event, into))
	case <-time.After(time.Minute):
		require.Fail(t, function+" was not called")
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorCode[T any](_ T, err error) string {
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		return e.ErrorCode()
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func TestRulesCallTheirFunctions(t *testing.T) {
	b, ctx := open(t, Config{}), t.Context()
	var version string
	for _, at := range [][2]string{{Bucket, "templates/a.yaml"}, {StateBucket, "deploy/A.yaml"}, {Bucket, "deploy/Shop.yaml"}} {
		version = *must(s3.NewFromConfig(b.AWSConfig()).PutObject(ctx, &s3.PutObjectInput{Bucket: &at[0], Key: &at[1]})).VersionId
	}
	var upload events.ObjectCreated
	b.next(t, Trigger, &upload)
	assert.Equal(t, []string{"aws.s3", "Object Created", Bucket, "deploy/Shop.yaml", version, b.AccountID()},
		[]string{upload.Source, upload.DetailType, upload.Detail.Bucket.Name, upload.Detail.Object.Key, upload.Detail.Object.VersionID, upload.Detail.Requester})

	workflow := sfn.NewFromConfig(b.AWSConfig())
	machine := must(workflow.ListStateMachines(ctx, nil)).StateMachines[0].StateMachineArn
	must(workflow.StartExecution(ctx, &sfn.StartExecutionInput{StateMachineArn: machine, Name: new("run")}))
	var change events.ExecutionStatusChange
	b.next(t, Sweep, &change)
	assert.Equal(t, []string{"run", "FAILED", "E"}, []string{change.Detail.Name, change.Detail.Status, change.Detail.Error})

	require.NoError(t, b.Fire(ctx, DriftRule))
	var task events.Task
	b.next(t, Sweep, &task)
	assert.Equal(t, events.DriftTask, task.Task)
	counts := b.Counts()
	assert.Equal(t, []int{1, 2, 1}, []int{counts.Functions[Trigger].Calls, counts.Functions[Sweep].Calls, counts.Transitions})

	open(t, Config{Periods: map[string]time.Duration{SettleRule: time.Millisecond}}).next(t, Sweep, &task)
	assert.Equal(t, events.SettleTask, task.Task)
}

func TestThePortRefusesWhatAPageCouldSend(t *testing.T) {
	b := open(t, Config{})
	signed := wire.Authorization("s3", Region)
	for name, c := range map[string]struct {
		path, host string
		header     http.Header
		want       int
	}{
		"signed":            {"/updraft?list-type=2", "", http.Header{"Authorization": {signed}}, http.StatusOK},
		"virtual-hosted":    {"/?list-type=2", "updraft.localhost", http.Header{"Authorization": {signed}}, http.StatusOK},
		"unsigned":          {"/updraft?list-type=2", "", http.Header{}, http.StatusForbidden},
		"from a page":       {"/updraft?list-type=2", "", http.Header{"Authorization": {signed}, "Origin": {"null"}}, http.StatusForbidden},
		"another name":      {"/updraft?list-type=2", "page.test", http.Header{"Authorization": {signed}}, http.StatusForbidden},
		"presigned, not S3": {"/2015-03-31/functions?X-Amz-Credential=a/1/us-east-1/lambda/aws4_request", "", http.Header{}, http.StatusForbidden},
	} {
		r := must(http.NewRequestWithContext(t.Context(), http.MethodGet, b.URL()+c.path, nil))
		r.Header, r.Host = c.header, c.host
		response, err := http.DefaultClient.Do(r)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, c.want, response.StatusCode, name)
		assert.Contains(t, response.Header.Get("Server"), "simulation")
	}
}

func TestMiddlewareSeesAndFailsCalls(t *testing.T) {
	b, ctx := open(t, Config{}), t.Context()
	cfg := b.env(Resource).Account
	cfg.RetryMaxAttempts = 1
	as := func(role string) aws.Config {
		assumed := cfg.Copy()
		assumed.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), role))
		return assumed
	}
	settings := b.Wiring().Settings
	queues, queue := sqs.NewFromConfig(as(settings.ProvisioningRole)), &sqs.CreateQueueInput{QueueName: new(unique("lost-reply"))}

	remove := b.Use(func(c *Call, next Handler) *Response {
		if c.Caller != Resource || c.Role != ProvisioningRole {
			return next(c)
		}
		if c.Operation == "CreateQueue" {
			next(c)
			return nil
		}
		return c.Fail(http.StatusBadRequest, "Injected", "no")
	})
	assert.Contains(t, errorCode(queues.CreateQueue(ctx, queue)), "connection reset")
	assert.Equal(t, "Injected", errorCode(queues.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: queue.QueueName})))
	remove()
	assert.Empty(t, errorCode(queues.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: queue.QueueName})), "the create took effect")
	assert.Equal(t, map[CallKind]int{
		{Resource, "sts", "AssumeRole", true}: 1, {Resource, "sqs", "CreateQueue", false}: 1, {Resource, "sqs", "GetQueueUrl", false}: 2,
	}, b.Counts().Calls)

	assert.Equal(t, "AccessDenied", errorCode(sqs.NewFromConfig(as(settings.ReadOnlyRole)).CreateQueue(ctx, queue)))
	assert.Equal(t, "AccessDenied", errorCode(s3.NewFromConfig(as(settings.ProvisioningRole)).ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: new(StateBucket)})))
}

func TestEventsAndMessagesCanBeSeen(t *testing.T) {
	b, ctx := open(t, Config{}), t.Context()
	own, topic := b.env(Advance).Own, b.Wiring().Settings.TopicARN
	must(eventbridge.NewFromConfig(own).PutEvents(ctx, &eventbridge.PutEventsInput{
		Entries: []eventtypes.PutEventsRequestEntry{{Source: new("updraft"), DetailType: new("T"), Detail: new("{}")}}}))
	must(sns.NewFromConfig(own).Publish(ctx, &sns.PublishInput{TopicArn: &topic, Subject: new("s"), Message: new("m")}))
	assert.Equal(t, "InvalidParameter", errorCode(sns.NewFromConfig(own).Publish(ctx, &sns.PublishInput{TopicArn: &topic, Subject: new("two\nlines"), Message: new("m")})))
	assert.Equal(t, []Event{{Source: "updraft", DetailType: "T", Detail: "{}"}}, b.Events())
	assert.Equal(t, []Message{{topic, "s", "m"}}, b.Messages())
}

func TestLatencyGoesByCaller(t *testing.T) {
	b := open(t, Config{Latency: Latency{FunctionCall: time.Hour}})
	must(sts.NewFromConfig(b.AWSConfig()).GetCallerIdentity(t.Context(), nil))
	done := make(chan string, 1)
	go func() { done <- errorCode(sts.NewFromConfig(b.env(Plan).Own).GetCallerIdentity(t.Context(), nil)) }()
	select {
	case <-done:
		require.Fail(t, "a function's call was not delayed")
	case <-time.After(50 * time.Millisecond):
	}
	require.NoError(t, b.Close())
	assert.NotEmpty(t, <-done)
}

func TestBadConfigsAreRefused(t *testing.T) {
	var hits atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer other.Close()
	_, err := sts.NewFromConfig(open(t, Config{}).AWSConfig(), func(o *sts.Options) { o.BaseEndpoint = &other.URL }).GetCallerIdentity(t.Context(), nil)
	assert.ErrorContains(t, err, "cannot reach")
	assert.Zero(t, hits.Load())

	for want, cfg := range map[string]Config{
		"not an emulator's address": {Account: "moto"},
		"does not answer as an AWS": {Account: other.URL},
		"choose another port":       {Port: other.Listener.Addr().(*net.TCPAddr).Port},
		"must name a schedule":      {Periods: map[string]time.Duration{UploadsRule: time.Second}},
		"not a function":            {Binaries: map[string]string{"deploy": "bootstrap"}},
	} {
		_, err := Start(t.Context(), cfg)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheAWSCLIUploadsAndDownloads(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("aws")
	require.NoError(t, err, "install the AWS CLI: pip install awscli")
	b, dir := open(t, Config{}), t.TempDir()
	cli := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "aws", append(args, "--endpoint-url", b.URL())...)
		cmd.Dir, cmd.Env = dir, append(b.lambdaEnv("cli", Outside), "PATH="+os.Getenv("PATH"), "HOME="+os.Getenv("HOME"))
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	body := bytes.Repeat([]byte("0123456789abcdef"), 9<<16)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in"), body, 0o600))
	cli("s3", "cp", "in", "s3://updraft/deploy/App.zip", "--metadata", "no-rollback=true")
	var upload events.ObjectCreated
	b.next(t, Trigger, &upload)
	assert.Equal(t, "CompleteMultipartUpload", upload.Detail.Reason)
	head := must(s3.NewFromConfig(b.AWSConfig()).HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: new(Bucket), Key: new("deploy/App.zip")}))
	assert.Equal(t, map[string]string{"no-rollback": "true"}, head.Metadata)
	cli("s3", "cp", "--recursive", "s3://updraft/deploy/", "out")
	assert.True(t, bytes.Equal(body, must(os.ReadFile(filepath.Join(dir, "out", "App.zip")))))
	assert.True(t, strings.Contains(cli("sts", "get-caller-identity"), b.AccountID()))
}

func TestAClientOfAnotherRegionIsRemarkedOnOnce(t *testing.T) {
	var log bytes.Buffer
	cfg := open(t, Config{Log: &log}).AWSConfig()
	for _, cfg.Region = range []string{Region, "eu-west-1", "eu-west-1"} {
		must(sts.NewFromConfig(cfg).GetCallerIdentity(t.Context(), nil))
	}
	assert.Equal(t, "sandbox: a client asks for the region eu-west-1, but everything here is in us-east-1\n", log.String())
}
