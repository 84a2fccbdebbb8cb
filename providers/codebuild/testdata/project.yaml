type: AWS::CodeBuild::Project
id: '[\w-]{2,150}'
attributes:
  Arn: arn:<Partition>:codebuild:<Region>:<Account>:project/<ID>
  Id: <ID>
samples:
  - create: &least
      ServiceRole: &role arn:<Partition>:iam::<Account>:role/service-role/build
      Source: {Type: S3, Location: code/source.zip}
      Artifacts: {Type: NO_ARTIFACTS}
      Environment: {Type: LINUX_CONTAINER, ComputeType: BUILD_GENERAL1_SMALL, Image: "aws/codebuild/standard:7.0"}
    updates:
      - Description: Builds the app
        ServiceRole: arn:<Partition>:iam::<Account>:role/service-role/other
        Source: &source
          Type: GITHUB
          SourceIdentifier: app
          Location: https://github.com/example/app.git
          BuildSpec: build.yaml
          GitCloneDepth: 1
          InsecureSsl: true
          ReportBuildStatus: true
          Auth: {Type: SECRETS_MANAGER, Resource: &secret "arn:<Partition>:secretsmanager:<Region>:<Account>:secret:token"}
          BuildStatusConfig: {Context: build, TargetUrl: "https://example.com"}
          GitSubmodulesConfig: {FetchSubmodules: true}
        Artifacts: &artifacts
          Type: S3
          ArtifactIdentifier: site
          Location: builds
          Path: app
          Name: site.zip
          NamespaceType: BUILD_ID
          Packaging: ZIP
          OverrideArtifactName: true
          EncryptionDisabled: true
        Environment:
          Type: LINUX_CONTAINER
          ComputeType: BUILD_GENERAL1_MEDIUM
          Image: example/builder
          ImagePullCredentialsType: SERVICE_ROLE
          PrivilegedMode: true
          HostKernel: LINUX_KERNEL_6
          Certificate: certificates/ca.pem
          RegistryCredential: {Credential: *secret, CredentialProvider: SECRETS_MANAGER}
          Fleet: {FleetArn: "arn:<Partition>:codebuild:<Region>:<Account>:fleet/f"}
          DockerServer: {ComputeType: BUILD_GENERAL1_SMALL, SecurityGroupIds: [sg-1]}
          EnvironmentVariables: [{Name: STAGE, Value: /app/stage, Type: PARAMETER_STORE}]
        SourceVersion: main
        SecondarySources: [*source]
        SecondaryArtifacts: [*artifacts]
        SecondarySourceVersions: [{SourceIdentifier: app, SourceVersion: next}]
        FileSystemLocations: [{Type: EFS, Identifier: cache, Location: "fs-1.example.com:/", MountPoint: /cache, MountOptions: ro}]
        EncryptionKey: alias/builds
        TimeoutInMinutes: 10
        QueuedTimeoutInMinutes: "20"
        ConcurrentBuildLimit: 2
        AutoRetryLimit: 1
        BadgeEnabled: true
        Cache: {Type: S3, Location: builds/cache, CacheNamespace: app, Modes: [LOCAL_SOURCE_CACHE]}
        VpcConfig: {VpcId: vpc-1, Subnets: [subnet-1], SecurityGroupIds: [sg-1]}
        LogsConfig:
          CloudWatchLogs: {Status: ENABLED, GroupName: builds, StreamName: app}
          S3Logs: {Status: ENABLED, Location: builds/logs, EncryptionDisabled: true}
        BuildBatchConfig:
          ServiceRole: *role
          CombineArtifacts: true
          BatchReportMode: REPORT_INDIVIDUAL_BUILDS
          TimeoutInMins: 30
          Restrictions: {ComputeTypesAllowed: [BUILD_GENERAL1_SMALL], MaximumBuildsAllowed: 5}
        Visibility: PUBLIC_READ
        ResourceAccessRole: *role
        Triggers:
          Webhook: true
          BuildType: BUILD_BATCH
          FilterGroups: [[{Type: EVENT, Pattern: PUSH}, {Type: HEAD_REF, Pattern: wip, ExcludeMatchedPattern: true}]]
          ScopeConfiguration: {Name: example, Scope: GITHUB_ORGANIZATION, Domain: github.example.com}
          PullRequestBuildPolicy: {RequiresCommentApproval: ALL_PULL_REQUESTS, ApproverRoles: [GITHUB_ADMIN]}
        Tags: [{Key: team, Value: a}]
  - create: {<<: *least, Name: <Unique>}
gaps:
  - calls: [UpdateProject, UpdateProjectVisibility, CreateWebhook, UpdateWebhook, DeleteWebhook]
    properties:
      [Description, ServiceRole, Source, Artifacts, Environment, SourceVersion, SecondarySources, SecondaryArtifacts,
       SecondarySourceVersions, FileSystemLocations, EncryptionKey, TimeoutInMinutes, QueuedTimeoutInMinutes, ConcurrentBuildLimit,
       AutoRetryLimit, BadgeEnabled, Cache, VpcConfig, LogsConfig, BuildBatchConfig, Visibility, ResourceAccessRole, Triggers, Tags]
    reason: moto cannot update a project, so every property is checked on the request alone.
notOnAWS:
  - reason: Its roles, source, secret, fleet and network do not exist.
