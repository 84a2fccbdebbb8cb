package sandbox

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
	lambdaevents "github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	awslambda "github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestMain lets the test binary serve as a function's bootstrap.
func TestMain(m *testing.M) {
	if os.Getenv("AWS_LAMBDA_RUNTIME_API") != "" {
		lambda.Start(bootstrap)
	}
	os.Exit(m.Run())
}

func bootstrap(ctx context.Context, payload json.RawMessage) (string, error) {
	switch string(payload) {
	case `"fail"`:
		return "", errors.New("asked to")
	case `"panic"`:
		panic("asked to")
	case `"exit"`:
		os.Exit(3)
	case `"env"`:
		return os.Getenv("GREETING") + os.Getenv("UPDRAFT_STATE_BUCKET") + os.Getenv("OF_THE_HOST"), nil
	}
	var message lambdaevents.SNSEvent
	if json.Unmarshal(payload, &message) == nil && len(message.Records) > 0 {
		payload = []byte(message.Records[0].SNS.Message)
	}
	var event cfn.Event
	if err := json.Unmarshal(payload, &event); err != nil {
		return "", err
	}
	return cfn.LambdaWrap(func(context.Context, cfn.Event) (string, map[string]any, error) { return "really-ran", nil, nil })(ctx, event)
}

func TestABinaryRunsInPlaceOfAHandler(t *testing.T) {
	t.Setenv("OF_THE_HOST", "leaked")
	b := open(t, Config{Binaries: map[string]string{Plan: must(os.Executable())}})
	for payload, want := range map[string]string{`"fail"`: "errorString: asked to", `"panic"`: "string: asked to", `"exit"`: "Runtime.ExitError"} {
		_, err := b.Invoke(t.Context(), Plan, []byte(payload))
		assert.ErrorContains(t, err, want)
		assert.Equal(t, `"updraft-state"`, string(must(b.Invoke(t.Context(), Plan, []byte(`"env"`)))))
	}
}

// deploy makes a function whose code is in the upload bucket, which the account cannot read.
func (b bench) deploy(t *testing.T, runtime types.Runtime) *string {
	var code bytes.Buffer
	archive, header := zip.NewWriter(&code), &zip.FileHeader{Name: "bootstrap"}
	header.SetMode(0o755)
	must(must(archive.CreateHeader(header)).Write([]byte("#!/bin/sh\nexec '" + must(os.Executable()) + "'\n")))
	require.NoError(t, archive.Close())
	ctx, cfg, name := t.Context(), b.AWSConfig(), new(unique("function"))
	must(s3.NewFromConfig(cfg).PutObject(ctx, &s3.PutObjectInput{Bucket: new(Bucket), Key: name, Body: bytes.NewReader(code.Bytes())}))
	role := must(iam.NewFromConfig(cfg).CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: new(trust)})).Role
	return must(awslambda.NewFromConfig(cfg).CreateFunction(ctx, &awslambda.CreateFunctionInput{
		FunctionName: name, Role: role.Arn, Runtime: runtime, Handler: new("h"), Timeout: new(int32(60)),
		Code: &types.FunctionCode{S3Bucket: new(Bucket), S3Key: name}, Environment: &types.Environment{Variables: map[string]string{"GREETING": "hello"}},
	})).FunctionArn
}

// ask sends a custom-resource request and returns the response to it.
func (b bench) ask(t *testing.T, send func(request []byte)) (response cfn.Response) {
	key := unique("response")
	url := must(s3.NewPresignClient(s3.NewFromConfig(b.AWSConfig())).PresignPutObject(t.Context(), &s3.PutObjectInput{Bucket: new(StateBucket), Key: &key})).URL
	send(must(json.Marshal(cfn.Event{RequestType: cfn.RequestCreate, RequestID: "r", LogicalResourceID: "Thing", ResponseURL: url})))
	require.Eventually(t, func() bool {
		o, ok := b.Buckets().Get(StateBucket, key, "")
		return ok && json.Unmarshal(o.Body, &response) == nil
	}, time.Minute, 10*time.Millisecond)
	assert.Equal(t, cfn.StatusSuccess, response.Status)
	return response
}

func TestDeployedFunctions(t *testing.T) {
	onBothAccounts(t, func(t *testing.T, b bench) {
		ctx, functions, topics := t.Context(), awslambda.NewFromConfig(b.AWSConfig()), sns.NewFromConfig(b.AWSConfig())
		invoke := func(arn *string, payload string) (*awslambda.InvokeOutput, error) {
			return functions.Invoke(ctx, &awslambda.InvokeInput{FunctionName: arn, Payload: []byte(payload)})
		}
		responses := func(arn *string) []cfn.Response {
			topic := must(topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: new(unique("requests"))})).TopicArn
			must(topics.Subscribe(ctx, &sns.SubscribeInput{TopicArn: topic, Protocol: new("lambda"), Endpoint: arn}))
			return []cfn.Response{
				b.ask(t, func(request []byte) {
					must(functions.Invoke(ctx, &awslambda.InvokeInput{FunctionName: arn, Payload: request, InvocationType: types.InvocationTypeEvent}))
				}),
				b.ask(t, func(request []byte) {
					must(topics.Publish(ctx, &sns.PublishInput{TopicArn: topic, Message: new(string(request))}))
				}),
			}
		}

		native := b.deploy(t, types.RuntimeProvidedal2023)
		assert.Equal(t, `"hello"`, string(must(invoke(native, `"env"`)).Payload))
		assert.Equal(t, new("Unhandled"), must(invoke(native, `"fail"`)).FunctionError)
		for _, r := range responses(native) {
			assert.Equal(t, "really-ran", r.PhysicalResourceID)
		}
		assert.Zero(t, b.Counts().StandIns)

		python := b.deploy(t, types.RuntimePython313)
		for _, r := range responses(python) {
			assert.Regexp(t, "^sandbox: .*python3.13", r.Reason)
		}
		assert.Equal(t, 2, b.Counts().StandIns)
		assert.Equal(t, "InvalidRuntimeException", errorCode(invoke(python, `{}`)))
		assert.Equal(t, "ResourceNotFoundException", errorCode(invoke(new("absent"), `{}`)))
	})
}
