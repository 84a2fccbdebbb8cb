package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
)

func TestAReviewerSeesGrantsAndConstructPaths(t *testing.T) {
	s := newAppSite(t)
	manifest := fake.Object{"metadata": fake.Object{"/Api/Jobs/Resource": []fake.Object{{"type": "aws:cdk:logicalId", "data": "Jobs"}}}}
	app := func(actions, analytics string) fake.App {
		return fake.New(fake.Stack{Name: "Api", Artifact: manifest, Template: fmt.Sprintf(`
Resources:
  CDKMetadata: {Type: AWS::CDK::Metadata, Properties: {Analytics: %s}}
  Jobs: {Type: AWS::SQS::Queue}
  Role1ABCC5F0:
    Type: AWS::IAM::Role
    Metadata: {"aws:cdk:path": Api/Role/Resource}
    Properties:
      AssumeRolePolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]}
      Policies: [{PolicyName: work, PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: [%s], Resource: !GetAtt Jobs.Arn}]}}]`, analytics, actions)})
	}
	added := func(summary string) events.SecurityChange {
		return events.SecurityChange{Stack: "Api", LogicalID: "Role1ABCC5F0", Kind: events.SecurityIAM, Change: events.Added, Summary: summary, Widens: true}
	}
	first := app(`"sqs:SendMessage", "sqs:PurgeQueue"`, "v1")
	for _, run := range []result{s.run(events.Diff, first).ok(), s.run(events.Deploy, first).ok()} {
		assert.Equal(t, []events.SecurityChange{added("allow sts:AssumeRole by lambda.amazonaws.com"), added("allow sqs:SendMessage, sqs:PurgeQueue on ${Jobs.Arn}")}, run.Security)
		assert.Contains(t, run.Text(), "[+] Api.Role1ABCC5F0  AWS::IAM::Role  [from Api/Role/Resource]")
		assert.Contains(t, run.Text(), "[+] Api.Jobs  AWS::SQS::Queue  [from Api/Jobs/Resource]")
	}

	upgraded := s.run(events.Diff, app(`"sqs:SendMessage", "sqs:PurgeQueue"`, "v2")).ok()
	assert.Empty(t, upgraded.Changes())
	assert.False(t, upgraded.HasChanges())
	assert.Equal(t, []events.SecurityChange{}, s.run(events.Diff, app(`"sqs:PurgeQueue", "sqs:SendMessage"`, "v1")).ok().Security)
	assert.Equal(t, []events.SecurityChange{added(fmt.Sprint("allow iam:* on ", s.stack("Api").record("Jobs").Attributes["Arn"]))},
		s.run(events.Diff, app(`"sqs:PurgeQueue", "iam:*", "sqs:SendMessage"`, "v1")).ok().Security)
	assert.Contains(t, s.run(events.Destroy, first, "dry-run=true").ok().Text(), "[-] Api.Role1ABCC5F0  AWS::IAM::Role  [from Api/Role/Resource]")
}
