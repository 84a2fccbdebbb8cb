type: AWS::EC2::SecurityGroupEgress
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
  - {name: Group, type: AWS::EC2::SecurityGroup, properties: {VpcId: <Vpc>, GroupDescription: group}}
  - {name: List, fixture: prefix-list}
id: sgr-\w+
attributes: {Id: <ID>}
samples:
  - create: {GroupId: <Group>, IpProtocol: tcp, FromPort: 22, ToPort: 23, CidrIp: 10.0.0.0/8}
    updates:
      - {Description: office}
  - create: {GroupId: <Group>, IpProtocol: "-1", DestinationSecurityGroupId: <Group>}
  - create: {GroupId: <Group>, IpProtocol: icmpv6, CidrIpv6: "::/0"}
  - create: {GroupId: <Group>, IpProtocol: "17", FromPort: 53, ToPort: 53, DestinationPrefixListId: <List>}
gaps:
  - {properties: [Description], reason: moto does not remove it.}
