type: AWS::SNS::Topic
needs:
  - {name: Queue, type: AWS::SQS::Queue}
  - {name: Other, type: AWS::SQS::Queue}
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: sns.amazonaws.com}, Action: "sts:AssumeRole"}]
id: arn:<Partition>:sns:<Region>:<Account>:[\w-]+(\.fifo)?
attributes:
  TopicArn: <ID>
  TopicName: '[\w-]+(\.fifo)?'
samples:
  - create: {TopicName: <Unique>}
    updates:
      - DisplayName: Orders
        KmsMasterKeyId: alias/aws/sns
        TracingConfig: Active
        SignatureVersion: 2
        DeliveryStatusLogging:
          - {Protocol: sqs, SuccessFeedbackRoleArn: <Role.Arn>, SuccessFeedbackSampleRate: 50, FailureFeedbackRoleArn: <Role.Arn>}
        DataProtectionPolicy:
          Name: cards
          Version: "2021-06-01"
          Statement:
            - DataDirection: Inbound
              Principal: ["*"]
              DataIdentifier: ["arn:<Partition>:dataprotection::aws:data-identifier/CreditCardNumber"]
              Operation: {Deny: {}}
        Subscription: [{Protocol: sqs, Endpoint: <Queue.Arn>}]
        Tags: [{Key: team, Value: a}]
      - {DisplayName: Sales, Subscription: [{Protocol: sqs, Endpoint: <Other.Arn>}]}
  - create: {FifoTopic: true}
    updates:
      - {ContentBasedDeduplication: true, FifoThroughputScope: MessageGroup, ArchivePolicy: {MessageRetentionPeriod: "7"}}
gaps:
  - properties: [DataProtectionPolicy]
    calls: [PutDataProtectionPolicy, GetDataProtectionPolicy]
    reason: moto has no data protection.
  - properties: [DeliveryStatusLogging, SignatureVersion, TracingConfig, ArchivePolicy, FifoThroughputScope]
    reason: moto does not return them.
