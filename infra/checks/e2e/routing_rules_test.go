package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

// The numbers are those of the rules in docs/routing.md.

func TestR0TheEnginesOwnTypesNeverGoToCloudControl(t *testing.T) {
	r := newRouted(t)
	r.upload("templates/child.yaml", r.queue("DelaySeconds: 1"))
	run := r.deploy(r.function() + `  Meta: {Type: AWS::CDK::Metadata, Properties: {Analytics: v2}}
  Seed: {Type: Custom::Seed, Properties: {ServiceToken: !GetAtt It.Arn, Anything: 1}}
  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: "https://updraft.s3.amazonaws.com/templates/child.yaml"}}
`)
	calls := r.via(run, events.ActionCreate, events.SDK)
	assert.Len(t, run.actions(), 5)
	assert.NotContains(t, calls, "Analytics")
	assert.Contains(t, calls, "Anything")
	assert.NotContains(t, run.Text(), "PROPERTY")
}

func TestR1ATypeWithNoProviderGoesToCloudControlWithEveryWritableProperty(t *testing.T) {
	r := newRouted(t)
	run := r.deploy(r.it("AWS::Athena::WorkGroup", "Name: reports", "Description: Daily", "Novelty: 1", "CreationTime: never"))
	assert.NotContains(t, r.via(run, events.ActionCreate, events.CloudControl), "never")
	assert.Subset(t, r.live(), map[string]any{"Name": "reports", "Description": "Daily", "Novelty": 1.0})
	assert.Contains(t, r.warning(run, "READ_ONLY_PROPERTY"), "CreationTime")
}

func TestR1ATypeThatTheTableLacksIsTriedWithAWarning(t *testing.T) {
	r := newRouted(t)
	typo := r.deploy(r.it("AWS::Athena::WorkGrup", "Name: reports")).is(events.RolledBack)
	assert.Contains(t, r.warning(typo, "UNKNOWN_TYPE"), "Did you mean AWS::Athena::WorkGroup?")

	run := r.deploy(r.it("AWS::Future::Widget", "Name: first"))
	r.via(run, events.ActionCreate, events.CloudControl)
	assert.Contains(t, r.warning(run, "UNKNOWN_TYPE"), "AWS::Future::Widget")
	assert.Equal(t, "first", r.live()["Name"])
}

func TestR2EveryNonProvisionableTypeIsRefusedWithItsOption(t *testing.T) {
	r := newRouted(t)
	run := r.deploy(r.queue()+`  Mesh: {Type: AWS::AppMesh::Mesh}
  Domain: {Type: AWS::SDB::Domain}
`).is(events.Refused, "UNSUPPORTED_TYPE")
	assert.Contains(t, run.Text(), "--allow-unsupported-types AWS::AppMesh::Mesh")
	assert.Contains(t, run.Text(), "--allow-unsupported-types AWS::SDB::Domain")
	assert.Zero(t, r.changes())
}

func TestR3AResourceWhoseKeysAreAllHandledTakesTheSDK(t *testing.T) {
	r := newRouted(t)
	run := r.deploy(r.queue("DelaySeconds: 5", "Tags: [{Key: team, Value: web}]"))
	r.via(run, events.ActionCreate, events.SDK)
	assert.Empty(t, run.Warnings)
	assert.Equal(t, 5.0, r.live()["DelaySeconds"])
}

func TestR3ABogusTopicArnAndAStrayRefAreNeverSent(t *testing.T) {
	for route, more := range map[events.Route]string{events.SDK: "DisplayName: Orders", events.CloudControl: "Novelty: 1"} {
		t.Run(string(route), func(t *testing.T) {
			r := newRouted(t)
			body := r.topic(`TopicName: "{name}"`, `TopicArn: "arn:aws:sns:us-east-1:000000000000:bogus"`, "Ref: bogus", more)
			run := r.deploy(body)
			assert.NotContains(t, r.via(run, events.ActionCreate, route), "bogus")
			assert.Contains(t, r.warning(run, "READ_ONLY_PROPERTY"), "TopicArn is read-only")
			assert.Contains(t, r.warning(run, "NOT_A_PROPERTY"), "Ref is not a property")
			assert.True(t, strings.HasSuffix(r.id(), ":"+r.name), r.id())
			assert.Equal(t, r.id(), r.live()["TopicArn"])
			r.via(r.deploy(body), events.ActionNone, route)
		})
	}
}

