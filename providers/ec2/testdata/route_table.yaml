type: AWS::EC2::RouteTable
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
id: rtb-\w+
attributes: {RouteTableId: <ID>}
samples:
  - create: {VpcId: <Vpc>}
    updates:
      - Tags: [{Key: team, Value: a}, {Key: app, Value: b}]
