type: AWS::Events::Rule
needs:
  - {name: Bus, type: AWS::Events::EventBus, properties: {Name: <Unique>}}
  - {name: Queue, type: AWS::SQS::Queue}
  - {name: Fifo, type: AWS::SQS::Queue, properties: {FifoQueue: true}}
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: events.amazonaws.com}, Action: "sts:AssumeRole"}]
id: arn:<Partition>:events:<Region>:<Account>:rule/(<Bus>/)?[\w-]{1,64}
ref: UpdraftTest-Subject-\w{12}|<Bus>\|<Unique>
attributes: {Arn: <ID>, RuleName: 'UpdraftTest-Subject-\w{12}|<Unique>'}
kept: {EventBusName: Another bus needs a replacement.}
samples:
  - create: {ScheduleExpression: rate(1 day)}
    updates:
      - ScheduleExpression: null
        EventPattern: &pattern {source: [shop], detail: {total: [{numeric: [">", 5]}]}}
        Description: Orders
        State: DISABLED
        RoleArn: <Role.Arn>
        Tags: [{Key: team, Value: a}]
        Targets:
          - Id: queue
            Arn: <Queue.Arn>
            Input: '{"a": 1}'
            DeadLetterConfig: {Arn: <Queue.Arn>}
            RetryPolicy: {MaximumEventAgeInSeconds: 120, MaximumRetryAttempts: 0}
          - {Id: fifo, Arn: <Fifo.Arn>, InputPath: $.detail, SqsParameters: {MessageGroupId: orders}}
          - Id: stream
            Arn: arn:<Partition>:kinesis:<Region>:<Account>:stream/orders
            RoleArn: <Role.Arn>
            KinesisParameters: {PartitionKeyPath: $.id}
            InputTransformer: {InputPathsMap: {id: $.id}, InputTemplate: '"<id>"'}
          - Id: api
            Arn: arn:<Partition>:execute-api:<Region>:<Account>:abcdef1234/live/POST/orders/*
            HttpParameters: {PathParameterValues: [new], HeaderParameters: {X-Kind: a}, QueryStringParameters: {page: "1"}}
          - Id: graph
            Arn: arn:<Partition>:appsync:<Region>:<Account>:endpoints/graphql-api/abcdefghijklmnopqrstuvwxyz
            RoleArn: <Role.Arn>
            AppSyncParameters: {GraphQLOperation: "mutation Add { add { id } }"}
      - State: DISABLED
        Targets:
          - Id: task
            Arn: arn:<Partition>:ecs:<Region>:<Account>:cluster/jobs
            RoleArn: <Role.Arn>
            EcsParameters:
              TaskDefinitionArn: &task arn:<Partition>:ecs:<Region>:<Account>:task-definition/job:1
              TaskCount: 2
              PlatformVersion: LATEST
              Group: jobs
              PropagateTags: TASK_DEFINITION
              ReferenceId: nightly
              EnableECSManagedTags: true
              EnableExecuteCommand: true
              CapacityProviderStrategy: [{CapacityProvider: FARGATE, Base: 1, Weight: 2}]
              NetworkConfiguration: {AwsVpcConfiguration: {Subnets: [subnet-1], SecurityGroups: [sg-1], AssignPublicIp: ENABLED}}
              TagList: [{Key: team, Value: a}]
          - Id: batch
            Arn: arn:<Partition>:batch:<Region>:<Account>:job-queue/jobs
            RoleArn: <Role.Arn>
            BatchParameters: {JobDefinition: job, JobName: nightly, ArrayProperties: {Size: 2}, RetryStrategy: {Attempts: 2}}
          - Id: command
            Arn: arn:<Partition>:ssm:<Region>::document/AWS-RunShellScript
            RoleArn: <Role.Arn>
            RunCommandParameters: {RunCommandTargets: [{Key: "tag:team", Values: [a]}]}
          - Id: pipeline
            Arn: arn:<Partition>:sagemaker:<Region>:<Account>:pipeline/train
            RoleArn: <Role.Arn>
            SageMakerPipelineParameters: {PipelineParameterList: [{Name: size, Value: "1"}]}
          - Id: sql
            Arn: &warehouse arn:<Partition>:redshift:<Region>:<Account>:cluster:sales
            RoleArn: <Role.Arn>
            RedshiftDataParameters: {Database: sales, DbUser: jobs, Sql: select 1, StatementName: one, WithEvent: true}
      - State: DISABLED
        Targets:
          - Id: task
            Arn: arn:<Partition>:ecs:<Region>:<Account>:cluster/jobs
            RoleArn: <Role.Arn>
            EcsParameters:
              TaskDefinitionArn: *task
              LaunchType: EC2
              PlacementConstraints: [{Type: memberOf, Expression: "attribute:team == a"}]
              PlacementStrategies: [{Type: binpack, Field: cpu}]
          - Id: sql
            Arn: *warehouse
            RoleArn: <Role.Arn>
            RedshiftDataParameters:
              Database: sales
              SecretManagerArn: arn:<Partition>:secretsmanager:<Region>:<Account>:secret:sales-abcdef
              Sqls: [select 1, select 2]
  - create: {Name: <Unique>, EventBusName: <Bus>, EventPattern: *pattern, Targets: [{Id: queue, Arn: <Queue.Arn>}]}
notOnAWS:
  - with: [stream/orders, cluster/jobs]
    reason: The targets do not exist.
