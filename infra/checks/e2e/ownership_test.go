package e2e

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
)

func guardedQueue(name, properties, sid string) []string {
	return []string{
		driftQueue("Jobs", "QueueName: "+name+", "+properties),
		resourceLine("Access", "AWS::SQS::QueuePolicy",
			"Queues: [!Ref Jobs], PolicyDocument: {Statement: [{Sid: "+sid+", Effect: Deny, Principal: '*', Action: 'sqs:SendMessage', Resource: '*'}]}"),
	}
}

func TestAStackLeavesAloneTheNamesakeThatAnotherHasMade(t *testing.T) {
	for name, c := range map[string]struct {
		act func(s drifting, name string)
	}{
		"update": {act: func(s drifting, name string) {
			s.deploy(resourcesOf(guardedQueue(name, "DelaySeconds: 2", "Ours")...)).is(events.RolledBack, events.CodeNameTaken)
		}},
		"update of its policy": {act: func(s drifting, name string) {
			s.deploy(resourcesOf(guardedQueue(name, "DelaySeconds: 1", "Changed")...)).is(events.RolledBack, events.CodeNameTaken)
		}},
		"replacement": {act: func(s drifting, name string) {
			s.deploy(resourcesOf(guardedQueue(name+"-new", "DelaySeconds: 1", "Ours")...), "force-stateful-recreation=true").ok()
		}},
		"drift and revert": {act: func(s drifting, _ string) {
			assert.ElementsMatch(s.t, []string{"Jobs deleted", "Access deleted"}, s.found())
			s.act(events.Revert, "recreate-empty=Jobs").is(events.Failed, events.CodeNameTaken)
			s.act(events.Revert, "only=Access").is(events.Failed, events.CodeNameTaken)
		}},
		"destroy": {act: func(s drifting, _ string) { assert.Len(s.t, s.destroy().ok().Warnings, 2) }},
	} {
		t.Run(name, func(t *testing.T) {
			name := uniqueWord()
			s := newDrifting(t, guardedQueue(name, "DelaySeconds: 1", "Ours")...)
			_, err := sqs.NewFromConfig(s.cfg).DeleteQueue(t.Context(), &sqs.DeleteQueueInput{QueueUrl: s.idOf("Jobs")})
			require.NoError(t, err)
			other := drifting{s.other("Other")}
			other.deploy(resourcesOf(guardedQueue(name, "DelaySeconds: 7", "Theirs")...)).ok()
			c.act(s, name)
			assert.Empty(t, other.found())
		})
	}
}

func TestCDKsCustomResourcesLeaveAloneAnotherStacksBucket(t *testing.T) {
	s, h := newCustomStack(t)
	name := uniqueWord()
	files := resourceLine("Files", "AWS::S3::Bucket", "BucketName: "+name)
	template := func(value string) string {
		return resourcesOf(files, resourceLine("Emptier", "Custom::S3AutoDeleteObjects", "ServiceToken: '"+h.arn+"', BucketName: !Ref Files, Value: "+value))
	}
	s.deploy(template("a")).ok()
	s.deploy(template("b")).ok()
	s.destroy().ok()
	assert.Equal(t, []string{"Create a", "Update thing a to b", "Delete thing b"}, h.story(), "the bucket is its own")

	for _, update := range []bool{false, true} {
		s.deploy(template("a")).ok()
		h.requests()
		_, err := s3.NewFromConfig(s.cfg, func(o *s3.Options) { o.UsePathStyle = true }).DeleteBucket(t.Context(), &s3.DeleteBucketInput{Bucket: &name})
		require.NoError(t, err)
		other := s.site.stack("Other")
		other.deploy(resourcesOf(files)).ok()
		if update {
			s.deploy(template("b")).is(events.RolledBack, events.CodeNameTaken)
		}
		s.destroy().ok()
		assert.Empty(t, h.story())
		other.destroy().ok()
	}
}

