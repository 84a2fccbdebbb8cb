type: AWS::DynamoDB::Table
needs:
  - {name: Key, fixture: kms-key}
id: '[\w.-]{3,255}'
attributes:
  Arn: arn:<Partition>:dynamodb:<Region>:<Account>:table/<ID>
  StreamArn: (arn:<Partition>:dynamodb:<Region>:<Account>:table/<ID>/stream/.+)?
samples:
  - create:
      AttributeDefinitions: [&id {AttributeName: id, AttributeType: S}]
      KeySchema: [&byId {AttributeName: id, KeyType: HASH}]
      BillingMode: PAY_PER_REQUEST
    updates:
      - AttributeDefinitions: [*id, &at {AttributeName: at, AttributeType: "N"}]
        GlobalSecondaryIndexes:
          - IndexName: byTime
            KeySchema: [{AttributeName: at, KeyType: HASH}, {AttributeName: id, KeyType: RANGE}]
            Projection: &some {ProjectionType: INCLUDE, NonKeyAttributes: [total]}
            OnDemandThroughput: {MaxReadRequestUnits: 10, MaxWriteRequestUnits: 20}
        OnDemandThroughput: {MaxReadRequestUnits: 30, MaxWriteRequestUnits: 40}
        StreamSpecification: {StreamViewType: NEW_IMAGE}
        SSESpecification: {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: <Key.Arn>}
        PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true, RecoveryPeriodInDays: 7}
        TimeToLiveSpecification: {Enabled: true, AttributeName: expires}
        TableClass: STANDARD_INFREQUENT_ACCESS
        DeletionProtectionEnabled: true
        Tags: [{Key: team, Value: a}]
  - create:
      TableName: <Unique>
      AttributeDefinitions: [*id, *at, {AttributeName: size, AttributeType: "N"}]
      KeySchema: [*byId, {AttributeName: at, KeyType: RANGE}]
      BillingMode: PROVISIONED
      ProvisionedThroughput: &small {ReadCapacityUnits: 1, WriteCapacityUnits: "2"}
      LocalSecondaryIndexes:
        - {IndexName: bySize, KeySchema: [*byId, {AttributeName: size, KeyType: RANGE}], Projection: *some}
      GlobalSecondaryIndexes:
        - &index {IndexName: byTime, KeySchema: [{AttributeName: at, KeyType: HASH}], Projection: {ProjectionType: ALL}, ProvisionedThroughput: *small}
    updates:
      - ProvisionedThroughput: &large {ReadCapacityUnits: 3, WriteCapacityUnits: 4}
        GlobalSecondaryIndexes: [{<<: *index, ProvisionedThroughput: *large}]
      - BillingMode: PAY_PER_REQUEST
        ProvisionedThroughput: null
        GlobalSecondaryIndexes: [{IndexName: byTime, KeySchema: [{AttributeName: at, KeyType: HASH}], Projection: {ProjectionType: ALL}}]
kept:
  BillingMode: Leaving it out is PROVISIONED, which the second sample goes back to.
  GlobalSecondaryIndexes: An index loses its capacity by the table's switch to on-demand.
  OnDemandThroughput: &live It is reset only if the table has it, which a test shows on a stand-in.
  SSESpecification: *live
  TableClass: *live
  AttributeDefinitions: Every table defines its keys.
gaps:
  - properties:
      - OnDemandThroughput
      - GlobalSecondaryIndexes.OnDemandThroughput
      - PointInTimeRecoverySpecification.RecoveryPeriodInDays
      - SSESpecification
      - TableClass
    reason: moto does not keep them, or not on an update.
  - properties: [AttributeDefinitions]
    reason: moto keeps the key attributes of an index that is gone.
