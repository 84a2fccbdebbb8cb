type: AWS::SQS::Queue
needs:
  - {name: Dead, type: AWS::SQS::Queue}
id: https?://.+/<Account>/[\w-]+(\.fifo)?
attributes:
  Arn: arn:<Partition>:sqs:<Region>:<Account>:[\w-]+(\.fifo)?
  QueueName: '[\w-]+(\.fifo)?'
  QueueUrl: <ID>
samples:
  - create: {QueueName: <Unique>}
    updates:
      - DelaySeconds: 5
        MaximumMessageSize: 2048
        MessageRetentionPeriod: "600"
        ReceiveMessageWaitTimeSeconds: 10
        VisibilityTimeout: 60
        KmsMasterKeyId: alias/aws/sqs
        KmsDataKeyReusePeriodSeconds: 600
        RedrivePolicy: {deadLetterTargetArn: <Dead.Arn>, maxReceiveCount: 3}
        RedriveAllowPolicy: {redrivePermission: denyAll}
        Tags: [{Key: team, Value: a}, {Key: app, Value: b}]
      - {DelaySeconds: 6, SqsManagedSseEnabled: false, Tags: [{Key: team, Value: c}]}
  - create: {FifoQueue: true}
    updates:
      - {ContentBasedDeduplication: true, DeduplicationScope: messageGroup, FifoThroughputLimit: perMessageGroupId}
gaps:
  - properties: [RedriveAllowPolicy]
    reason: moto accepts it and does not keep it.
