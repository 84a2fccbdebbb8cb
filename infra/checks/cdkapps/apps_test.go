package cdkapps

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
	"updraft/examples/cdk/stacks"
	"updraft/infra"
	"updraft/infra/checks/internal/trial"
	"updraft/infra/sandbox"
)

type site struct {
	*sandbox.Sandbox
	t    *testing.T
	user *trial.User
}

// newSite takes the URL of the account's emulator, or "" for the embedded one.
func newSite(t *testing.T, account string) *site {
	box, err := sandbox.Start(t.Context(), sandbox.Config{Account: account})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, box.Close()) })
	return &site{box, t, trial.New(box.AWSConfig(), sandbox.Bucket)}
}

// run uploads, and fails the test unless the run ends with the status.
func (s *site) run(want events.Status, key string, body []byte, options ...string) *events.Report {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	report, err := s.user.Run(ctx, key, body, options...)
	require.NoError(s.t, err)
	require.Equal(s.t, want, report.Status, report.Summary())
	return report
}

// drift lists the resources that are not found to be as they were deployed.
func (s *site) drift(stack string) []string {
	s.t.Helper()
	report := s.run(events.Succeeded, "drift/"+stack, nil)
	require.NotEmpty(s.t, report.Resources)
	var found []string
	for _, row := range report.Resources {
		if row.Drift != events.InSync {
			found = append(found, fmt.Sprint(row.LogicalID, " ", row.Drift, " ", row.Reason, row.Differences))
		}
	}
	return found
}

func zipped(t *testing.T, folder string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	require.NoError(t, archive.AddFS(os.DirFS(folder)))
	require.NoError(t, archive.Close())
	return out.Bytes()
}

func synthesize(t *testing.T, define func(awscdk.App)) []byte {
	out := t.TempDir()
	app := awscdk.NewApp(&awscdk.AppProps{Outdir: &out})
	define(app)
	app.Synth(nil)
	return zipped(t, out)
}

// changed lists the types of the resources that a run changed.
func changed(report *events.Report) []string {
	var rows []string
	for _, row := range report.Resources {
		if row.Action != events.ActionNone {
			rows = append(rows, string(row.Action)+" "+row.Type)
		}
	}
	return rows
}

func TestExampleApp(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the sandbox runs a function's code only on Linux")
	}
	s := newSite(t, "")
	settings := stacks.Settings{Name: "Notes", Code: t.TempDir(), Greeting: "hello", VisibilitySeconds: 30}
	require.NoError(t, stacks.BuildHandlers(settings.Code))
	example := func() []byte { return synthesize(t, func(app awscdk.App) { stacks.Add(app, settings) }) }
	functions := lambda.NewFromConfig(s.AWSConfig())
	answer := func(function string) string {
		out, err := functions.Invoke(t.Context(), &lambda.InvokeInput{FunctionName: &function, Payload: []byte("{}")})
		require.NoError(t, err)
		var response struct{ Body string }
		require.NoError(t, json.Unmarshal(out.Payload, &response))
		return response.Body
	}

	first := example()
	plan := s.run(events.Succeeded, "diff/Notes.zip", first)
	created := s.run(events.Succeeded, "deploy/Notes.zip", first)
	assert.Equal(t, changed(plan), changed(created))
	function := created.Outputs["NotesWeb.Function"]
	require.Equal(t, "AWS::DynamoDB::Table", created.Resources[0].Type)
	assert.Contains(t, answer(function), "HELLO! Notes are in "+created.Resources[0].PhysicalID)
	assert.Empty(t, changed(s.run(events.Succeeded, "deploy/Notes.zip", first)))

	settings.Greeting, settings.VisibilitySeconds = "welcome", 60
	second := example()
	updates := []string{"update AWS::SQS::Queue", "update Custom::Banner", "update AWS::Lambda::Function"}
	assert.ElementsMatch(t, updates, changed(s.run(events.Succeeded, "diff/Notes.zip", second)))
	assert.ElementsMatch(t, updates, changed(s.run(events.Succeeded, "deploy/Notes.zip", second)))
	assert.Contains(t, answer(function), "WELCOME!")
	assert.Empty(t, s.drift("NotesData"))
	assert.Equal(t, []string{"Banner unknown a custom resource cannot be read[]"}, s.drift("NotesWeb"))

	destroyed := s.run(events.Succeeded, "destroy/Notes", second, "confirm=Notes")
	assert.Len(t, changed(destroyed), len(created.Resources))
	_, err := functions.GetFunction(t.Context(), &lambda.GetFunctionInput{FunctionName: &function})
	assert.ErrorAs(t, err, new(*types.ResourceNotFoundException))
	assert.Zero(t, s.Counts().StandIns, "the custom resource's own code answered")
}