func TestR4ADropRoutesWithALineThatNamesTheKeysAndTheOverride(t *testing.T) {
	r := newRouted(t)
	body := r.function(scalingDrop, capacityDrop)
	assert.Contains(t, r.diff(body).ok().Text(), "[+] It  AWS::Lambda::Function  [via CC API: CapacityProviderConfig, FunctionScalingConfig]")
	run := r.deploy(body)
	r.via(run, events.ActionCreate, events.CloudControl)
	line := run.problem(run.Notes, "VIA_CLOUD_CONTROL")
	assert.Contains(t, line.Message, "--prefer-sdk-route "+capacityEntry+","+scalingEntry)
	assert.Equal(t, []events.Problem{line}, run.Notes)
	assert.Equal(t, map[string]any{"MaxExecutionEnvironments": 5.0}, r.live()["FunctionScalingConfig"])
	assert.Contains(t, r.readableReport(run), line.Message)
}

func (r *routed) table(stream string) string {
	return r.it("AWS::DynamoDB::Table", "BillingMode: PAY_PER_REQUEST", "KeySchema: [{AttributeName: id, KeyType: HASH}]",
		"AttributeDefinitions: [{AttributeName: id, AttributeType: S}]", "StreamSpecification: {StreamViewType: KEYS_ONLY"+stream+"}")
}

const streamPolicyDrop = ", ResourcePolicy: {PolicyDocument: {Version: '2012-10-17'}}"

func TestR4ANestedDropRoutesToo(t *testing.T) {
	r := newRouted(t)
	run := r.deploy(r.table(streamPolicyDrop))
	r.via(run, events.ActionCreate, events.CloudControl)
	assert.Equal(t, []string{"StreamSpecification.ResourcePolicy"}, run.row("It").ViaCloudControl)
	assert.Contains(t, r.live()["StreamSpecification"], "ResourcePolicy")
}

func TestR4APropertyNewerThanTheTableReachesAWS(t *testing.T) {
	r := newRouted(t)
	run := r.deploy(r.queue("DelaySeconds: 5", "Novelty: fresh"))
	r.via(run, events.ActionCreate, events.CloudControl)
	assert.Contains(t, r.warning(run, "UNRECOGNIZED_PROPERTY"), "Novelty")
	assert.Subset(t, r.live(), map[string]any{"DelaySeconds": 5.0, "Novelty": "fresh"})
}

func TestR4ATypoIsPointedOutAndThenRejected(t *testing.T) {
	for typo, near := range map[string]string{"DelaySecond: 5": "DelaySeconds", "Tags: [{Key: a, Value: b, Valeu: c}]": "Value"} {
		t.Run(near, func(t *testing.T) {
			r := newRouted(t)
			assert.Contains(t, r.warning(r.diff(r.queue(typo)).ok(), "UNRECOGNIZED_PROPERTY"), "Did you mean "+near+"?")
			run := r.deploy(r.queue(typo)).is(events.RolledBack)
			assert.Contains(t, run.Errors[0].Message, "extraneous key")
			assert.Empty(t, r.state().Resources)
		})
	}
}

func TestR5AnSDKResourceMovesToCloudControlInPlace(t *testing.T) {
	for name, recorded := range map[string]events.Route{"recorded sdk": events.SDK, "no route recorded": ""} {
		t.Run(name, func(t *testing.T) {
			r := newRouted(t)
			r.via(r.deploy(r.function("MemorySize: 256")), events.ActionCreate, events.SDK)
			r.rewrite(recorded)
			id, body := r.id(), r.function("MemorySize: 512", scalingDrop)
			planned := r.diff(body).ok().Text()
			assert.Contains(t, planned, "[~] It  AWS::Lambda::Function  [via CC API: FunctionScalingConfig]")
			assert.Contains(t, planned, "MemorySize: 256 → 512")

			r.via(r.deploy(body), events.ActionUpdate, events.CloudControl)
			assert.Equal(t, id, r.id())
			assert.Contains(t, r.live(), "FunctionScalingConfig")
			function, err := lambda.NewFromConfig(r.cfg).GetFunction(t.Context(), &lambda.GetFunctionInput{FunctionName: &id})
			require.NoError(t, err)
			assert.EqualValues(t, 512, aws.ToInt32(function.Configuration.MemorySize))
		})
	}
}

