type: AWS::Events::EventBus
needs:
  - {name: Dead, type: AWS::SQS::Queue}
  - {name: Key, fixture: kms-key}
id: <Unique>
attributes:
  Arn: arn:<Partition>:events:<Region>:<Account>:event-bus/<ID>
  Name: <ID>
  Policy: (\{.+\})?
samples:
  - create: {Name: <Unique>}
    updates:
      - Description: Orders
        KmsKeyIdentifier: <Key.Arn>
        DeadLetterConfig: {Arn: <Dead.Arn>}
        LogConfig: {IncludeDetail: FULL, Level: INFO}
        Tags: [{Key: team, Value: a}]
        Policy:
          Version: "2012-10-17"
          Statement:
            - Sid: own
              Effect: Allow
              Principal: {AWS: "arn:<Partition>:iam::<Account>:root"}
              Action: events:PutEvents
              Resource: arn:<Partition>:events:<Region>:<Account>:event-bus/<Unique>
gaps:
  - calls: [UpdateEventBus]
    properties: [Description, KmsKeyIdentifier, DeadLetterConfig, LogConfig]
    reason: moto has no UpdateEventBus, and does not keep LogConfig.
