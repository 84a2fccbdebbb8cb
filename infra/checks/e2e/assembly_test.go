package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
	"updraft/infra/sandbox"
)

// appSite uploads assemblies under the name App.
type appSite struct{ *site }

func newAppSite(t *testing.T) appSite {
	parallel(t)
	return appSite{newSite(t, sandbox.Config{})}
}

// send returns the key of the report to await.
func (s appSite) send(action events.Action, app fake.App, options ...string) string {
	s.t.Helper()
	key := string(action) + "/App.zip"
	if action == events.Destroy {
		key, options = "destroy/App", append(options, "confirm=App")
	}
	report, err := s.user.Upload(s.t.Context(), key, app.Zip("cdk.out/"), options...)
	require.NoError(s.t, err)
	return report
}

func (s appSite) run(action events.Action, app fake.App, options ...string) result {
	s.t.Helper()
	return s.await(s.send(action, app, options...))
}

// queueStack has one queue, named after the stack, which exports its ARN and is tagged with those of its needs.
func (s appSite) queueStack(name string, needs ...string) fake.Stack {
	var tags []string
	for _, need := range needs {
		tags = append(tags, fmt.Sprintf("{Key: %s, Value: !ImportValue %[1]s}", need))
	}
	return fake.Stack{Name: name, Needs: needs, Template: fmt.Sprintf(`
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: %s-%s, Tags: [%s]}}
Outputs:
  Arn: {Value: !GetAtt Queue.Arn, Export: {Name: %[2]s}}`, s.name, name, strings.Join(tags, ", "))}
}

// onCreate runs do in place of the creation of a stack's queue.
func (s appSite) onCreate(stack string, do sandbox.Middleware) (remove func()) {
	return s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if c.Operation == "CreateQueue" && bytes.Contains(c.Body, []byte(s.name+"-"+stack+`"`)) {
			return do(c, next)
		}
		return next(c)
	})
}

// holdCreate keeps a stack's run in the creation of its queue.
func (s appSite) holdCreate(stack string) (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	arrive, release := sync.OnceFunc(func() { close(arrived) }), sync.OnceFunc(func() { close(released) })
	s.t.Cleanup(release)
	s.onCreate(stack, func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		arrive()
		<-released
		return next(c)
	})
	return arrived, release
}

func (s appSite) reach(reached <-chan struct{}) {
	s.t.Helper()
	select {
	case <-reached:
	case <-time.After(time.Minute):
		require.Fail(s.t, "the run never got to its queue")
	}
}

// stackStatuses lists an app's stacks in the report's order.
func stackStatuses(r result) []string {
	var statuses []string
	for _, row := range r.Stacks {
		statuses = append(statuses, row.Stack+" "+string(row.Status))
	}
	return statuses
}

func TestAssemblyGoesInOrderAndIsDestroyedInReverse(t *testing.T) {
	s := newAppSite(t)
	data := s.queueStack("Data")
	data.Properties = fake.Object{"tags": fake.Object{"team": "web"}}
	app := fake.New(s.queueStack("Api", "Data", "Mail"), data, s.queueStack("Mail"))

	plan := s.run(events.Diff, app).ok()
	assert.Equal(t, "3 to create", plan.Tally())
	assert.Regexp(t, `(?s)\[\+\] Api\.Queue .*known after deploy`, plan.Text(), "an import of a stack that is yet to be made")
	assert.Zero(t, s.changes())

	// Data cannot end until Mail has begun, so they run side by side.
	atData, releaseData := s.holdCreate("Data")
	atMail, releaseMail := s.holdCreate("Mail")
	key := s.send(events.Deploy, app)
	s.reach(atData)
	s.reach(atMail)
	assert.Nil(t, s.stack("Api").state())
	assert.NotEqual(t, s.stack("Data").state().Lock.Run, s.stack("Mail").state().Lock.Run)
	releaseData()
	releaseMail()
	deployed := s.await(key).ok()
	assert.Equal(t, []string{"Data succeeded", "Mail succeeded", "Api succeeded"}, stackStatuses(deployed))
	own := s.await(deployed.Stacks[0].ReportKey).ok()
	assert.Equal(t, "reports/Data/runs/"+deployed.Upload.VersionID+".json", deployed.Stacks[0].ReportKey)
	assert.Equal(t, own.Outputs["Arn"], deployed.Outputs["Data.Arn"])
	assert.Contains(t, fmt.Sprint(s.stack("Api").record("Queue").Properties), own.Outputs["Arn"])
	assert.Equal(t, map[string]string{"team": "web"}, s.stack("Data").state().Tags)
	assert.Equal(t, "3 unchanged", s.run(events.Diff, app).ok().Tally())

	before := s.changes()
	s.run(events.Destroy, app, "stack=Data").is(events.Refused, "STACK_IN_USE")
	s.run(events.Destroy, app, "retain=Nothing").is(events.Refused, "INVALID_OPTION")
	assert.Equal(t, "3 to delete", s.run(events.Destroy, app, "dry-run=true").ok().Tally())
	assert.Equal(t, before, s.changes())
	assert.Equal(t, []string{"Api succeeded", "Mail succeeded", "Data succeeded"}, stackStatuses(s.run(events.Destroy, app).ok()))
	assert.False(t, s.stack("Data").state().Exists)
	assert.Empty(t, s.run(events.Destroy, app).ok().Stacks)
}

