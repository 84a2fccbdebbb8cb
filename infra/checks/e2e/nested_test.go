package e2e

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

const nestedRoot = `
Parameters:
  Delay: {Type: Number, Default: 1}
  Spare: {Type: String, Default: "no"}
Resources:
  Dead: {Type: AWS::SQS::Queue}
  App:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: https://updraft.s3.us-east-1.amazonaws.com/templates/app.yaml
      Parameters: {Delay: !Ref Delay, Spare: !Ref Spare, DeadArn: !GetAtt Dead.Arn}
  Reader:
    Type: AWS::SQS::Queue
    Properties: {Tags: [{Key: deep, Value: !GetAtt App.Outputs.DeepName}]}
Outputs:
  App: {Value: !Ref App}
  AppId: {Value: !GetAtt App.Outputs.Id}
  Deep: {Value: !GetAtt App.Outputs.DeepName}
`

const nestedApp = `
Parameters: {Delay: {Type: Number}, Spare: {Type: String}, DeadArn: {Type: String}}
Conditions:
  HasSpare: !Equals [!Ref Spare, "yes"]
Resources:
  Jobs:
    Type: AWS::SQS::Queue
    Properties: {RedrivePolicy: {deadLetterTargetArn: !Ref DeadArn, maxReceiveCount: 3}}
  Extra: {Type: AWS::SQS::Queue, Condition: HasSpare}
  Inner:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: "s3://updraft/templates/leaf.yaml", Parameters: {Delay: !Ref Delay}}
Outputs:
  Id: {Value: !Ref AWS::StackId}
  DeepName: {Value: !GetAtt Inner.Outputs.Name}
`

const nestedLeaf = `
Parameters: {Delay: {Type: Number, Default: 0}}
Resources:
  Jobs: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Delay}}
Outputs:
  Name: {Value: !GetAtt Jobs.QueueName}
`

func newNestedStack(t *testing.T) *stack {
	parallel(t)
	s := newStack(t)
	s.upload("templates/app.yaml", nestedApp)
	s.upload("templates/leaf.yaml", nestedLeaf)
	return s
}

// leafStack declares a nested stack of nestedLeaf, with more attributes.
func leafStack(name, attributes string) string {
	return "\n  " + name + `: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: "s3://updraft/templates/leaf.yaml"}, ` + attributes + "}"
}

// nestedQueue returns a queue's attributes, or nil if it is gone.
func (s *site) nestedQueue(url string) map[string]string {
	in := &sqs.GetQueueAttributesInput{QueueUrl: &url}
	in.AttributeNames = append(in.AttributeNames, "All")
	out, err := sqs.NewFromConfig(s.cfg).GetQueueAttributes(s.t.Context(), in)
	if err != nil {
		require.Regexp(s.t, "NonExistentQueue|QueueDoesNotExist", err.Error())
		return nil
	}
	return out.Attributes
}

func TestNestedStacksFromDiffToDestroy(t *testing.T) {
	s := newNestedStack(t)
	planned, created := s.diff(nestedRoot).ok(), s.deploy(nestedRoot).ok()
	assert.Equal(t, planned.actions(), created.actions())
	assert.Len(t, created.actions(), 6)
	deep := created.row("App/Inner/Jobs").PhysicalID
	assert.Equal(t, "1", s.nestedQueue(deep)["DelaySeconds"])
	assert.Contains(t, s.nestedQueue(created.row("App/Jobs").PhysicalID)["RedrivePolicy"], s.record("Dead").Attributes["Arn"])
	id := created.row("App").PhysicalID
	assert.Regexp(t, `^arn:aws:cloudformation:us-east-1:\d{12}:stack/Shop-App-\w+/[0-9a-f-]{36}$`, id)
	assert.Equal(t, map[string]string{"App": id, "AppId": id, "Deep": deep[strings.LastIndex(deep, "/")+1:]}, created.Outputs)
	assert.Contains(t, s.readerTags(), created.Outputs["Deep"])
	assert.Empty(t, s.deploy(nestedRoot).ok().actions())

	changed := "parameters: {Delay: 7, Spare: 'yes'}\ntemplate:" + strings.ReplaceAll(nestedRoot, "\n", "\n  ")
	want := map[string]events.ResourceAction{"App/Inner/Jobs": events.ActionUpdate, "App/Extra": events.ActionCreate}
	assert.Equal(t, want, s.diff(changed).ok().actions())
	assert.Equal(t, want, s.deploy(changed).ok().actions())
	assert.Equal(t, "7", s.nestedQueue(deep)["DelaySeconds"])

	assert.False(t, s.run(events.Drift, "").ok().HasChanges())
	_, err := sqs.NewFromConfig(s.cfg).SetQueueAttributes(t.Context(), &sqs.SetQueueAttributesInput{QueueUrl: &deep, Attributes: map[string]string{"DelaySeconds": "9"}})
	require.NoError(t, err)
	drift := s.run(events.Drift, "").ok()
	assert.Equal(t, events.Modified, drift.row("App/Inner/Jobs").Drift)
	assert.Equal(t, events.InSync, drift.row("App/Jobs").Drift)
	s.run(events.Revert, "", "only=App").ok()
	assert.Equal(t, "7", s.nestedQueue(deep)["DelaySeconds"])

	// Only the nested file changes.
	s.upload("templates/leaf.yaml", strings.Replace(nestedLeaf, "!Ref Delay", "2", 1))
	assert.Equal(t, map[string]events.ResourceAction{"App/Inner/Jobs": events.ActionUpdate}, s.deploy(nestedRoot).ok().actions())

	s.destroy().ok()
	assert.Nil(t, s.nestedQueue(deep))
	assert.Empty(t, s.state().Resources)
}

