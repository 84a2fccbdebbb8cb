type: AWS::ECS::Service
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
  - {name: Subnet, type: AWS::EC2::Subnet, properties: {VpcId: <Vpc>, CidrBlock: 10.0.0.0/24}}
  - {name: Targets, type: AWS::ElasticLoadBalancingV2::TargetGroup, properties: {VpcId: <Vpc>, Protocol: HTTP, Port: 80, TargetType: ip}}
  - {name: Cluster, type: AWS::ECS::Cluster, properties: {CapacityProviders: [FARGATE]}}
  - {name: Old, type: AWS::ECS::TaskDefinition, properties: {ContainerDefinitions: [{Name: app, Image: nginx, Memory: 128}]}}
  - {name: New, type: AWS::ECS::TaskDefinition, properties: {ContainerDefinitions: [{Name: app, Image: httpd, Memory: 128}]}}
id: arn:<Partition>:ecs:<Region>:<Account>:service/<Cluster>/[\w-]+\|<Cluster>
ref: arn:<Partition>:ecs:<Region>:<Account>:service/<Cluster>/[\w-]+
attributes:
  ServiceArn: arn:<Partition>:ecs:<Region>:<Account>:service/<Cluster>/[\w-]+
  Name: '[\w-]+'
samples:
  - create: {ServiceName: <Unique>, Cluster: <Cluster>, TaskDefinition: <Old>, LaunchType: FARGATE}
    updates:
      - TaskDefinition: <New>
        DesiredCount: 2
        PlatformVersion: 1.4.0
        AvailabilityZoneRebalancing: DISABLED
        HealthCheckGracePeriodSeconds: 60
        EnableECSManagedTags: true
        EnableExecuteCommand: true
        PropagateTags: SERVICE
        DeploymentConfiguration:
          MaximumPercent: 150
          MinimumHealthyPercent: 50
          DeploymentCircuitBreaker: {Enable: true, Rollback: true}
          Alarms: {AlarmNames: [errors], Enable: true, Rollback: true}
        NetworkConfiguration:
          AwsvpcConfiguration: {Subnets: [<Subnet>], SecurityGroups: [<Vpc.DefaultSecurityGroup>], AssignPublicIp: ENABLED}
        LoadBalancers: [{TargetGroupArn: <Targets>, ContainerName: app, ContainerPort: 80}]
        ServiceRegistries:
          - {RegistryArn: "arn:<Partition>:servicediscovery:<Region>:<Account>:service/srv-1", ContainerName: app, ContainerPort: 80, Port: 80}
        Tags: [{Key: team, Value: a}]
      - {LaunchType: null, CapacityProviderStrategy: [{CapacityProvider: FARGATE, Weight: 1, Base: 1}]}
  - create: {Cluster: <Cluster>, TaskDefinition: <Old>, SchedulingStrategy: REPLICA}
    updates:
      - PlacementConstraints: [{Type: memberOf, Expression: "attribute:ecs.os-type == linux"}]
        PlacementStrategies: [{Type: spread, Field: instanceId}]
      - DeploymentController: {Type: CODE_DEPLOY}
kept:
  TaskDefinition: Only a service with an external controller has none.
  AvailabilityZoneRebalancing: As CloudFormation documents, a service keeps its value when the template has none.
# The first three stay as they are when removed. LATEST may read back as any version.
unwatched: [DesiredCount, AvailabilityZoneRebalancing, LaunchType, PlatformVersion]
gaps:
  - properties:
      - AvailabilityZoneRebalancing
      - CapacityProviderStrategy
      - DeploymentConfiguration
      - EnableECSManagedTags
      - EnableExecuteCommand
      - HealthCheckGracePeriodSeconds
      - PlacementConstraints
      - PlacementStrategies
    reason: moto does not keep it at create.
notOnAWS:
  - reason: No task could start, with no instances and no route to an image, so the service would never be stable.
