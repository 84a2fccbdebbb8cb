type: AWS::ElasticLoadBalancingV2::LoadBalancer
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
  - {name: A, type: AWS::EC2::Subnet, properties: {VpcId: <Vpc>, CidrBlock: 10.0.0.0/24, AvailabilityZone: <Region>a}}
  - {name: B, type: AWS::EC2::Subnet, properties: {VpcId: <Vpc>, CidrBlock: 10.0.1.0/24, AvailabilityZone: <Region>b}}
  - {name: C, type: AWS::EC2::Subnet, properties: {VpcId: <Vpc>, CidrBlock: 10.0.2.0/24, AvailabilityZone: <Region>c}}
  - {name: Group, type: AWS::EC2::SecurityGroup, properties: {VpcId: <Vpc>, GroupDescription: web}}
  - {name: Address, type: AWS::EC2::EIP}
id: arn:<Partition>:elasticloadbalancing:<Region>:<Account>:loadbalancer/(app|net)/[\w-]+/\w+
attributes:
  LoadBalancerArn: <ID>
  LoadBalancerName: '[\w-]{1,32}'
  LoadBalancerFullName: (app|net)/[\w-]+/\w+
  DNSName: .+\.amazonaws\.com
  CanonicalHostedZoneID: Z\w+
  SecurityGroups: (sg-\w+)?
samples:
  - create: {Name: <Unique>, Scheme: internal, Subnets: [<B>, <A>]}
    updates:
      - Subnets: [<A>, <B>, <C>]
        SecurityGroups: [<Group>]
        LoadBalancerAttributes: [{Key: idle_timeout.timeout_seconds, Value: 30}, {Key: deletion_protection.enabled, Value: true}]
        Tags: [{Key: team, Value: a}]
      - {IpAddressType: dualstack}
  - create: {Scheme: internal, SubnetMappings: [{SubnetId: <A>}, {SubnetId: <B>}]}
    updates:
      - SubnetMappings: [{SubnetId: <A>}, {SubnetId: <C>}]
  - create: {Type: network, SubnetMappings: [{SubnetId: <A>, AllocationId: <Address.AllocationId>}]}
  - create: {Type: network, Scheme: internal, SubnetMappings: [{SubnetId: <A>, PrivateIPv4Address: 10.0.0.9}]}
kept:
  Subnets: Removing it means declaring SubnetMappings, which the same call writes.
  SubnetMappings: Removing it means declaring Subnets, which the same call writes.
gaps:
  - {properties: [SubnetMappings.AllocationId, SubnetMappings.PrivateIPv4Address], reason: moto keeps no addresses.}
notOnAWS:
  - with: [dualstack, <Address.AllocationId>]
    reason: The VPC has no IPv6 block and no internet gateway.
