package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/events"
)

func TestPortableEverydayTypesStayInSync(t *testing.T) {
	s := newPortable(t).stack("Types")
	deployed := s.deploy(`
Resources:
  Key:
    Type: AWS::KMS::Key
    Properties: {EnableKeyRotation: true, PendingWindowInDays: 7}
  Alias:
    Type: AWS::KMS::Alias
    Properties: {AliasName: "alias/{name}", TargetKeyId: !Ref Key}
  Secret:
    Type: AWS::SecretsManager::Secret
    Properties: {GenerateSecretString: {PasswordLength: 20}}
  Images:
    Type: AWS::ECR::Repository
    Properties:
      Tags: [{Key: team, Value: a}]
      RepositoryPolicyText: {Version: "2012-10-17", Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "ecr:BatchGetImage"}]}
  Files:
    Type: AWS::S3::Bucket
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: [states.amazonaws.com, scheduler.amazonaws.com]}}]
  Machine:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      RoleArn: !GetAtt Role.Arn
      Definition: {StartAt: A, States: {A: {Type: Succeed}}}
  Nightly:
    Type: AWS::Scheduler::Schedule
    Properties:
      ScheduleExpression: rate(1 day)
      FlexibleTimeWindow: {Mode: "OFF"}
      Target: {Arn: !Ref Machine, RoleArn: !GetAtt Role.Arn}
  Alarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {Namespace: App, MetricName: Errors, Statistic: Sum, Period: 60, EvaluationPeriods: 1, Threshold: 1, ComparisonOperator: GreaterThanThreshold}
`).ok()
	for _, row := range deployed.Resources {
		assert.Equal(t, events.SDK, row.ProvisionedBy, row.LogicalID)
	}
	drift := s.run(events.Drift, "").ok()
	assert.Len(t, drift.Resources, 9)
	for _, row := range drift.Resources {
		assert.Equal(t, events.InSync, row.Drift, "%+v %v", row, drift.Warnings)
	}
	s.destroy().ok()
}
