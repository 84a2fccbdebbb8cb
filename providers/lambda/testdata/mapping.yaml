type: AWS::Lambda::EventSourceMapping
needs:
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: ["arn:<Partition>:iam::aws:policy/AmazonSQSFullAccess", "arn:<Partition>:iam::aws:policy/AmazonKinesisReadOnlyAccess"]
  - name: Function
    type: AWS::Lambda::Function
    properties: &function {Role: <Role.Arn>, Runtime: python3.13, Handler: index.handler, Code: {ZipFile: "handler = print"}}
  - {name: Other, type: AWS::Lambda::Function, properties: *function}
  - {name: Queue, type: AWS::SQS::Queue}
  - {name: Stream, type: AWS::Kinesis::Stream, properties: {ShardCount: 1}}
  - {name: Key, fixture: kms-key}
id: '[0-9a-f-]{36}'
attributes: {Id: <ID>, EventSourceMappingArn: "arn:<Partition>:lambda:<Region>:<Account>:event-source-mapping:<ID>"}
samples:
  - create: {FunctionName: <Function>, EventSourceArn: <Queue.Arn>}
    updates:
      - FunctionName: <Other.Arn>
        Enabled: false
        BatchSize: 20
        MaximumBatchingWindowInSeconds: 5
        FunctionResponseTypes: [ReportBatchItemFailures]
        FilterCriteria: {Filters: [{Pattern: '{"body": {"kind": ["new"]}}'}]}
        KmsKeyArn: <Key.Arn>
        MetricsConfig: {Metrics: [EventCount]}
        ScalingConfig: {MaximumConcurrency: 5}
        Tags: [{Key: team, Value: a}]
  - create: {FunctionName: <Function>, EventSourceArn: <Stream.Arn>, StartingPosition: AT_TIMESTAMP, StartingPositionTimestamp: 1700000000}
    updates:
      - BatchSize: 10
        BisectBatchOnFunctionError: true
        MaximumRecordAgeInSeconds: 600
        MaximumRetryAttempts: 0
        ParallelizationFactor: 2
        TumblingWindowInSeconds: 30
        DestinationConfig: {OnFailure: {Destination: <Queue.Arn>}}
gaps:
  - {properties: [StartingPositionTimestamp], reason: moto does not return it.}