func TestR5ThePatchStartsFromWhatTheSDKProviderReallySent(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.function("Novelty: 1"), "prefer-sdk-route=AWS::Lambda::Function:Novelty"), events.ActionCreate, events.SDK)
	run := r.deploy(r.function("Novelty: 1", scalingDrop))
	r.via(run, events.ActionUpdate, events.CloudControl)
	assert.Equal(t, 1.0, r.live()["Novelty"], "it was recorded, and never sent")
	assert.Contains(t, run.row("It").Changes, events.Change{Path: "Novelty", After: 1.0})
}

func TestR5ARollbackTakesBackTheMoveAndItsProperty(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.function()), events.ActionCreate, events.SDK)
	run := r.deploy(r.function(scalingDrop) + r.failing()).is(events.RolledBack)
	assert.Equal(t, events.ResourceRolledBack, run.row("It").Status)
	assert.Equal(t, events.SDK, r.record("It").ProvisionedBy)
	assert.NotContains(t, r.live(), "FunctionScalingConfig")
}

func TestR6AnUnchangedUnrecognizedKeyStaysOnTheSDKUntilItChanges(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.queue("Novelty: {a: 1, b: 2}"), "prefer-sdk-route=AWS::SQS::Queue:Novelty"), events.ActionCreate, events.SDK)
	assert.Contains(t, r.record("It").Properties, "Novelty")

	r.via(r.deploy(r.queue("Novelty: {b: 2, a: 1}")), events.ActionNone, events.SDK)
	run := r.deploy(r.queue("Novelty: {b: 2, a: 1}", "DelaySeconds: 5"))
	assert.NotContains(t, r.via(run, events.ActionUpdate, events.SDK), "Novelty")
	assert.Contains(t, r.warning(run, "UNCHANGED_UNRECOGNIZED_PROPERTY"), "Novelty")

	run = r.deploy(r.queue("Novelty: {a: 1, b: 3}", "DelaySeconds: 5"))
	r.via(run, events.ActionUpdate, events.CloudControl)
	assert.Equal(t, []events.Change{{Path: "Novelty.b", Before: 2.0, After: 3.0}}, run.row("It").Changes)
	assert.Equal(t, map[string]any{"a": 1.0, "b": 3.0}, r.live()["Novelty"])
}

func TestR6ARecordedSecretReferenceCountsAsEqual(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.queue(`Novelty: "{{resolve:secretsmanager:first}}"`), "prefer-sdk-route=AWS::SQS::Queue:Novelty"), events.ActionCreate, events.SDK)
	run := r.deploy(r.queue(`Novelty: "{{resolve:secretsmanager:second}}"`, "DelaySeconds: 5"))
	r.via(run, events.ActionUpdate, events.SDK)
	r.warning(run, "UNCHANGED_UNRECOGNIZED_PROPERTY")
}

// policy is an inline policy, which has no Cloud Control route, on a role named after the test.
func (r *routed) policy(properties ...string) string {
	return r.it("AWS::IAM::Policy", append(properties, "PolicyName: read", "Roles: [!Ref Role]",
		"PolicyDocument: {Version: '2012-10-17', Statement: [{Effect: Allow, Action: 's3:GetObject', Resource: '*'}]}")...) + `  Role:
    Type: AWS::IAM::Role
    Properties:
      RoleName: "{name}"
      AssumeRolePolicyDocument: {Version: '2012-10-17', Statement: [{Effect: Allow, Action: 'sts:AssumeRole', Principal: {Service: lambda.amazonaws.com}}]}
`
}

func (r *routed) requirePolicy() {
	r.t.Helper()
	_, err := iam.NewFromConfig(r.cfg).GetRolePolicy(r.t.Context(), &iam.GetRolePolicyInput{RoleName: &r.name, PolicyName: aws.String("read")})
	require.NoError(r.t, err)
}

func TestR7WithNoCloudControlRouteAnUnrecognizedKeyStaysWithAWarning(t *testing.T) {
	r := newRouted(t)
	run := r.deploy(r.policy("Novelty: 1", "Roles.First: 1"))
	r.via(run, events.ActionCreate, events.SDK)
	assert.Contains(t, r.warning(run, "UNROUTABLE_PROPERTY"), "Novelty is not in the schema of AWS::IAM::Policy and is not sent: the type has no Cloud Control route")
	assert.Contains(t, run.Text(), `Roles\.First is not in the schema`)
	r.requirePolicy()
}

