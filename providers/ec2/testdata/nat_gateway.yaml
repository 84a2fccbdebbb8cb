type: AWS::EC2::NatGateway
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
  - {name: Subnet, type: AWS::EC2::Subnet, properties: {VpcId: <Vpc>, CidrBlock: 10.0.0.0/24}}
  - {name: Gateway, type: AWS::EC2::InternetGateway}
  - {name: Attached, type: AWS::EC2::VPCGatewayAttachment, properties: {VpcId: <Vpc>, InternetGatewayId: <Gateway>}}
  - {name: Address, type: AWS::EC2::EIP}
id: nat-\w+
attributes: {NatGatewayId: <ID>, EniId: eni-\w+, AutoProvisionZones: '', AutoScalingIps: '', RouteTableId: ''}
samples:
  - create: {SubnetId: <Subnet>, AllocationId: <Address.AllocationId>}
    updates:
      - Tags: [{Key: team, Value: a}, {Key: app, Value: b}]
  - create: {SubnetId: <Subnet>, ConnectivityType: private, PrivateIpAddress: 10.0.0.9}
gaps:
  - {properties: [PrivateIpAddress], reason: moto picks an address of its own.}
