type: AWS::ECS::TaskDefinition
id: arn:<Partition>:ecs:<Region>:<Account>:task-definition/[\w-]+:\d+
attributes: {TaskDefinitionArn: <ID>}
samples:
  - create: {ContainerDefinitions: [{Name: app, Image: nginx, Memory: 128}]}
    updates:
      - Tags: [{Key: team, Value: a}]
  - create:
      Family: <Unique>
      Cpu: 256
      Memory: "512"
      NetworkMode: awsvpc
      TaskRoleArn: arn:<Partition>:iam::<Account>:role/task
      ExecutionRoleArn: arn:<Partition>:iam::<Account>:role/agent
      RequiresCompatibilities: [FARGATE]
      RuntimePlatform: {CpuArchitecture: ARM64, OperatingSystemFamily: LINUX}
      EphemeralStorage: {SizeInGiB: 30}
      ProxyConfiguration: {ContainerName: logs, Type: APPMESH, ProxyConfigurationProperties: [{Name: IgnoredUID, Value: 1337}]}
      Volumes:
        - Name: data
          EFSVolumeConfiguration:
            FilesystemId: fs-12345678
            RootDirectory: /
            TransitEncryption: ENABLED
            TransitEncryptionPort: 2999
            AuthorizationConfig: {AccessPointId: fsap-12345678, IAM: ENABLED}
      ContainerDefinitions:
        - Name: app
          Image: nginx
          Essential: true
          Cpu: 128
          MemoryReservation: 128
          Command: [-g, daemon off;]
          EntryPoint: [nginx]
          WorkingDirectory: /srv
          User: "1000"
          ReadonlyRootFilesystem: true
          Interactive: true
          PseudoTerminal: true
          StartTimeout: 30
          StopTimeout: 20
          VersionConsistency: disabled
          DockerLabels: {team: a}
          Environment: [{Name: B, Value: 1}, {Name: A, Value: ""}]
          Secrets: [{Name: KEY, ValueFrom: /app/key}]
          EnvironmentFiles: [{Type: s3, Value: "arn:<Partition>:s3:::settings/app.env"}]
          RepositoryCredentials: {CredentialsParameter: "arn:<Partition>:secretsmanager:<Region>:<Account>:secret:hub"}
          PortMappings: [{ContainerPort: 80, HostPort: 80, Protocol: tcp, Name: web, AppProtocol: http}]
          HealthCheck: {Command: [CMD, "true"], Interval: 10, Timeout: 3, Retries: 2, StartPeriod: 5}
          LogConfiguration: {LogDriver: awsfirelens, Options: {Name: stdout}, SecretOptions: [{Name: key, ValueFrom: /logs/key}]}
          DependsOn: [{ContainerName: logs, Condition: START}]
          MountPoints: [{SourceVolume: data, ContainerPath: /data, ReadOnly: true}]
          VolumesFrom: [{SourceContainer: logs, ReadOnly: true}]
          Ulimits: [{Name: nofile, SoftLimit: 1024, HardLimit: 2048}]
          SystemControls: [{Namespace: net.core.somaxconn, Value: "1024"}]
          LinuxParameters: {InitProcessEnabled: true, Capabilities: {Add: [SYS_PTRACE], Drop: [NET_RAW]}}
        - {Name: logs, Image: fluent-bit, FirelensConfiguration: {Type: fluentbit, Options: {enable-ecs-log-metadata: true}}}
  - create:
      PidMode: task
      IpcMode: task
      PlacementConstraints: [{Type: memberOf, Expression: "attribute:ecs.os-type == linux"}]
      Volumes: [{Name: logs, Host: {SourcePath: /var/log}}]
      ContainerDefinitions:
        - {Name: app, Image: nginx, Memory: 128, Hostname: app, Links: [db], Privileged: true, ResourceRequirements: [{Type: GPU, Value: 1}]}
        - {Name: db, Image: redis, Memory: 128}
notOnAWS:
  - with: [role/task]
    reason: The roles and the file system do not exist.
