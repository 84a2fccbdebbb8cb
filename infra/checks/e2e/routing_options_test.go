package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

// The numbers are those of the options in docs/routing.md.

func TestO1PreferSDKRouteGivenThenLeftOff(t *testing.T) {
	r := newRouted(t)
	body, option := r.function(scalingDrop, capacityDrop), "prefer-sdk-route="+scalingEntry+","+capacityEntry
	run := r.deploy(body, option)
	assert.NotContains(t, r.via(run, events.ActionCreate, events.SDK), "ScalingConfig")
	require.Len(t, run.Warnings, 2)
	assert.Contains(t, run.Warnings[0].String(), "PROPERTY_LEFT_OUT (It, line 2): CapacityProviderConfig is not sent")
	assert.Contains(t, run.Warnings[1].String(), "PROPERTY_LEFT_OUT (It, line 2): FunctionScalingConfig is not sent")
	assert.NotContains(t, r.record("It").Properties, "FunctionScalingConfig")
	assert.NotContains(t, r.live(), "FunctionScalingConfig")
	id := r.id()

	again := r.deploy(body, option)
	r.via(again, events.ActionNone, events.SDK)
	assert.Equal(t, run.Warnings, again.Warnings)

	assert.Contains(t, r.diff(body).ok().Text(), "[via CC API: CapacityProviderConfig, FunctionScalingConfig]")
	r.via(r.deploy(body), events.ActionUpdate, events.CloudControl)
	assert.Equal(t, id, r.id())
	assert.Contains(t, r.live(), "FunctionScalingConfig")
	assert.Empty(t, r.record("It").LeftOut)
}

func TestO1LeavesOutOnlyTheUnhandledPartAndWarnsMoreStronglyOfAPolicy(t *testing.T) {
	r := newRouted(t)
	run := r.deploy(r.table(streamPolicyDrop), "prefer-sdk-route=AWS::DynamoDB::Table:StreamSpecification")
	r.via(run, events.ActionCreate, events.SDK)
	assert.Contains(t, r.warning(run, "SECURITY_PROPERTY_LEFT_OUT"), "StreamSpecification.ResourcePolicy is NOT sent")
	handled := map[string]any{"StreamViewType": "KEYS_ONLY"}
	assert.Equal(t, handled, r.live()["StreamSpecification"])
	assert.Equal(t, handled, r.record("It").Properties["StreamSpecification"])
}

func TestO2AnEntryWithNoEffectIsWarnedOfAndItsPropertySent(t *testing.T) {
	r := newRouted(t)
	run := r.deploy(r.function(scalingDrop, capacityDrop), "prefer-sdk-route="+scalingEntry)
	r.via(run, events.ActionCreate, events.CloudControl)
	assert.Contains(t, r.warning(run, "PREFER_SDK_ROUTE_NO_EFFECT"), "add --prefer-sdk-route "+capacityEntry)
	assert.Contains(t, r.live(), "FunctionScalingConfig")
	assert.Contains(t, r.record("It").Properties, "FunctionScalingConfig")

	run = r.deploy(r.function("FunctionScalingConfig: {MaxExecutionEnvironments: 9}"), "prefer-sdk-route="+scalingEntry)
	r.via(run, events.ActionUpdate, events.CloudControl)
	assert.Contains(t, r.warning(run, "PREFER_SDK_ROUTE_NO_EFFECT"), "on Cloud Control already")
	assert.Equal(t, map[string]any{"MaxExecutionEnvironments": 9.0}, r.live()["FunctionScalingConfig"])

	mistyped := r.diff(r.function(scalingDrop), "prefer-sdk-route=AWS::Lambda::Function:FunctionScalngConfig").ok()
	assert.Contains(t, r.warning(mistyped, "PREFER_SDK_ROUTE_NO_EFFECT"), "Did you mean "+scalingEntry+"?")
}

