type: AWS::Logs::LogGroup
needs:
  - {name: Key, fixture: kms-key}
id: '[\w/-]+'
attributes:
  Arn: arn:<Partition>:logs:<Region>:<Account>:log-group:<ID>:\*
samples:
  - create: {LogGroupName: /app/<Unique>}
    updates:
      - RetentionInDays: "7"
        KmsKeyId: <Key.Arn>
        DeletionProtectionEnabled: true
        DataProtectionPolicy:
          Name: mask
          Version: "2021-06-01"
          Statement:
            - DataIdentifier: &mail ["arn:<Partition>:dataprotection::aws:data-identifier/EmailAddress"]
              Operation: {Audit: {FindingsDestination: {}}}
            - {DataIdentifier: *mail, Operation: {Deidentify: {MaskConfig: {}}}}
        Tags: [{Key: team, Value: a}]
      - {RetentionInDays: 30}
  - create: {LogGroupClass: INFREQUENT_ACCESS}
kept:
  LogGroupClass: CloudWatch Logs cannot change it.
gaps:
  - properties: [DataProtectionPolicy, DeletionProtectionEnabled, LogGroupClass]
    calls: [PutDataProtectionPolicy, DeleteDataProtectionPolicy, PutLogGroupDeletionProtection]
    reason: moto has no protection of data or against deletion, and no classes.
  - properties: [KmsKeyId]
    calls: [AssociateKmsKey, DisassociateKmsKey]
    reason: moto cannot change the key.
