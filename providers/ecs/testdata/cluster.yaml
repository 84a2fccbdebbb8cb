type: AWS::ECS::Cluster
id: '[\w-]+'
attributes: {Arn: 'arn:<Partition>:ecs:<Region>:<Account>:cluster/<ID>'}
samples:
  - create: {ClusterName: <Unique>}
    updates:
      - ClusterSettings: [{Name: containerInsights, Value: enabled}]
        CapacityProviders: [FARGATE, FARGATE_SPOT]
        DefaultCapacityProviderStrategy: [{CapacityProvider: FARGATE, Weight: 2, Base: 1}]
        Configuration:
          ExecuteCommandConfiguration:
            Logging: OVERRIDE
            KmsKeyId: alias/commands
            LogConfiguration:
              CloudWatchLogGroupName: commands
              CloudWatchEncryptionEnabled: true
              S3BucketName: commands
              S3KeyPrefix: ecs
              S3EncryptionEnabled: true
        Tags: [{Key: team, Value: a}]
  - create: {}
