type: AWS::EC2::EIP
needs:
  - {name: Instance, fixture: instance}
id: '[\d.]+\|eipalloc-\w+'
ref: '[\d.]+'
attributes: {PublicIp: '[\d.]+', AllocationId: eipalloc-\w+}
samples:
  - create: {Domain: vpc, NetworkBorderGroup: <Region>}
    updates:
      - {Tags: [{Key: team, Value: b}]}
      - {InstanceId: <Instance>, Tags: [{Key: team, Value: a}, {Key: app, Value: b}]}
kept: {Domain: Both domains give the same kind of address.}
gaps:
  - {properties: [NetworkBorderGroup], reason: moto accepts it and does not keep it.}
notOnAWS:
  - with: [<Instance>]
    reason: The instance is still starting, and takes no address yet.