func TestO3ACreateOnlyDropIsRefusedLaterAndEachRemedyWorks(t *testing.T) {
	for remedy, action := range map[string]events.ResourceAction{
		"--recreate-via-cc-api It": events.ActionReplace, "--replace": events.ActionReplace, "--prefer-sdk-route " + tenancyEntry: events.ActionNone,
	} {
		t.Run(remedy, func(t *testing.T) {
			r := newRouted(t)
			body := r.function(`FunctionName: "{name}"`, tenancyDrop)
			run := r.deploy(body, "prefer-sdk-route="+tenancyEntry)
			r.via(run, events.ActionCreate, events.SDK)
			r.warning(run, "CREATE_ONLY_LEFT_OUT")
			assert.Equal(t, []string{"TenancyConfig"}, r.record("It").LeftOut)

			assert.Contains(t, r.refuses("CREATE_ONLY_DROP_NEEDS_REPLACEMENT", body), remedy)
			assert.Contains(t, r.warning(r.diff(body).ok(), "CREATE_ONLY_DROP_NEEDS_REPLACEMENT"), "a deploy would be refused")

			name, text, valued := strings.Cut(strings.TrimPrefix(remedy, "--"), " ")
			if !valued {
				text = "true"
			}
			assert.Equal(t, action, r.deploy(body, name+"="+text, "yes=true").ok().row("It").Action)
			assert.Equal(t, action == events.ActionReplace, r.live()["TenancyConfig"] != nil)
		})
	}
}

func TestO3AReplacementThatTheTemplateAsksForNeedsNoConsent(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.function(`FunctionName: "{name}-a"`, tenancyDrop), "prefer-sdk-route="+tenancyEntry), events.ActionCreate, events.SDK)
	r.via(r.deploy(r.function(`FunctionName: "{name}-b"`, tenancyDrop)), events.ActionReplace, events.CloudControl)
	assert.Contains(t, r.live(), "TenancyConfig")
}

func TestO5APinDeclinesTheReturnSilentlyForOneDeploy(t *testing.T) {
	r := newRouted(t)
	r.topicOnCloudControl()
	run := r.deploy(r.topic("DisplayName: one"), "pin-cc-api=It")
	r.via(run, events.ActionUpdate, events.CloudControl)
	assert.Empty(t, run.Warnings)
	assert.Empty(t, run.Notes)
	assert.Equal(t, "one", r.live()["DisplayName"])
	r.via(r.deploy(r.topic("DisplayName: two")), events.ActionUpdate, events.SDK)

	id := r.id()
	r.destroy().ok()
	_, err := r.describe("AWS::SNS::Topic", id)
	assert.ErrorContains(t, err, "NotFound", "the SDK provider deletes what Cloud Control made")
}

func TestO5APinDoesNothingToANewAnSDKOrAReplacedResource(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.topic(), "pin-cc-api=It"), events.ActionCreate, events.SDK)
	r.via(r.deploy(r.topic("DisplayName: one"), "pin-cc-api=It"), events.ActionUpdate, events.SDK)
	r.via(r.deploy(r.topic("Novelty: 1")), events.ActionUpdate, events.CloudControl)
	r.via(r.deploy(r.topic(`TopicName: "{name}"`), "pin-cc-api=It"), events.ActionReplace, events.SDK)
}

// child is a nested stack to append, whose one resource is Child/It.
func (r *routed) child() string {
	r.upload("templates/child.yaml", r.topic())
	return `  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: "https://updraft.s3.amazonaws.com/templates/child.yaml"}}` + "\n"
}

func TestO5APinThatNamesNothingInReachIsRefused(t *testing.T) {
	r := newRouted(t)
	body := r.topic() + r.source("a") + r.child()
	assert.Contains(t, r.refuses("UNKNOWN_LOGICAL_ID", body, "pin-cc-api=Sorce"), "Did you mean Source?")
	r.refuses("PIN_IN_NESTED_STACK", body, "pin-cc-api=Child/It")
}

func TestO5APinInOnlySomeStacksOfAnAppIsReportedOnce(t *testing.T) {
	r := newRouted(t)
	const stack = `{"type": "aws:cloudformation:stack", "environment": "aws://unknown-account/unknown-region", "properties": {"templateFile": "%s.json"}}`
	var app bytes.Buffer
	archive := zip.NewWriter(&app)
	require.NoError(t, archive.AddFS(fstest.MapFS{
		"manifest.json": {Data: fmt.Appendf(nil, `{"version": "36.0.0", "artifacts": {"Web": `+stack+`, "Data": `+stack+`}}`, "web", "data")},
		"web.json":      {Data: []byte(`{"Resources": {"It": {"Type": "AWS::SNS::Topic"}}}`)},
		"data.json":     {Data: []byte(`{"Resources": {"Jobs": {"Type": "AWS::SQS::Queue"}}}`)},
	}))
	require.NoError(t, archive.Close())

	nowhere := r.await(r.upload("deploy/App.zip", app.String(), "all=true", "pin-cc-api=Nothing")).is(events.Refused)
	assert.Contains(t, nowhere.Errors[0].Message, "Nothing")
	assert.Zero(t, r.changes())

	run := r.await(r.upload("deploy/App.zip", app.String(), "all=true", "pin-cc-api=It")).ok()
	assert.Equal(t, "pin-cc-api applies to It in Web. There is no such resource in Data", run.problem(run.Notes, "PIN_IN_SOME_STACKS").Message)
	assert.Equal(t, 1, strings.Count(run.Text(), "pin-cc-api"))
}

