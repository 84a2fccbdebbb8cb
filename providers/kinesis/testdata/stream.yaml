type: AWS::Kinesis::Stream
id: '[\w-]{1,128}'
attributes:
  Arn: arn:<Partition>:kinesis:<Region>:<Account>:stream/<ID>
  WarmThroughputObject: .*
kept: {StreamEncryption.EncryptionType: KMS is its only value.}
samples:
  - create: {ShardCount: 1}
    updates:
      - ShardCount: 2
        RetentionPeriodHours: 48
        MaxRecordSizeInKiB: 2048
        StreamEncryption: {EncryptionType: KMS, KeyId: alias/aws/kinesis}
        DesiredShardLevelMetrics: [ALL]
        Tags: [{Key: team, Value: a}]
      - {ShardCount: null, StreamModeDetails: {StreamMode: ON_DEMAND}, DesiredShardLevelMetrics: [OutgoingBytes, IncomingBytes]}
  - create: {Name: <Unique>, ShardCount: 1, StreamModeDetails: {StreamMode: PROVISIONED}, RetentionPeriodHours: 24}
gaps:
  - {properties: [MaxRecordSizeInKiB], calls: [UpdateMaxRecordSize], reason: moto has no record size.}
  - {properties: [Tags], checks: [lost-reply], reason: "moto drops the tags of CreateStream, the ownership tag among them."}