func TestAnImportedResourceIsToldFromALaterNamesake(t *testing.T) {
	s, name := drifting{newWatchedStack(t)}, uniqueWord()
	client, template := sqs.NewFromConfig(s.cfg), resourcesOf(driftQueue("Jobs", "QueueName: "+name))
	made, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name})
	require.NoError(t, err)
	s.run(events.Import, template).ok()
	assert.Empty(t, s.found())
	_, err = client.DeleteQueue(t.Context(), &sqs.DeleteQueueInput{QueueUrl: made.QueueUrl})
	require.NoError(t, err)
	other := drifting{s.other("Other")}
	other.deploy(template).ok()
	s.destroy().ok()
	assert.Empty(t, other.found())
}

func TestADeployLeavesTheLiveValueUnderIgnoreDrift(t *testing.T) {
	queue := func(properties string) string {
		return driftQueue("Jobs", properties, "Metadata: {ignore-drift: [DelaySeconds]}")
	}
	s := newDrifting(t, queue("DelaySeconds: 1, VisibilityTimeout: 10"))
	s.setQueue("Jobs", "DelaySeconds", "9")
	s.deploy(resourcesOf(queue("DelaySeconds: 1, VisibilityTimeout: 20"))).ok()
	assert.Subset(t, s.queueHas("Jobs"), map[string]string{"DelaySeconds": "9", "VisibilityTimeout": "20"})
	s.deploy(resourcesOf(queue("DelaySeconds: 2, VisibilityTimeout: 20"))).ok()
	assert.Equal(t, "2", s.queueHas("Jobs")["DelaySeconds"])
}

func TestCodeThatWasChangedByHandIsDrift(t *testing.T) {
	role := resourceLine("Role", "AWS::IAM::Role", lambdaTrust)
	worker := func(id, code, more string) string {
		return resourceLine(id, "AWS::Lambda::Function", more+"Runtime: python3.13, Handler: index.handler, Role: !GetAtt Role.Arn, Code: {ZipFile: "+code+"}")
	}
	s := newDrifting(t, role, worker("Worker", "pass", ""))
	client := lambda.NewFromConfig(s.cfg)
	digest := func() string {
		out, err := client.GetFunction(t.Context(), &lambda.GetFunctionInput{FunctionName: s.idOf("Worker")})
		require.NoError(t, err)
		return *out.Configuration.CodeSha256
	}
	meddle := func() {
		emptyZip := append([]byte("PK\x05\x06"), make([]byte, 18)...)
		_, err := client.UpdateFunctionCode(t.Context(), &lambda.UpdateFunctionCodeInput{FunctionName: s.idOf("Worker"), ZipFile: emptyZip})
		require.NoError(t, err)
	}
	deployed, changed := digest(), resourcesOf(role, worker("Worker", "pass", "Timeout: 9, "))
	meddle()
	s.deploy(changed).ok()
	assert.Equal(t, []string{"Worker Code.CodeSha256: " + deployed + " → " + digest()}, s.found(), "an update of something else does not hide it")
	s.act(events.Revert).ok()
	assert.Equal(t, deployed, digest())
	assert.Empty(t, s.found())

	meddle()
	s.act(events.Accept).ok()
	assert.Empty(t, s.found())
	s.deploy(changed).ok()
	assert.Equal(t, deployed, digest())
}

func TestAGroupOfTheStacksOwnResourcesIsWarnedOf(t *testing.T) {
	s := newStack(t)
	byStack := s.diff(resourcesOf(resourceLine("All", "AWS::ResourceGroups::Group", "Name: all, ResourceQuery: {Type: CLOUDFORMATION_STACK_1_0}"))).ok()
	assert.Contains(t, byStack.problem(byStack.Warnings, events.CodeSettingIgnored).Message, "updraft:stack")
	assert.Empty(t, s.diff(resourcesOf(resourceLine("All", "AWS::ResourceGroups::Group", "Name: all, ResourceQuery: {Type: TAG_FILTERS_1_0}"))).ok().Warnings)
}