func TestStagesNestedStacksAndWhatCDKRefuses(t *testing.T) {
	s := newSite(t, "")
	app := synthesize(t, func(app awscdk.App) {
		shop := awscdk.NewStack(awscdk.NewStage(app, new("Prod"), nil), new("Shop"), nil)
		awssqs.NewQueue(awscdk.NewNestedStack(shop, new("Inner"), nil), new("Jobs"), nil)
		awscdk.Annotations_Of(shop).AddWarning(new("mind the step"))
		awscdk.Annotations_Of(awssqs.NewQueue(awscdk.NewStack(app, new("Broken"), nil), new("Jobs"), nil)).AddError(new("not like this"))
		awssqs.NewQueue(awscdk.NewStack(app, new("Far"), &awscdk.StackProps{Env: &awscdk.Environment{Region: new("ap-south-1")}}), new("Jobs"), nil)
	})
	assert.Contains(t, changed(s.run(events.Succeeded, "diff/App.zip", app, "stack=Prod")), "create AWS::SQS::Queue")
	deployed := s.run(events.Succeeded, "deploy/App.zip", app, "stack=Prod/Shop")
	assert.Equal(t, "Prod-Shop", deployed.Stacks[0].Stack)
	assert.Contains(t, deployed.Text(), "[Warning at /Prod/Shop] mind the step")
	assert.Contains(t, s.run(events.Refused, "deploy/App.zip", app, "stack=Broken").Text(), "[Error at /Broken/Jobs] not like this")
	assert.Contains(t, s.run(events.Refused, "deploy/App.zip", app, "stack=Far").Text(), "WRONG_REGION")

	lookup := synthesize(t, func(app awscdk.App) {
		stack := awscdk.NewStack(app, new("Asks"), &awscdk.StackProps{Env: &awscdk.Environment{Account: new(s.AccountID()), Region: new(sandbox.Region)}})
		awssqs.NewQueue(stack, new("Jobs"), nil)
		awsssm.StringParameter_ValueFromLookup(stack, new("/shop/size"), nil, nil)
	})
	assert.Contains(t, s.run(events.Refused, "deploy/App.zip", lookup).Text(), "Missing context keys: 'ssm:account=")
}

func TestUpdraftDeploysItself(t *testing.T) {
	// kumo loses settings of alarms and rule targets, and cannot read a managed policy, so drift is left to moto.
	t.Run("embedded", func(t *testing.T) { deployInstallation(t, newSite(t, ""), func(*site) {}) })
	t.Run("moto", func(t *testing.T) {
		moto := os.Getenv("UPDRAFT_TEST_MOTO")
		if moto == "" {
			t.Fatal("this needs moto: run it with `make test`, which fetches and starts that")
		}
		deployInstallation(t, newSite(t, moto), func(s *site) {
			// moto takes these two settings and never returns them.
			lost := " modified [{DeadLetterConfig map[TargetArn:arn:aws:sqs:us-east-1:" + s.AccountID() + ":second-dead-letters] <nil>}]"
			assert.Equal(t, []string{
				"SweepFunction" + lost, "TriggerFunction" + lost,
				"UploadBucket modified [{NotificationConfiguration.EventBridgeConfiguration.EventBridgeEnabled true false}]",
			}, s.drift("second"))
		})
	})
}

// deployInstallation has scripts in place of the functions' code, which is deployed and never run.
func deployInstallation(t *testing.T, s *site, inspect func(*site)) {
	code := t.TempDir()
	release := func(name, version string) {
		require.NoError(t, os.WriteFile(filepath.Join(code, name+".zip"), fake.App{}.With("bootstrap", "#!/bin/sh\n# "+name+version).Zip(""), 0o600))
	}
	installation := func() []byte {
		out := t.TempDir()
		_, err := infra.Synthesize(infra.Options{Name: "second", Functions: code, OutDir: out})
		require.NoError(t, err)
		return zipped(t, out)
	}
	for _, name := range []string{"trigger", "plan", "resource", "advance", "sweep"} {
		release(name, "1")
	}
	first := installation()
	assert.Contains(t, changed(s.run(events.Succeeded, "deploy/second.zip", first)), "create AWS::StepFunctions::StateMachine")
	assert.Empty(t, changed(s.run(events.Succeeded, "deploy/second.zip", first)))

	release("plan", "2")
	assert.ElementsMatch(t, []string{"update AWS::Lambda::Function", "replace AWS::Lambda::Version", "update AWS::StepFunctions::StateMachine"},
		changed(s.run(events.Succeeded, "deploy/second.zip", installation())))
	inspect(s)
	assert.Contains(t, changed(s.run(events.Succeeded, "destroy/second", nil, "confirm=second")), "retain AWS::S3::Bucket")
}