func TestO6ARecreateMovesOneResourceEachWayAndItsReadersFollow(t *testing.T) {
	r := newRouted(t)
	body := r.queue("DelaySeconds: 5") + `  Reader: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Ref It}}` + "\n" + r.source("a")
	r.via(r.deploy(body), events.ActionCreate, events.SDK)
	for _, way := range []struct {
		option string
		route  events.Route
	}{{"recreate-via-cc-api=It", events.CloudControl}, {"recreate-via-sdk-provider=It", events.SDK}} {
		old := r.id()
		assert.Contains(t, r.refuses("CONFIRMATION_REQUIRED", body, way.option, "force-stateful-recreation=true"), "--yes")
		assert.Contains(t, r.refuses("STATEFUL_REPLACEMENT", body, way.option, "yes=true"), "--force-stateful-recreation")
		assert.Regexp(t, `\[±\] It .*\[DATA LOSS\]`, r.diff(body, way.option).ok().Text())

		run := r.deploy(body, way.option, "yes=true", "force-stateful-recreation=true")
		r.via(run, events.ActionReplace, way.route)
		assert.Equal(t, map[string]events.ResourceAction{"It": events.ActionReplace, "Reader": events.ActionUpdate}, run.actions())
		assert.Equal(t, 5.0, r.live()["DelaySeconds"])
		_, err := r.describe("AWS::SQS::Queue", old)
		assert.ErrorContains(t, err, "NotFound")
		reader, err := r.describe("AWS::SSM::Parameter", r.record("Reader").PhysicalID)
		require.NoError(t, err)
		assert.Equal(t, r.id(), reader["Value"])
	}
}

func TestO6AChildThatDiesWithTheResourceIsMadeAgain(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.policy()), events.ActionCreate, events.SDK)
	run := r.deploy(r.policy(), "recreate-via-cc-api=Role", "yes=true")
	r.via(run, events.ActionReplace, events.SDK)
	assert.Equal(t, events.CloudControl, run.row("Role").ProvisionedBy)
	r.requirePolicy()
}

func TestO6AFailedRecreateLeavesAResourceAndWherePossibleItsData(t *testing.T) {
	for name, fixed := range map[string]bool{"a fixed name": true, "a generated name": false} {
		t.Run(name, func(t *testing.T) {
			r := newRouted(t)
			var properties []string
			if fixed {
				properties = []string{`LogGroupName: "{name}"`}
			}
			r.via(r.deploy(r.it("AWS::Logs::LogGroup", properties...)), events.ActionCreate, events.SDK)
			id := r.id()
			r.deploy(r.it("AWS::Logs::LogGroup", append(properties, "Typo: 1")...), "recreate-via-cc-api=It", "yes=true", "force-stateful-recreation=true").is(events.RolledBack)
			assert.Equal(t, fixed, strings.Contains(r.sent(), "DeleteLogGroup"))
			assert.Equal(t, id, r.live()["LogGroupName"])
			assert.Equal(t, events.SDK, r.record("It").ProvisionedBy)
		})
	}
}

func TestO6ARecreateHonoursUpdateReplacePolicyRetain(t *testing.T) {
	r := newRouted(t)
	const retain = "    UpdateReplacePolicy: Retain\n"
	named := r.queue(`QueueName: "{name}"`) + retain
	r.via(r.deploy(named), events.ActionCreate, events.SDK)
	old := r.id()
	message := r.refuses("REPLACEMENT_KEEPS_NAME", named, "recreate-via-cc-api=It", "yes=true", "force-stateful-recreation=true")
	assert.Contains(t, message, "remove UpdateReplacePolicy: Retain")

	r.via(r.deploy(r.queue()+retain, "recreate-via-cc-api=It", "yes=true"), events.ActionReplace, events.CloudControl)
	_, err := r.describe("AWS::SQS::Queue", old)
	assert.NoError(t, err)
}

