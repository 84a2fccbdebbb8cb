type: AWS::KMS::Alias
needs:
  - {name: Key, type: AWS::KMS::Key, properties: {PendingWindowInDays: 7}}
  - {name: Other, type: AWS::KMS::Key, properties: {PendingWindowInDays: 7}}
id: alias/(other-)?<Unique>
samples:
  - create: {AliasName: alias/<Unique>, TargetKeyId: <Key.Arn>}
    updates:
      - TargetKeyId: <Other>
  - create: {AliasName: alias/other-<Unique>, TargetKeyId: <Key>}
gaps:
  - properties: [TargetKeyId]
    calls: [UpdateAlias]
    reason: moto cannot move an alias.
