type: AWS::EC2::VPCGatewayAttachment
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
  - {name: Gateway, type: AWS::EC2::InternetGateway}
  - {name: Other, type: AWS::EC2::InternetGateway}
id: IGW\|<Vpc>
attributes: {AttachmentType: IGW}
samples:
  - create: {VpcId: <Vpc>, InternetGatewayId: <Gateway>}
    updates:
      - {InternetGatewayId: <Other>}
