type: AWS::EC2::VPC
id: vpc-\w+
attributes:
  VpcId: <ID>
  CidrBlock: 10\.0\.0\.0/16
  CidrBlockAssociations: vpc-cidr-assoc-\w+
  DefaultNetworkAcl: acl-\w+
  DefaultSecurityGroup: sg-\w+
  Ipv6CidrBlocks: ''
  VpcEncryptionControl.ResourceExclusions: ''
  VpcEncryptionControl.ResourceExclusions.EgressOnlyInternetGateway: ''
  VpcEncryptionControl.ResourceExclusions.EgressOnlyInternetGateway.State: ''
  VpcEncryptionControl.ResourceExclusions.EgressOnlyInternetGateway.StateMessage: ''
  VpcEncryptionControl.ResourceExclusions.ElasticFileSystem: ''
  VpcEncryptionControl.ResourceExclusions.ElasticFileSystem.State: ''
  VpcEncryptionControl.ResourceExclusions.ElasticFileSystem.StateMessage: ''
  VpcEncryptionControl.ResourceExclusions.InternetGateway: ''
  VpcEncryptionControl.ResourceExclusions.InternetGateway.State: ''
  VpcEncryptionControl.ResourceExclusions.InternetGateway.StateMessage: ''
  VpcEncryptionControl.ResourceExclusions.Lambda: ''
  VpcEncryptionControl.ResourceExclusions.Lambda.State: ''
  VpcEncryptionControl.ResourceExclusions.Lambda.StateMessage: ''
  VpcEncryptionControl.ResourceExclusions.NatGateway: ''
  VpcEncryptionControl.ResourceExclusions.NatGateway.State: ''
  VpcEncryptionControl.ResourceExclusions.NatGateway.StateMessage: ''
  VpcEncryptionControl.ResourceExclusions.VirtualPrivateGateway: ''
  VpcEncryptionControl.ResourceExclusions.VirtualPrivateGateway.State: ''
  VpcEncryptionControl.ResourceExclusions.VirtualPrivateGateway.StateMessage: ''
  VpcEncryptionControl.ResourceExclusions.VpcLattice: ''
  VpcEncryptionControl.ResourceExclusions.VpcLattice.State: ''
  VpcEncryptionControl.ResourceExclusions.VpcLattice.StateMessage: ''
  VpcEncryptionControl.ResourceExclusions.VpcPeering: ''
  VpcEncryptionControl.ResourceExclusions.VpcPeering.State: ''
  VpcEncryptionControl.ResourceExclusions.VpcPeering.StateMessage: ''
  VpcEncryptionControl.State: ''
  VpcEncryptionControl.StateMessage: ''
  VpcEncryptionControl.VpcEncryptionControlId: ''
  VpcEncryptionControl.VpcId: ''
samples:
  - create: {CidrBlock: 10.0.0.0/16}
    updates:
      - {EnableDnsHostnames: true, Tags: [{Key: team, Value: a}, {Key: app, Value: b}]}
      - {EnableDnsSupport: "false"}
  - create: {CidrBlock: 10.0.0.0/16, InstanceTenancy: dedicated}
    updates:
      - {InstanceTenancy: null}
    oneWay: true