func TestR8ACloudControlResourceStaysThereForDeployDriftAndDestroy(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.queue("Novelty: 1")), events.ActionCreate, events.CloudControl)
	r.via(r.deploy(r.queue()), events.ActionUpdate, events.CloudControl)
	assert.NotContains(t, r.live(), "Novelty")
	assert.NotContains(t, r.via(r.deploy(r.queue("DelaySeconds: 5")), events.ActionUpdate, events.CloudControl), "sqs ")
	assert.Equal(t, 5.0, r.live()["DelaySeconds"])

	id := r.id()
	assert.Equal(t, events.InSync, r.run(events.Drift, "").ok().row("It").Drift)
	r.destroy().ok()
	calls := r.sent()
	assert.Contains(t, calls, "cloudcontrolapi GetResource ")
	assert.Contains(t, calls, "cloudcontrolapi DeleteResource ")
	assert.NotContains(t, calls, "sqs ")
	_, err := r.describe("AWS::SQS::Queue", id)
	assert.ErrorContains(t, err, "NotFound")
}

func TestR10ATopicGoesToCloudControlAndBackInPlace(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.topic("DisplayName: one")), events.ActionCreate, events.SDK)
	id := r.id()
	r.via(r.deploy(r.topic("DisplayName: one", "Novelty: 1")), events.ActionUpdate, events.CloudControl)
	r.via(r.deploy(r.topic("DisplayName: two", "Novelty: 1")), events.ActionUpdate, events.CloudControl) // presence counts
	r.via(r.deploy(r.topic("DisplayName: two")), events.ActionUpdate, events.CloudControl)               // so does the record
	assert.NotContains(t, r.live(), "Novelty")
	r.via(r.deploy(r.topic("DisplayName: two")), events.ActionNone, events.CloudControl) // it waits for a change

	assert.Contains(t, r.diff(r.topic("DisplayName: three")).ok().Text(), "[~] It  AWS::SNS::Topic  [returning to SDK provider]")
	run := r.deploy(r.topic("DisplayName: three"))
	r.via(run, events.ActionUpdate, events.SDK)
	assert.Contains(t, run.problem(run.Notes, "RETURNING_TO_SDK").Message, "--pin-cc-api It")
	assert.Equal(t, id, r.id())
	assert.Equal(t, "three", r.live()["DisplayName"])
}

func TestR11AReplacementIsRoutedAsNew(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.function(`FunctionName: "{name}-a"`, scalingDrop)), events.ActionCreate, events.CloudControl)
	body := r.function(`FunctionName: "{name}-b"`)
	planned := r.diff(body).ok().Text()
	assert.Contains(t, planned, "[±] It  AWS::Lambda::Function\n      FunctionName cannot be changed in place\n      FunctionName (forces replacement): ")

	calls := r.via(r.deploy(body), events.ActionReplace, events.SDK)
	assert.Contains(t, calls, "lambda CreateFunction ")
	assert.Contains(t, calls, "cloudcontrolapi DeleteResource ", "the old one goes by the route that it is on")
	_, err := r.describe("AWS::Lambda::Function", r.name+"-a")
	assert.ErrorContains(t, err, "NotFound")
}

func TestR11AReplacementStillHoldsAnUnchangedUnrecognizedKey(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.topic(`TopicName: "{name}-a"`, "Novelty: 1"), "prefer-sdk-route=AWS::SNS::Topic:Novelty"), events.ActionCreate, events.SDK)
	run := r.deploy(r.topic(`TopicName: "{name}-b"`, "Novelty: 1"))
	assert.NotContains(t, r.via(run, events.ActionReplace, events.SDK), "Novelty")
	r.warning(run, "UNCHANGED_UNRECOGNIZED_PROPERTY")
}

