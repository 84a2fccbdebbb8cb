type: AWS::ECR::Repository
needs:
  - {name: Key, fixture: kms-key}
id: '[a-z0-9/-]+'
attributes:
  Arn: arn:<Partition>:ecr:<Region>:<Account>:repository/<ID>
  RepositoryUri: <Account>\.dkr\.ecr\.<Region>\.amazonaws\.com/<ID>
samples:
  - create: {RepositoryName: app/<Unique>}
    updates:
      - ImageTagMutability: IMMUTABLE_WITH_EXCLUSION
        ImageTagMutabilityExclusionFilters:
          - {ImageTagMutabilityExclusionFilterType: WILDCARD, ImageTagMutabilityExclusionFilterValue: latest}
        ImageScanningConfiguration: {ScanOnPush: true}
        LifecyclePolicy:
          RegistryId: <Account>
          LifecyclePolicyText: >
            {"rules": [{"rulePriority": 1, "action": {"type": "expire"},
            "selection": {"tagStatus": "any", "countType": "imageCountMoreThan", "countNumber": 5}}]}
        RepositoryPolicyText:
          Version: "2012-10-17"
          Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "ecr:BatchGetImage"}]
        Tags: [{Key: team, Value: a}]
  - create: {EmptyOnDelete: true, EncryptionConfiguration: {EncryptionType: KMS, KmsKey: <Key.Arn>}}
kept:
  EmptyOnDelete: Only the delete sends it.
gaps:
  - properties: [ImageScanningConfiguration]
    reason: moto ignores the empty object by which the SDK says false.
