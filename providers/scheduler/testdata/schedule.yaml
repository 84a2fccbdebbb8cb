type: AWS::Scheduler::Schedule
needs:
  - {name: Group, fixture: schedule-group}
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: scheduler.amazonaws.com}}]
id: '[\w-]{1,64}'
attributes:
  Arn: arn:<Partition>:scheduler:<Region>:<Account>:schedule/(default|<Group>)/<ID>
samples:
  - create:
      Name: <Unique>
      GroupName: <Group>
      ScheduleExpression: rate(1 hour)
      FlexibleTimeWindow: {Mode: "OFF"}
      Target: &target {Arn: "arn:<Partition>:sqs:<Region>:<Account>:jobs", RoleArn: &role <Role.Arn>}
    updates:
      - Description: Nightly
        State: DISABLED
        ScheduleExpression: cron(0 3 * * ? *)
        ScheduleExpressionTimezone: Europe/Paris
        StartDate: "2040-01-01T00:00:00.000Z"
        EndDate: "2041-01-01T01:00:00+01:00"
        KmsKeyArn: arn:<Partition>:kms:<Region>:<Account>:key/k
        FlexibleTimeWindow: {Mode: FLEXIBLE, MaximumWindowInMinutes: "5"}
        Target:
          Arn: arn:<Partition>:ecs:<Region>:<Account>:cluster/jobs
          RoleArn: *role
          Input: '{"a": 1}'
          DeadLetterConfig: {Arn: "arn:<Partition>:sqs:<Region>:<Account>:dead"}
          RetryPolicy: {MaximumEventAgeInSeconds: 60, MaximumRetryAttempts: 2}
          EventBridgeParameters: {DetailType: tick, Source: app}
          KinesisParameters: {PartitionKey: k}
          SageMakerPipelineParameters: {PipelineParameterList: [{Name: n, Value: v}]}
          SqsParameters: {MessageGroupId: g}
          EcsParameters:
            TaskDefinitionArn: arn:<Partition>:ecs:<Region>:<Account>:task-definition/job:1
            TaskCount: 2
            LaunchType: FARGATE
            PlatformVersion: LATEST
            Group: jobs
            PropagateTags: TASK_DEFINITION
            ReferenceId: nightly
            EnableECSManagedTags: true
            EnableExecuteCommand: true
            NetworkConfiguration: {AwsvpcConfiguration: {Subnets: [subnet-1], SecurityGroups: [sg-1], AssignPublicIp: ENABLED}}
            CapacityProviderStrategy: [{CapacityProvider: FARGATE, Base: 1, Weight: 2}]
            PlacementConstraints: [{Type: memberOf, Expression: "attribute:a == b"}]
            PlacementStrategy: [{Type: binpack, Field: cpu}]
            Tags: [{team: a}]
  - create: {ScheduleExpression: rate(1 day), FlexibleTimeWindow: {Mode: "OFF"}, Target: *target}
notOnAWS:
  - with: [cluster/jobs]
    reason: The key and the targets do not exist.
