type: AWS::EC2::SecurityGroup
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
  - {name: Peer, type: AWS::EC2::SecurityGroup, properties: {VpcId: <Vpc>, GroupDescription: peer}}
  - {name: List, fixture: prefix-list}
id: sg-\w+
ref: <ID>|UpdraftTest-Subject-\w+
attributes: {Id: <ID>|UpdraftTest-Subject-\w+, GroupId: <ID>, VpcId: vpc-\w+}
samples:
  - create: {GroupName: <Unique>, GroupDescription: web, VpcId: <Vpc>}
    updates:
      - SecurityGroupIngress:
          - {IpProtocol: tcp, FromPort: 443, ToPort: "443", CidrIp: 10.0.0.0/8, Description: office}
          - {IpProtocol: "6", FromPort: 80, ToPort: 80, CidrIpv6: "::/0"}
          - {IpProtocol: udp, FromPort: 53, ToPort: 53, SourcePrefixListId: <List>}
          - {IpProtocol: -1, FromPort: 0, ToPort: 0, SourceSecurityGroupId: <Peer>, SourceSecurityGroupOwnerId: <Account>}
        SecurityGroupEgress:
          - {IpProtocol: tcp, FromPort: 1, ToPort: 2, CidrIp: 10.1.0.0/16, Description: database}
          - {IpProtocol: tcp, FromPort: 3, ToPort: 4, CidrIpv6: "::/0"}
          - {IpProtocol: icmp, FromPort: 8, ToPort: -1, DestinationPrefixListId: <List>}
          - {IpProtocol: "-1", DestinationSecurityGroupId: <Peer>}
        Tags: [{Key: team, Value: a}, {Key: app, Value: b}]
      - SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 10.0.0.0/8, Description: everyone}]
        SecurityGroupEgress: [{IpProtocol: "-1", CidrIp: 0.0.0.0/0, Description: Allow all outbound traffic by default}]
  - create: {GroupDescription: in the default VPC}
