type: AWS::Lambda::Function
needs:
  - name: Role
    type: AWS::IAM::Role
    properties: &role
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
  - {name: Other, type: AWS::IAM::Role, properties: *role}
  - {name: Code, fixture: function-code}
id: '[\w-]{1,64}'
attributes:
  Arn: arn:<Partition>:lambda:<Region>:<Account>:function:<ID>
  SnapStartResponse: .*
  SnapStartResponse.ApplyOn: None|PublishedVersions
  SnapStartResponse.OptimizationStatus: "Off"
samples:
  - create: {FunctionName: <Unique>, PackageType: Zip, Role: <Role.Arn>, Runtime: python3.12, Handler: index.handler, Code: {ZipFile: "handler = print"}}
    updates:
      - Role: <Other.Arn>
        Handler: index.main
        Description: Works
        MemorySize: "256"
        Timeout: 10
        Architectures: [arm64]
        Code: {S3Bucket: <Code>, S3Key: code.zip, S3ObjectVersion: <Code.Version>, SourceKMSKeyArn: &key "arn:<Partition>:kms:<Region>:<Account>:key/k"}
        KmsKeyArn: *key
        Layers: [<Code.Layer>]
        Environment: {Variables: {AA: 1, EMPTY: ""}}
        DeadLetterConfig: {TargetArn: "arn:<Partition>:sqs:<Region>:<Account>:dead"}
        TracingConfig: {Mode: Active}
        EphemeralStorage: {Size: 1024}
        SnapStart: {ApplyOn: PublishedVersions}
        VpcConfig: {SubnetIds: [subnet-1], SecurityGroupIds: [sg-1], Ipv6AllowedForDualStack: true}
        FileSystemConfigs: [{Arn: "arn:<Partition>:elasticfilesystem:<Region>:<Account>:access-point/fsap-0123456789abcdef0", LocalMountPath: /mnt/a}]
        LoggingConfig: {LogFormat: JSON, LogGroup: shared, ApplicationLogLevel: WARN, SystemLogLevel: WARN}
        ReservedConcurrentExecutions: 2
        CodeSigningConfigArn: arn:<Partition>:lambda:<Region>:<Account>:code-signing-config:csc-0123456789abcdef0
        RecursiveLoop: Allow
        RuntimeManagementConfig: {UpdateRuntimeOn: Manual, RuntimeVersionArn: "arn:<Partition>:lambda:<Region>::runtime:1"}
        Tags: [{Key: team, Value: a}]
      - {Runtime: nodejs22.x, Environment: {Variables: {BB: b}}}
  - create: {Role: <Role.Arn>, PackageType: Image, Code: {ImageUri: "<Account>.dkr.ecr.<Region>.amazonaws.com/app:1"}}
    updates:
      - ImageConfig: {Command: [serve], EntryPoint: [/app], WorkingDirectory: /}
kept:
  Runtime: A function in a zip needs it.
  Handler: A function in a zip needs it.
gaps:
  - properties: [RecursiveLoop, RuntimeManagementConfig]
    calls:
      - PutFunctionRecursionConfig
      - GetFunctionRecursionConfig
      - PutRuntimeManagementConfig
      - GetRuntimeManagementConfig
      - PutFunctionCodeSigningConfig
      - DeleteFunctionCodeSigningConfig
    reason: moto lacks these calls.
  - properties:
      [Architectures, KmsKeyArn, DeadLetterConfig, TracingConfig, EphemeralStorage, SnapStart, FileSystemConfigs, LoggingConfig,
       ImageConfig, CodeSigningConfigArn, VpcConfig.Ipv6AllowedForDualStack]
    reason: moto does not keep them, or not on an update.
notOnAWS:
  - with: [subnet-1, ImageUri]
    reason: The key, the network, the file system and the image do not exist.
