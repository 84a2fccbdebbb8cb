type: AWS::EC2::NetworkAclEntry
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
id: <Vpc.DefaultNetworkAcl>\|(in|e)gress\|90
attributes: {Id: <ID>}
samples:
  - create: {NetworkAclId: <Vpc.DefaultNetworkAcl>, RuleNumber: 90, Protocol: -1, RuleAction: deny, CidrBlock: 10.1.0.0/16}
    updates:
      - {Protocol: 6, RuleAction: allow, PortRange: {From: 80, To: 81}}
      - {Protocol: 58, CidrBlock: null, Ipv6CidrBlock: "::/0", Icmp: {Type: 128, Code: 0}}
  - create: {NetworkAclId: <Vpc.DefaultNetworkAcl>, RuleNumber: 90, Egress: true, Protocol: -1, RuleAction: deny, CidrBlock: 10.1.0.0/16}
gaps:
  - {properties: [Icmp], reason: moto does not return it.}
  - {checks: [gone], reason: moto answers 500 to the delete of an entry that is gone.}
