package e2e

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

func newCustomStack(t *testing.T) (*stack, *customHandler) {
	t.Parallel()
	s := newStack(t)
	return s, s.customHandler(types.RuntimeProvidedal2023)
}

// spoiler is a resource that fails once Reader is done, before any call.
const spoiler = `Spoiler: {Type: Custom::Spoiler, Properties: {ServiceToken: !GetAtt Reader.Arn}}`

func (s *stack) readerTags() string {
	text, err := json.Marshal(s.record("Reader").Properties["Tags"])
	require.NoError(s.t, err)
	return string(text)
}

func TestCustomResourceFromCreateToDelete(t *testing.T) {
	s, h := newCustomStack(t)
	_, err := ssm.NewFromConfig(s.cfg).PutParameter(t.Context(), &ssm.PutParameterInput{Name: &s.name, Value: new("from ssm"), Type: "String"})
	require.NoError(t, err)
	first := h.template(`Value: a, Deep: {List: [1, 2.50, true], Off: false}, Plain: "{{resolve:ssm:{name}}}", Secret: "{{resolve:secretsmanager:db}}"`)

	s.diff(first).ok()
	assert.Empty(t, h.requests(), "a diff sends nothing")
	assert.Equal(t, map[string]string{"Id": "thing", "Value": "a"}, s.deploy(first).ok().Outputs)
	requests := h.requests()
	require.Len(t, requests, 1)
	create := requests[0]
	assert.Equal(t, cfn.Event{
		RequestType: cfn.RequestCreate, ResourceType: "Custom::Thing", LogicalResourceID: "Thing", StackID: s.state().StackID,
		RequestID: create.RequestID, ResponseURL: create.ResponseURL,
		ResourceProperties: map[string]any{
			"ServiceToken": h.arn, "Value": "a", "Deep": map[string]any{"List": []any{"1", "2.50", "true"}, "Off": "false"},
			"Plain": "from ssm", "Secret": "{{resolve:secretsmanager:db}}",
		},
	}, create)
	assert.Regexp(t, `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`, create.RequestID)
	responseURL, err := url.Parse(create.ResponseURL)
	require.NoError(t, err)
	assert.Contains(t, responseURL.Path, "/updraft-state/sealed/runs/")
	assert.Equal(t, "host", responseURL.Query().Get("X-Amz-SignedHeaders"))
	assert.NotContains(t, strings.ToLower(responseURL.RawQuery), "checksum", "S3 would hold the answer to the checksum of an empty body")
	assert.Equal(t, "3", s.record("Thing").Attributes["Count"])

	assert.Empty(t, s.deploy(first).ok().actions())
	drift := s.run(events.Drift, "").ok()
	assert.Equal(t, events.DriftUnknown, drift.row("Thing").Drift)
	assert.False(t, drift.HasChanges())
	assert.Empty(t, h.requests())

	assert.Equal(t, events.ActionUpdate, s.deploy(h.template("Value: b")).ok().row("Thing").Action)
	assert.Equal(t, []string{"Update thing a to b"}, h.story())
	assert.Contains(t, s.readerTags(), `"b"`)

	assert.Equal(t, events.ActionReplace, s.deploy(h.template("Value: c, Id: other")).ok().row("Thing").Action)
	assert.Equal(t, []string{"Update thing b to c", "Delete thing b"}, h.story())
	assert.Contains(t, s.readerTags(), `"other"`)

	s.deploy(strings.Replace(h.template("Value: c, Id: other"), h.arn, h.arn+"2", 1)).is(events.Refused, "SERVICE_TOKEN_CHANGED")
	s.destroy().ok()
	assert.Equal(t, []string{"Delete other c"}, h.story())
}

func TestCustomResourceBehindATopic(t *testing.T) {
	s, h := newCustomStack(t)
	topics := sns.NewFromConfig(s.cfg)
	topic, err := topics.CreateTopic(t.Context(), &sns.CreateTopicInput{Name: &s.name})
	require.NoError(t, err)
	_, err = topics.Subscribe(t.Context(), &sns.SubscribeInput{TopicArn: topic.TopicArn, Protocol: new("lambda"), Endpoint: new(h.arn)})
	require.NoError(t, err)
	h.arn = *topic.TopicArn

	template := strings.Replace(h.template("Value: a"), "Custom::Thing", "AWS::CloudFormation::CustomResource", 1)
	assert.Equal(t, "a", s.deploy(template).ok().Outputs["Value"])
	s.destroy().ok()
	assert.Equal(t, []string{"Create a", "Delete thing a"}, h.story())
}

func TestCustomResourceIsRolledBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		properties, more string
		story            []string
	}{
		"an update is undone by another":   {"Value: b", spoiler, []string{"Update thing a to b", "Update thing b to a"}},
		"so is one that failed":            {"Value: b, OnUpdate: fail", "", []string{"Update thing a to b", "Update thing b to a"}},
		"of a replacement the new id goes": {"Value: b, Id: other", spoiler, []string{"Update thing a to b", "Delete other b"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, h := newCustomStack(t)
			s.deploy(h.template("Value: a")).ok()
			tags := s.readerTags()
			h.requests()
			undone := s.deploy(h.template(c.properties, c.more)).is(events.RolledBack)
			assert.Equal(t, c.story, h.story())
			assert.Equal(t, map[string]string{"Id": "thing", "Value": "a"}, undone.Outputs)
			assert.Equal(t, tags, s.readerTags())
			assert.Empty(t, s.deploy(h.template("Value: a")).ok().actions())
		})
	}
}

func TestCustomResourceThatFailsToCreateGetsADelete(t *testing.T) {
	t.Parallel()
	const madeUp = `^Delete Shop-Thing-\w{12}$`
	for properties, c := range map[string]struct{ message, deletion string }{
		"OnCreate: fail":                           {"FAILED to the Create request: out of widgets", "^Delete thing$"},
		"OnCreate: give no id":                     {"PhysicalResourceId", madeUp},
		"OnCreate: say too much":                   {"longer than 4096 bytes", madeUp},
		"OnCreate: answer another":                 {"RequestId", madeUp},
		"OnCreate: stay silent, ServiceTimeout: 2": {"within its ServiceTimeout of 2s", madeUp},
	} {
		t.Run(properties, func(t *testing.T) {
			s, h := newCustomStack(t)
			failed := s.deploy(h.template(properties)).is(events.RolledBack)
			assert.Contains(t, failed.Errors[0].Message, c.message)
			story := h.story()
			require.Len(t, story, 2)
			assert.Regexp(t, c.deletion, story[1])
			assert.Empty(t, s.state().Resources)
		})
	}
}

func TestCustomResourceWhoseHandlerCrashes(t *testing.T) {
	t.Parallel()
	t.Run("once", func(t *testing.T) {
		s, h := newCustomStack(t)
		s.deploy(h.template("Value: a, OnCreate: crash, Once: true")).ok()
		requests := h.requests()
		require.Len(t, requests, 2)
		assert.Equal(t, requests[0].RequestID, requests[1].RequestID)
	})
	t.Run("for good", func(t *testing.T) {
		s, h := newCustomStack(t)
		failed := s.deploy(h.template("OnCreate: crash, OnDelete: crash")).is(events.RolledBack)
		assert.Contains(t, failed.Errors[0].Message, "crashed 3 times without answering: Runtime.ExitError")
		assert.Contains(t, failed.problem(failed.Warnings, "PROVIDER_WARNING").Message, "left behind")
		assert.Len(t, h.requests(), 6)
	})
}

func TestCustomResourceIsAskedAgainWhileItsRoleIsNew(t *testing.T) {
	s, h := newCustomStack(t)
	s.deploy(h.template("Value: a, OnCreate: be denied, Once: true")).ok()
	assert.Equal(t, []string{"Create a", "Delete thing a", "Create a"}, h.story())
}

func TestCustomResourceThatIsAnsweredLater(t *testing.T) {
	t.Parallel()
	for name, cancel := range map[string]bool{"by a waiter": false, "after a cancel": true} {
		t.Run(name, func(t *testing.T) {
			s, h := newCustomStack(t)
			report := s.upload("deploy/Shop.yaml", h.template("OnCreate: stay silent"))
			request := h.next()
			if cancel {
				s.run(events.Cancel, "").ok()
			}
			response := cfn.NewResponse(&request)
			response.Status, response.PhysicalResourceID, response.Data = cfn.StatusSuccess, "late", map[string]any{"Value": "v"}
			require.NoError(t, response.Send())
			if cancel {
				s.await(report).is(events.Cancelled)
				assert.Equal(t, []string{"Delete late"}, h.story())
				return
			}
			assert.Equal(t, "late", s.await(report).ok().Outputs["Id"])
			assert.Empty(t, h.story())
		})
	}
}