func TestNestedStacksRollBackWithTheirParent(t *testing.T) {
	s := newNestedStack(t)
	deep := s.deploy(nestedRoot).ok().row("App/Inner/Jobs").PhysicalID
	before := s.state().Addresses()
	s.upload("templates/app.yaml", strings.Replace(nestedApp, "Outputs:",
		leafStack("Added", "")+"\n  Spoiler: {Type: Custom::X, DependsOn: [Inner, Added], Properties: {ServiceToken: !GetAtt Jobs.Arn}}\nOutputs:", 1))
	s.upload("templates/leaf.yaml", strings.Replace(nestedLeaf, "!Ref Delay", "5", 1))

	undone := s.deploy(nestedRoot).is(events.RolledBack)
	assert.Equal(t, "App/Spoiler", undone.Errors[0].LogicalID)
	assert.Equal(t, events.ResourceRolledBack, undone.row("App/Inner/Jobs").Status)
	assert.Equal(t, "1", s.nestedQueue(deep)["DelaySeconds"])
	assert.Nil(t, s.nestedQueue(undone.row("App/Added/Jobs").PhysicalID))
	assert.Equal(t, before, s.state().Addresses())
}

func TestNestedStackIsRemoved(t *testing.T) {
	s := newNestedStack(t)
	const root = "Resources:\n  Own: {Type: AWS::SQS::Queue}"
	created := s.deploy(root + leafStack("Going", "") + leafStack("Kept", "DeletionPolicy: Retain") + leafStack("Last", "DeletionPolicy: Retain")).ok()

	removed := s.deploy(root+leafStack("Last", "DeletionPolicy: Retain"), "allow-delete=Going").ok()
	assert.Equal(t, map[string]events.ResourceAction{
		"Going": events.ActionDelete, "Going/Jobs": events.ActionDelete, "Kept": events.ActionRetain, "Kept/Jobs": events.ActionRetain,
	}, removed.actions())
	assert.Equal(t, []string{"Last", "Last/Jobs", "Own"}, s.state().Addresses())
	s.destroy().ok()
	assert.Nil(t, s.nestedQueue(created.row("Going/Jobs").PhysicalID))
	assert.NotNil(t, s.nestedQueue(created.row("Kept/Jobs").PhysicalID))
	assert.NotNil(t, s.nestedQueue(created.row("Last/Jobs").PhysicalID))
}

func TestNestedStacksKeepTheOrderOfDependsOn(t *testing.T) {
	s := newNestedStack(t)
	created := s.deploy("Resources:\n  First: {Type: AWS::SQS::Queue}\n  Last: {Type: AWS::SQS::Queue, DependsOn: B}" +
		leafStack("A", "DependsOn: First") + leafStack("B", "DependsOn: A")).ok()
	destroyed := s.destroy().ok()
	order := []string{"First", "A/Jobs", "B/Jobs", "Last"}
	for i, later := range order[1:] {
		assert.False(t, created.row(later).StartedAt.Before(created.row(order[i]).FinishedAt), "%s is made after %s", later, order[i])
		assert.False(t, destroyed.row(order[i]).StartedAt.Before(destroyed.row(later).FinishedAt), "%s goes before %s", later, order[i])
	}
}

func TestNestedResourcesRunBesideTheParents(t *testing.T) {
	s := newNestedStack(t)
	// No queue is made until all three have been asked for.
	var asked sync.WaitGroup
	asked.Add(3)
	all := make(chan struct{})
	go func() { asked.Wait(); close(all) }()
	s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if c.Operation == "CreateQueue" {
			asked.Done()
			select {
			case <-all:
			case <-time.After(30 * time.Second):
				return c.Fail(400, "Alone", "the other queues were not asked for")
			}
		}
		return next(c)
	})
	s.deploy("Resources:\n  Own: {Type: AWS::SQS::Queue}" + leafStack("A", "") + leafStack("B", "")).ok()
}

func TestNestedCustomResourceIsToldItsOwnStack(t *testing.T) {
	s := newNestedStack(t)
	h := s.customHandler(types.RuntimeProvidedal2023)
	s.upload("templates/leaf.yaml", h.template("Value: a"))
	created := s.deploy("Resources:" + leafStack("Child", "")).ok()
	request := h.next()
	assert.Equal(t, "Thing", request.LogicalResourceID)
	assert.Equal(t, created.row("Child").PhysicalID, request.StackID)
}

func TestNestedStackIsRefusedForItsOwnErrors(t *testing.T) {
	s := newNestedStack(t)
	for want, leaf := range map[string]string{
		"Nowhere":         "Resources:\n  Jobs: {Type: AWS::SQS::Queue, DependsOn: Nowhere}",
		"Stage":           "Parameters: {Stage: {Type: String}}\nResources:\n  Jobs: {Type: AWS::SQS::Queue}",
		"includes itself": "Resources:" + leafStack("Again", ""),
	} {
		s.upload("templates/leaf.yaml", leaf)
		refusal := s.deploy("Resources:" + leafStack("Child", "")).is(events.Refused).Errors[0]
		assert.Contains(t, refusal.Message, want)
		assert.Contains(t, refusal.Message, "leaf.yaml")
	}
	absent := s.deploy(strings.Replace("Resources:"+leafStack("Child", ""), "leaf", "absent", 1)).is(events.Refused)
	assert.Contains(t, absent.Errors[0].Message, "does not exist")
	assert.Zero(t, s.changes())
}