func TestR12ATypoFailsAtCloudControlAndLeavesTheRecordOnTheSDK(t *testing.T) {
	for option, status := range map[string]events.Status{"no-rollback=false": events.RolledBack, "no-rollback=true": events.Failed} {
		t.Run(option, func(t *testing.T) {
			r := newRouted(t)
			r.via(r.deploy(r.queue("DelaySeconds: 1")), events.ActionCreate, events.SDK)
			run := r.deploy(r.queue("DelaySeconds: 2", "VisibilityTimout: 5"), option).is(status)
			assert.Contains(t, run.Errors[0].Message, "extraneous key [VisibilityTimout]")
			assert.Equal(t, events.SDK, r.record("It").ProvisionedBy)
			assert.NotContains(t, r.record("It").Properties, "VisibilityTimout")
			assert.Equal(t, 1.0, r.live()["DelaySeconds"])

			r.sent()
			r.via(r.deploy(r.queue("DelaySeconds: 2", "VisibilityTimeout: 5")), events.ActionUpdate, events.SDK)
		})
	}
}

func TestR12AMoveThatFailsHalfWayIsUndoneByCloudControl(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.function()), events.ActionCreate, events.SDK)
	// The handler applies the first patch, and then reports a failure.
	failed := false
	r.Use(func(call *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		response := next(call)
		if call.Operation == "GetResourceRequestStatus" && !failed && strings.Contains(string(response.Body), `"SUCCESS"`) {
			failed = true
			body := strings.Replace(string(response.Body), `"SUCCESS"`, `"FAILED","ErrorCode":"InvalidRequest","StatusMessage":"half way"`, 1)
			return &sandbox.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": response.Header["Content-Type"]}, Body: []byte(body)}
		}
		return response
	})
	assert.Contains(t, r.deploy(r.function(scalingDrop)).is(events.RolledBack).Errors[0].Message, "half way")
	assert.Equal(t, events.SDK, r.record("It").ProvisionedBy)
	assert.NotContains(t, r.live(), "FunctionScalingConfig")
}

// source is a topic to append. A new name replaces it, and its Ref is then not known until it is made.
func (*routed) source(suffix string) string {
	return `  Source: {Type: AWS::SNS::Topic, Properties: {TopicName: "{name}-` + suffix + `"}}` + "\n"
}

// sameOnceKnown is a value that reads the source and is always "arn".
const sameOnceKnown = `!Select [0, !Split [":", !Ref Source]]`

func TestR13TheDiffCountsAnUnresolvedValueAsUnchangedAndTheHandlerDecides(t *testing.T) {
	for expression, route := range map[string]events.Route{sameOnceKnown: events.SDK, "!Ref Source": events.CloudControl} {
		t.Run(string(route), func(t *testing.T) {
			r := newRouted(t)
			queue := r.queue("Novelty: " + expression)
			r.via(r.deploy(queue+r.source("a"), "prefer-sdk-route=AWS::SQS::Queue:Novelty"), events.ActionCreate, events.SDK)

			planned := r.diff(queue + r.source("b")).ok()
			assert.Equal(t, events.SDK, planned.row("It").ProvisionedBy)
			assert.Contains(t, planned.Text(), "[~] It  AWS::SQS::Queue  [route decided at deploy]")
			assert.Contains(t, r.warning(planned, "UNRESOLVED_UNRECOGNIZED_PROPERTY"), "Novelty")

			run := r.deploy(queue + r.source("b")).ok()
			assert.Equal(t, route, run.row("It").ProvisionedBy)
			assert.False(t, run.row("It").RouteDeferred)
			assert.Equal(t, route == events.CloudControl, r.live()["Novelty"] == r.record("Source").PhysicalID)
		})
	}
}

func TestR13AReturnIsNotAnnouncedForAnUnresolvedValue(t *testing.T) {
	r := newRouted(t)
	r.topicOnCloudControl("DisplayName: arn")
	body := r.topic("DisplayName: "+sameOnceKnown) + r.source("a")
	planned := r.diff(body).ok().row("It")
	assert.True(t, planned.RouteDeferred)
	assert.False(t, planned.ReturningToSDK)
	r.via(r.deploy(body), events.ActionNone, events.CloudControl)
}

func TestR13TheRecreateCheckCountsAnUnresolvedValueAsChanged(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.topic("Novelty: arn")), events.ActionCreate, events.CloudControl)
	r.refuses("RECREATE_WOULD_ROUTE_BACK", r.topic("Novelty: "+sameOnceKnown)+r.source("a"), "recreate-via-sdk-provider=It", "yes=true")
}
