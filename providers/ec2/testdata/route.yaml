type: AWS::EC2::Route
needs:
  - {name: Targets, fixture: route-targets}
  - {name: Table, type: AWS::EC2::RouteTable, properties: {VpcId: <Targets.Vpc>}}
  - {name: List, fixture: prefix-list}
id: <Table>\|(0\.0\.0\.0/0|::/0|<List>)
attributes: {CidrBlock: 0\.0\.0\.0/0|::/0|<List>}
samples:
  - create: {RouteTableId: <Table>, DestinationCidrBlock: 0.0.0.0/0, GatewayId: <Targets.Gateway>}
    updates:
      - {GatewayId: null, NatGatewayId: <Targets.Nat>}
      - {GatewayId: null, TransitGatewayId: <Targets.Transit>}
      - {GatewayId: null, VpcPeeringConnectionId: <Targets.Peering>}
      - {GatewayId: null, NetworkInterfaceId: <Targets.Interface>}
  - create: {RouteTableId: <Table>, DestinationIpv6CidrBlock: "::/0", GatewayId: <Targets.Gateway>}
    updates:
      - {GatewayId: null, EgressOnlyInternetGatewayId: <Targets.EgressOnly>}
  - create: {RouteTableId: <Table>, DestinationPrefixListId: <List>, GatewayId: <Targets.Gateway>}
notOnAWS:
  - reason: Its NAT and transit gateways take minutes to come and to go, and the fixture waits for neither, so they would be left behind.
