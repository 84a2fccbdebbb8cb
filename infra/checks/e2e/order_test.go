package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDeletesRunInReverseOrder(t *testing.T) {
	s := newWatchedStack(t)
	kept := thingLine("Kept", "kept", "a")
	chain := resourcesOf(kept, thingLine("C", "third", "a", "DependsOn: B"), thingLine("A", "first", "a"), thingLine("B", "second", "!GetAtt A.Id"))
	s.deploy(chain).ok()
	requireInOrder(t, s.taken(), "first", "second", "third")
	s.deploy(resourcesOf(kept)).ok()
	requireInOrder(t, s.taken(), "third", "second", "first")

	// An order that changes, and no property with it, holds for the destroy.
	s.deploy(chain).ok()
	s.deploy(resourcesOf(kept, thingLine("C", "third", "a"), thingLine("A", "first", "a", "DependsOn: C"), thingLine("B", "second", "!GetAtt A.Id"))).ok()
	s.taken()
	s.destroy().ok()
	requireInOrder(t, s.taken(), "second", "first", "third")
}

func TestDeletesFollowTheEdgesThatTemplatesLeaveImplicit(t *testing.T) {
	parallel(t)
	s := siteOnMoto(t).stack("Shop")
	// Nothing here names the attachment, and the function has its subnet's id as text.
	s.deploy(resourcesOf(
		resourceLine("Role", "AWS::IAM::Role", lambdaTrust),
		resourceLine("Vpc", "AWS::EC2::VPC", "CidrBlock: 10.0.0.0/16"),
		resourceLine("Gateway", "AWS::EC2::InternetGateway", ""),
		resourceLine("Attachment", "AWS::EC2::VPCGatewayAttachment", "VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway"),
		resourceLine("Address", "AWS::EC2::EIP", "Domain: vpc"),
		resourceLine("Subnet", "AWS::EC2::Subnet", "VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24"),
		resourceLine("Function", "AWS::Lambda::Function", "Role: !GetAtt Role.Arn , Runtime: python3.13, Handler: index.run, "+
			"Code: {ZipFile: pass}, VpcConfig: {SubnetIds: [subnet-1], SecurityGroupIds: [sg-1]}"),
	)).ok()
	destroyed := s.destroy().ok()
	for then, first := range map[string]string{"Attachment": "Address", "Subnet": "Function", "Gateway": "Attachment", "Vpc": "Subnet"} {
		assert.Contains(t, destroyed.row(then).Needs, first)
		assert.False(t, destroyed.row(then).StartedAt.Before(destroyed.row(first).FinishedAt), "%s goes after %s", then, first)
	}
}