func TestAssemblyDiffCarriesValuesThatAreNotKnownYet(t *testing.T) {
	s := newAppSite(t)
	child := s.name + ".json"
	app := fake.New(s.queueStack("Data"), fake.Stack{Name: "Web", Needs: []string{"Data"}, Files: map[string]string{child: "child.json"}, Template: `
Resources:
  Split: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Select [5, !Split [":", !ImportValue Data]]}}
  Weak: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: {"Fn::GetStackOutput": {StackName: Data, OutputName: Arn}}}}
  Child:
    Type: AWS::CloudFormation::Stack
    Properties: {Parameters: {Arn: !ImportValue Data}, TemplateURL: !Sub "s3://` + fake.Bucket + "/" + child + `"}
Outputs: {Arn: {Value: !Sub ["is ${Arn}", {Arn: !ImportValue Data}]}}`,
	}).With("child.json", `{"Parameters": {"Arn": {"Type": "String"}},
		"Resources": {"Passed": {"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": {"Ref": "Arn"}}}}}`)

	plan := s.run(events.Diff, app).ok()
	for _, address := range []string{"Split", "Weak", "Child/Passed"} {
		assert.Contains(t, plan.row(address).Changes, events.Change{Path: "Value", After: events.UnknownText}, address)
	}
	assert.Equal(t, events.UnknownText, plan.Outputs["Web.Arn"])
	s.run(events.Deploy, app).ok()
	assert.False(t, s.run(events.Diff, app).ok().HasChanges())
}

func TestAssemblyStartsNoDependentOfAFailedStack(t *testing.T) {
	s := newAppSite(t)
	s.onCreate("Data", func(c *sandbox.Call, _ sandbox.Handler) *sandbox.Response {
		return c.Fail(http.StatusBadRequest, "InvalidAttributeValue", "injected")
	})
	app := fake.New(s.queueStack("Data"), s.queueStack("Api", "Data"), s.queueStack("Web", "Api"), s.queueStack("Mail"))

	r := s.run(events.Deploy, app).is(events.Failed, "STACK_NOT_STARTED")
	assert.Equal(t, []string{"Data rolled-back", "Api not-started", "Mail succeeded", "Web not-started"}, stackStatuses(r))
	assert.Equal(t, "Data", r.Errors[0].Stack)
	assert.Contains(t, r.Errors[0].Message, "injected")
	assert.Contains(t, r.Stacks[1].Reason, "after Data, which ended as rolled-back")
	assert.Nil(t, s.stack("Api").state())

	// With Mail unchanged, the app is as it was.
	s.run(events.Deploy, app).is(events.RolledBack)
}

func TestAssemblyMayBeNamedLikeOneOfItsStacks(t *testing.T) {
	s := newAppSite(t)
	guarded := s.queueStack("App")
	guarded.Properties = fake.Object{"terminationProtection": true}
	app := fake.New(guarded, s.queueStack("Web", "App"))

	r := s.run(events.Deploy, app).ok()
	assert.Equal(t, []string{"App succeeded", "Web succeeded"}, stackStatuses(r))
	assert.Equal(t, r.Stacks[0].Run, s.await(r.Stacks[0].ReportKey).Run)
	assert.Equal(t, r.Run, s.await("reports/App/deploy.json").Run)
	assert.Contains(t, r.Outputs, "Arn")

	s.run(events.Destroy, app).is(events.Refused, "STACK_PROTECTED")
	assert.True(t, s.stack("Web").state().Exists)

	plan := s.run(events.Diff, app, "stack=Web", "exclusively=true").ok()
	s.run(events.Deploy, app, "expect-plan="+plan.PlanHash).is(events.Refused, "PLAN_CHANGED")
	s.run(events.Deploy, app, "expect-plan="+plan.PlanHash, "stack=Web", "exclusively=true").ok()
}