func TestO7ARecreateThatCannotDoWhatItIsAskedForIsRefused(t *testing.T) {
	r := newRouted(t)
	body := r.policy() + r.source("a") + r.child() + `  Newer: {Type: AWS::SNS::Topic, Properties: {Novelty: 1}}
  Held: {Type: AWS::SQS::Queue, Properties: {Novelty: 1}}
  Group: {Type: AWS::Athena::WorkGroup, Properties: {Name: reports}}
`
	const prefer = "prefer-sdk-route=AWS::SQS::Queue:Novelty"
	r.deploy(body, prefer).ok()
	for _, c := range []struct{ options, code, says string }{
		{"recreate-via-sdk-provider=Source", "RECREATE_ALREADY_ON_ROUTE", "already"},
		{"recreate-via-cc-api=Newer", "RECREATE_ALREADY_ON_ROUTE", "already"},
		{"recreate-via-cc-api=It", "RECREATE_ROUTE_UNAVAILABLE", "AWS::IAM::Policy"},
		{"recreate-via-sdk-provider=Group", "RECREATE_ROUTE_UNAVAILABLE", "AWS::Athena::WorkGroup"},
		{"recreate-via-sdk-provider=Newer", "RECREATE_WOULD_ROUTE_BACK", "--prefer-sdk-route AWS::SNS::Topic:Novelty"},
		{"recreate-via-cc-api=Held " + prefer, "RECREATE_CONFLICT", "prefer-sdk-route"},
		{"recreate-via-sdk-provider=Newer pin-cc-api=Newer", "RECREATE_CONFLICT", "pin-cc-api"},
		{"recreate-via-cc-api=Source recreate-via-sdk-provider=Source", "RECREATE_CONFLICT", "recreate-via-sdk-provider"},
		{"recreate-via-cc-api=Child", "RECREATE_NESTED_STACK", "nested stack"},
		{"recreate-via-cc-api=Added", "RECREATE_NOT_DEPLOYED", "not deployed"},
		{"recreate-via-cc-api=Sorce", "UNKNOWN_LOGICAL_ID", "Did you mean Source?"},
	} {
		options := append(strings.Fields(c.options), "yes=true", "force-stateful-recreation=true")
		assert.Contains(t, r.refuses(c.code, body+"  Added: {Type: AWS::SNS::Topic}\n", options...), c.says, c.options)
	}

	run := r.deploy(body, "recreate-via-sdk-provider=Newer", "prefer-sdk-route=AWS::SNS::Topic:Novelty", "yes=true").ok()
	assert.Equal(t, events.SDK, run.row("Newer").ProvisionedBy, "the remedy works")
}

func TestO8AnUnsupportedTypeIsTriedOnDeployAndDestroy(t *testing.T) {
	r := newRouted(t)
	const option = "allow-unsupported-types=AWS::AppMesh::Mesh"
	body := r.it("AWS::AppMesh::Mesh", "MeshName: web")
	r.via(r.deploy(body, option), events.ActionCreate, events.CloudControl)
	assert.Equal(t, "web", r.live()["MeshName"])
	id := r.id()

	r.refuses("UNSUPPORTED_TYPE", body) // no option is stored
	r.destroy().is(events.Refused, "UNSUPPORTED_TYPE")
	r.destroy(option).ok()
	_, err := r.describe("AWS::AppMesh::Mesh", id)
	assert.ErrorContains(t, err, "NotFound")
}

func TestO9AMoveThatCloudControlCannotMakeInPlaceNeedsReplace(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.function()), events.ActionCreate, events.SDK)
	old := r.id()
	r.Use(func(call *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if call.Operation == "UpdateResource" && strings.Contains(string(call.Body), "MaxExecutionEnvironments") {
			return call.Fail(http.StatusBadRequest, "NotUpdatableException", "FunctionScalingConfig cannot be added")
		}
		return next(call)
	})
	run := r.deploy(r.function(scalingDrop)).is(events.RolledBack)
	assert.Contains(t, run.problem(run.Errors, "ROUTE_NEEDS_REPLACEMENT").Message, "add --replace")
	assert.Equal(t, old, r.id())
	assert.Equal(t, events.SDK, r.record("It").ProvisionedBy)

	r.via(r.deploy(r.function(scalingDrop), "replace=true"), events.ActionReplace, events.CloudControl)
	assert.NotEqual(t, old, r.id())
	assert.Contains(t, r.live(), "FunctionScalingConfig")
}
