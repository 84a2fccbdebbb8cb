type: AWS::ElasticLoadBalancingV2::TargetGroup
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
id: arn:<Partition>:elasticloadbalancing:<Region>:<Account>:targetgroup/[\w-]+/\w+
attributes:
  TargetGroupArn: <ID>
  TargetGroupName: '[\w-]{1,32}'
  TargetGroupFullName: targetgroup/[\w-]+/\w+
  LoadBalancerArns: ''
samples:
  - create:
      Name: <Unique>
      VpcId: <Vpc>
      Protocol: HTTP
      Port: 80
      TargetType: ip
      IpAddressType: ipv4
    updates:
      - HealthCheckProtocol: HTTPS
        HealthCheckPort: 8080
        HealthCheckPath: /up
        HealthCheckIntervalSeconds: 10
        HealthCheckTimeoutSeconds: 3
        HealthyThresholdCount: 3
        UnhealthyThresholdCount: 4
        Matcher: {HttpCode: 200-299}
        Targets: [{Id: 192.168.0.1, Port: 81, AvailabilityZone: all}, {Id: 192.168.0.2, AvailabilityZone: all}]
        TargetGroupAttributes: [{Key: deregistration_delay.timeout_seconds, Value: 30}, {Key: stickiness.enabled, Value: false}]
        Tags: [{Key: team, Value: a}]
      - Targets: [{Id: 192.168.0.3, AvailabilityZone: all}]
  - create: {VpcId: <Vpc>, Protocol: HTTP, Port: 80, ProtocolVersion: GRPC, Matcher: {GrpcCode: 0-9}}
  - create: {TargetType: lambda}
    updates:
      - {HealthCheckEnabled: true}
unwatched: [Targets]
gaps:
  - {properties: [Targets.AvailabilityZone], reason: moto does not return it.}
