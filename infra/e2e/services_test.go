package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/events"
)

func TestEverydayTypesStayInSyncInTheSandbox(t *testing.T) {
	s := newStack(t)
	deployed := s.deploy(`
Resources:
  Key:
    Type: AWS::KMS::Key
    Properties: {EnableKeyRotation: true}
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
      RepositoryPolicyText: {Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "ecr:BatchGetImage"}]}
  Files:
    Type: AWS::S3::Bucket
  Machine:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      RoleArn: !Sub arn:aws:iam::${AWS::AccountId}:role/run
      Definition: {StartAt: A, States: {A: {Type: Succeed}}}
  Nightly:
    Type: AWS::Scheduler::Schedule
    Properties:
      ScheduleExpression: rate(1 day)
      FlexibleTimeWindow: {Mode: "OFF"}
      Target: {Arn: !Ref Machine, RoleArn: !Sub "arn:aws:iam::${AWS::AccountId}:role/run"}
  Alarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {Namespace: App, MetricName: Errors, Statistic: Sum, Period: 60, EvaluationPeriods: 1, Threshold: 1, ComparisonOperator: GreaterThanThreshold}
`).ok()
	for _, row := range deployed.Resources {
		assert.Equal(t, events.SDK, row.ProvisionedBy, row.LogicalID)
	}
	drift := s.run(events.Drift, "").ok()
	assert.Len(t, drift.Resources, 8)
	for _, row := range drift.Resources {
		assert.Equal(t, events.InSync, row.Drift, "%+v %v", row, drift.Warnings)
	}
	s.destroy().ok()
}