func TestCustomResourceKeepsNoEchoDataSealed(t *testing.T) {
	s, h := newCustomStack(t)
	assert.Equal(t, events.SecretText, s.deploy(h.template("OnCreate: hide")).ok().Outputs["Value"])
	secret, sealed := "hush-"+h.next().RequestID, 0
	for _, bucket := range []string{sandbox.Bucket, sandbox.StateBucket} {
		listed, err := s.user.S3.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &bucket})
		require.NoError(t, err)
		for _, object := range listed.Contents {
			if stored, _ := s.Buckets().Get(bucket, *object.Key, ""); strings.Contains(string(stored.Body), secret) {
				assert.Regexp(t, "^sealed/", *object.Key)
				sealed++
			}
		}
	}
	assert.NotZero(t, sealed)
}

func TestCustomResourceWhoseHandlerIsMissing(t *testing.T) {
	s, h := newCustomStack(t)
	failed := s.deploy(strings.Replace(h.template("Value: a"), h.arn, h.arn+"-absent", 1)).is(events.RolledBack)
	assert.Contains(t, failed.Errors[0].Message, "Correct ServiceToken")
	assert.Empty(t, failed.Warnings, "no handler saw the request, so nothing is in doubt")

	s.deploy(h.template("Value: a")).ok()
	_, err := lambda.NewFromConfig(s.cfg).DeleteFunction(t.Context(), &lambda.DeleteFunctionInput{FunctionName: new(s.name + "-handler")})
	require.NoError(t, err)
	assert.Contains(t, s.destroy().is(events.Failed).Errors[0].Message, "forget --only")
	assert.Equal(t, "thing", s.record("Thing").PhysicalID)
	s.destroy("retain=Thing").ok()
}

func TestCustomResourceHasOnlyItsDataAsAttributes(t *testing.T) {
	s, h := newCustomStack(t)
	failed := s.deploy(strings.ReplaceAll(h.template("Id: x"), "Thing.Value", "Thing.Id")).is(events.RolledBack, "UNRESOLVED_VALUE")
	assert.Contains(t, failed.Errors[0].Message, "under Data")
}

func TestCustomResourceIsImportedWithoutARequest(t *testing.T) {
	s, h := newCustomStack(t)
	template := func(value string) string {
		return `{Resources: {Thing: {Type: Custom::Thing, Properties: {ServiceToken: "` + h.arn + `", Id: old, Value: ` + value + `}}}}`
	}
	s.run(events.Import, "resources: {Thing: old}\ntemplate: "+template("a")).ok()
	assert.Empty(t, s.deploy(template("a")).ok().actions())
	s.deploy(template("b")).ok()
	assert.Equal(t, []string{"Update old a to b"}, h.story())
}

func TestCustomResourceReportsAnAnswerFromTheSandbox(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	h := s.customHandler(types.RuntimePython313)
	created := s.deploy(`{Resources: {Thing: {Type: Custom::Thing, Properties: {ServiceToken: "` + h.arn + `"}}}}`).ok()
	assert.Contains(t, created.problem(created.Warnings, "PROVIDER_WARNING").Message, "answered in place of")
}

func TestCustomResourceOutlivesTheCallThatInvokedIt(t *testing.T) {
	s, h := newCustomStack(t)
	assert.Equal(t, "a", s.deploy(h.template("Value: a, OnCreate: dawdle")).ok().Outputs["Value"])
	assert.Equal(t, []string{"Create a"}, h.story())
}

func TestCustomResourceThatARollbackReplacesTakesItsReadersAlong(t *testing.T) {
	s, h := newCustomStack(t)
	s.deploy(h.template("Value: a, OnUpdate: rename")).ok()
	undone := s.deploy(h.template("Value: b, OnUpdate: fail")).is(events.RolledBack)
	assert.Equal(t, []string{"Create a", "Update thing a to b", "Update thing b to a", "Delete thing a"}, h.story())
	assert.Equal(t, "renamed", undone.Outputs["Id"])
	assert.Contains(t, s.readerTags(), `"renamed"`)
	assert.Empty(t, s.state().Retiring)
}

func TestCustomResourceThatGetsItsOldIDBackIsNotDeleted(t *testing.T) {
	s, h := newCustomStack(t)
	s.deploy(h.template("Value: a")).ok()
	s.deploy(h.template("Value: b, Id: other", spoiler), "no-rollback=true").is(events.Failed)
	s.deploy(h.template("Value: c")).ok()
	assert.Equal(t, []string{"Create a", "Update thing a to b", "Update other b to c", "Delete other b"}, h.story())
	assert.Empty(t, s.state().Retiring)
}
