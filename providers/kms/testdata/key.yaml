type: AWS::KMS::Key
id: '(mrk-)?[0-9a-f-]{32,36}'
attributes:
  Arn: arn:<Partition>:kms:<Region>:<Account>:key/<ID>
  KeyId: <ID>
samples:
  - create: {PendingWindowInDays: 7}
    updates:
      - Description: For receipts
        Enabled: false
        EnableKeyRotation: true
        RotationPeriodInDays: 180
        BypassPolicyLockoutSafetyCheck: true
        KeyPolicy:
          Version: "2012-10-17"
          Statement:
            - {Effect: Allow, Principal: {AWS: "arn:<Partition>:iam::<Account>:root"}, Action: "kms:*", Resource: "*"}
            - {Effect: Allow, Principal: {Service: sns.amazonaws.com}, Action: "kms:Decrypt", Resource: "*"}
        Tags: [{Key: team, Value: a}]
  - create: {KeySpec: ECC_NIST_P256, KeyUsage: SIGN_VERIFY, Origin: AWS_KMS, MultiRegion: true, PendingWindowInDays: 7}
kept:
  RotationPeriodInDays: It means nothing once rotation is off.
  KeySpec: &fixed KMS cannot change it.
  KeyUsage: *fixed
  Origin: *fixed
  MultiRegion: *fixed
  PendingWindowInDays: Only the delete sends it.
gaps:
  - properties: [RotationPeriodInDays]
    reason: moto does not keep it.
