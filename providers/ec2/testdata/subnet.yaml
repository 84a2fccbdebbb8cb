type: AWS::EC2::Subnet
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
  - {name: Zone, fixture: zone}
id: subnet-\w+
attributes:
  SubnetId: <ID>
  VpcId: <Vpc>
  CidrBlock: 10\.0\.1\.0/24
  AvailabilityZone: <Zone>
  AvailabilityZoneId: <Zone.Id>
  NetworkAclAssociationId: aclassoc-\w+
  BlockPublicAccessStates: .*
  Ipv6CidrBlocks: ''
  OutpostArn: ''
samples:
  - create: {VpcId: <Vpc>, CidrBlock: 10.0.1.0/24, AvailabilityZone: <Zone>}
    updates:
      - {MapPublicIpOnLaunch: true, Tags: [{Key: team, Value: a}, {Key: app, Value: b}]}
  - create: {VpcId: <Vpc>, CidrBlock: 10.0.1.0/24, AvailabilityZoneId: <Zone.Id>, MapPublicIpOnLaunch: true}
