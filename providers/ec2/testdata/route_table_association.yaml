type: AWS::EC2::SubnetRouteTableAssociation
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
  - {name: Subnet, type: AWS::EC2::Subnet, properties: {VpcId: <Vpc>, CidrBlock: 10.0.0.0/24}}
  - {name: Table, type: AWS::EC2::RouteTable, properties: {VpcId: <Vpc>}}
id: rtbassoc-\w+
attributes: {Id: <ID>}
samples:
  - create: {RouteTableId: <Table>, SubnetId: <Subnet>}