func TestAssemblyAssets(t *testing.T) {
	s := newAppSite(t)
	code, child := s.name+".zip", s.name+".json"
	app := fake.New(fake.Stack{Name: "Shop", Files: map[string]string{code: "asset.code", child: "Child.nested.template.json"}, Template: `
Resources:
  Child:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: !Sub "https://s3.${AWS::Region}.${AWS::URLSuffix}/` + fake.Bucket + "/" + child + `"}`,
	}).With("Child.nested.template.json", `{"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}}}`)
	published := func(key string) []byte {
		body, err := s.user.Get(t.Context(), "cdk-hnb659fds-assets-"+s.AccountID()+"-"+sandbox.Region, key)
		require.NoError(t, err)
		return body
	}

	assert.Equal(t, events.ActionCreate, s.run(events.Diff, app).ok().row("Child/Queue").Action)
	r := s.run(events.Deploy, app).is(events.Refused, "ASSET_NOT_PUBLISHED")
	assert.Contains(t, r.Errors[0].Message, "nor in the assembly")
	assert.Zero(t, s.changes(), "neither a diff nor a refusal publishes")

	r = s.run(events.Deploy, app.With("asset.code/bootstrap", "#!/bin/sh")).ok()
	assert.Contains(t, r.problem(r.Notes, "ASSETS_PUBLISHED").Message, "2 published")
	assert.Equal(t, app["Child.nested.template.json"].Data, published(child))
	assert.True(t, bytes.HasPrefix(published(code), []byte("PK")))
	assert.Nil(t, published("Shop.template.json"))

	before := s.changes()
	delete(app, "asset.code/bootstrap")
	s.run(events.Deploy, app).ok()
	assert.Equal(t, before, s.changes(), "what is there needs no source, and is not published again")
}

func TestAssemblyNeedsItsBootstrapStackAndImages(t *testing.T) {
	s := newAppSite(t)
	withFile := func() fake.App {
		stack := s.queueStack("Shop")
		stack.Files = map[string]string{s.name + ".txt": "note.txt"}
		return fake.New(stack).With("note.txt", "hello")
	}
	r := s.run(events.Deploy, withFile().Replace("manifest.json", "hnb659fds", "other")).is(events.Refused, "NOT_BOOTSTRAPPED")
	assert.Contains(t, r.Errors[0].Message, "cdk bootstrap aws://"+s.AccountID()+"/us-east-1")
	s.run(events.Deploy, withFile().Replace("Shop.assets.json", "hnb659fds", "other")).is(events.Refused, "NOT_BOOTSTRAPPED")
	s.run(events.Deploy, withFile().Replace("manifest.json", `Version":6`, `Version":999`)).is(events.Refused, "BOOTSTRAP_TOO_OLD")
	s.run(events.Deploy, withFile().Replace("Shop.assets.json", fake.Bucket, sandbox.Bucket)).is(events.Refused, "ASSET_NOT_PUBLISHED")
	s.run(events.Deploy, fake.New(fake.Stack{Name: "Shop", Template: `
Parameters: {BootstrapVersion: {Type: "AWS::SSM::Parameter::Value<String>", Default: /cdk-bootstrap/other/version}}
Resources: {Queue: {Type: AWS::SQS::Queue}}`})).is(events.Refused, "NOT_BOOTSTRAPPED")

	s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		switch {
		case c.Operation != "DescribeImages":
			return next(c)
		case bytes.Contains(c.Body, []byte(`"pushed"`)):
			return &sandbox.Response{Status: http.StatusOK, Header: http.Header{}, Body: []byte(`{"imageDetails": [{"imageTags": ["pushed"]}]}`)}
		}
		return c.Fail(http.StatusBadRequest, "ImageNotFoundException", "no such image")
	})
	withImage := func(tag string) fake.App {
		stack := s.queueStack("Shop")
		stack.Images = map[string]fake.Object{tag: {"directory": "asset.image"}}
		return fake.New(stack)
	}
	s.run(events.Deploy, withImage("unbuilt")).is(events.Refused, "IMAGE_NOT_PUBLISHED")
	r = s.run(events.Diff, withImage("unbuilt")).ok()
	r.problem(r.Warnings, "IMAGE_NOT_PUBLISHED")
	assert.Zero(t, s.changes())
	s.run(events.Deploy, withImage("pushed")).ok()
}

func TestAssemblyIsCancelledByItsName(t *testing.T) {
	s := newAppSite(t)
	reached, release := s.holdCreate("Data")
	key := s.send(events.Deploy, fake.New(s.queueStack("Data"), s.queueStack("Api", "Data")))
	s.reach(reached)
	cancel := s.stack("App").run(events.Cancel, "").ok()
	cancel.problem(cancel.Notes, "CANCELLING")
	release()
	assert.Equal(t, []string{"Data cancelled", "Api not-started"}, stackStatuses(s.await(key).is(events.Cancelled)))
	assert.Empty(t, s.stack("Data").state().Resources)
}

func TestAssemblyThatDiesStartsNoMoreAndIsReported(t *testing.T) {
	s := newAppSite(t)
	// Every closed execution is made to look ten minutes old, so that nobody waits for its calls to end.
	stopDate := regexp.MustCompile(`"stopDate":\s*[0-9.e+]+`)
	s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		r := next(c)
		if c.Operation == "DescribeExecution" && r.OK() {
			r.Body = stopDate.ReplaceAll(r.Body, fmt.Appendf(nil, `"stopDate":%d`, time.Now().Add(-10*time.Minute).Unix()))
			r.Header.Del("Content-Length")
		}
		return r
	})
	reached, release := s.holdCreate("Data")
	key := s.send(events.Deploy, fake.New(s.queueStack("Data"), s.queueStack("Api", "Data")))
	s.reach(reached)
	_, err := s.Workflow().Stop(s.await("reports/App/deploy.json").Run, "", "")
	require.NoError(t, err)
	release()
	assert.Equal(t, []string{"Data succeeded", "Api not-started"}, stackStatuses(s.await(key).is(events.Failed, "INTERRUPTED")))
	assert.Nil(t, s.stack("Api").state())
}

func TestAssemblyStartsAStackWhoseStarterDied(t *testing.T) {
	s := newAppSite(t)
	var mu sync.Mutex
	var starters []string
	s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		var in struct{ Name string }
		if c.Operation != "StartExecution" || json.Unmarshal(c.Body, &in) != nil || !strings.HasPrefix(in.Name, "Api-") {
			return next(c)
		}
		mu.Lock()
		defer mu.Unlock()
		if starters = append(starters, c.Caller); c.Caller == sandbox.Advance {
			return c.Fail(http.StatusBadRequest, "InvalidArn", "injected")
		}
		return next(c)
	})
	r := s.run(events.Deploy, fake.New(s.queueStack("Data"), s.queueStack("Api", "Data"))).ok()
	assert.Equal(t, []string{"Data succeeded", "Api succeeded"}, stackStatuses(r))
	mu.Lock()
	defer mu.Unlock()
	assert.True(t, slices.Contains(starters, sandbox.Plan), "the app's own execution takes it up: %v", starters)
}

func TestAssemblyIsSupersededOnlyForTheSameStacks(t *testing.T) {
	parallel(t)
	deliveries := make(chan func(), 8)
	s := appSite{newSite(t, sandbox.Config{Deliver: func(_ string, event []byte, deliver func()) {
		if bytes.Contains(event, []byte("deploy/App.zip")) {
			deliveries <- deliver
		}
	}})}
	app := fake.New(s.queueStack("Data"), s.queueStack("Mail"))
	keys := []string{s.send(events.Deploy, app, "stack=Mail"), s.send(events.Deploy, app, "stack=Data"), s.send(events.Deploy, app, "stack=Data")}
	for range keys {
		deliver := <-deliveries
		deliver()
		deliver()
	}
	assert.Equal(t, []string{"Mail succeeded"}, stackStatuses(s.await(keys[0]).ok()))
	s.await(keys[1]).is(events.Superseded)
	assert.Equal(t, []string{"Data succeeded"}, stackStatuses(s.await(keys[2]).ok()))
	assert.Equal(t, 2, s.changes())
}
