package ec2_test

import (
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/ec2"
	"updraft/providers/internal/conformance"
)

// These tests script what EC2 documents and moto never does.

func recorded(t *testing.T, id, properties string) *providers.Record {
	t.Helper()
	return &providers.Record{PhysicalID: id, Properties: conformance.Properties(t, properties)}
}

func do(t *testing.T, script *conformance.Script, typeName string, op providers.Op, desired string, prior *providers.Record) (providers.Result, error) {
	t.Helper()
	d := script.Account().Drive(t, ec2.Types(), typeName)
	return d.Do(d.Request(op, conformance.Properties(t, desired), prior))
}

func TestDeleteIsPatientWithDependents(t *testing.T) {
	for _, c := range []struct{ typeName, id, properties, operation, code string }{
		{"VPC", "vpc-1", `{}`, "DeleteVpc", "DependencyViolation"},
		{"RouteTable", "rtb-1", `{}`, "DeleteRouteTable", "DependencyViolation"},
		{"InternetGateway", "igw-1", `{}`, "DeleteInternetGateway", "DependencyViolation"},
		{"VPCGatewayAttachment", "IGW|vpc-1", `{"VpcId":"vpc-1","InternetGatewayId":"igw-1"}`, "DetachInternetGateway", "DependencyViolation"},
		{"EIP", "192.0.2.1|eipalloc-1", `{}`, "ReleaseAddress", "InvalidIPAddress.InUse"},
	} {
		t.Run(c.typeName, func(t *testing.T) {
			d := conformance.NewScript(t).Refuse(c.operation, c.code, "in use").Account().Drive(t, ec2.Types(), "AWS::EC2::"+c.typeName)
			_, err := d.Provider.Delete(t.Context(), d.Request(providers.Delete, nil, recorded(t, c.id, c.properties)))
			var failure *providers.Error
			require.ErrorAs(t, err, &failure)
			assert.Equal(t, providers.Transient, failure.Class)
			assert.True(t, failure.Patient)
			assert.ErrorContains(t, err, c.code+": in use")
		})
	}
}

func TestDeleteClearsTheInterfacesThatLambdaLeft(t *testing.T) {
	for typeName, filter := range map[string]string{"Subnet": "subnet-id", "SecurityGroup": "group-id"} {
		script := conformance.NewScript(t).Refuse("Delete"+typeName, "DependencyViolation", "in use").Reply(
			&sdk.DescribeNetworkInterfacesOutput{NetworkInterfaces: []types.NetworkInterface{{NetworkInterfaceId: new("eni-1")}}},
			&sdk.DeleteNetworkInterfaceOutput{})
		d := script.Account().Drive(t, ec2.Types(), "AWS::EC2::"+typeName)
		_, err := d.Provider.Delete(t.Context(), d.Request(providers.Delete, nil, recorded(t, "ours", `{}`)))
		var failure *providers.Error
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, providers.Transient, failure.Class)
		assert.True(t, failure.Patient)
		assert.ErrorContains(t, err, "DependencyViolation: in use")
		assert.Equal(t, []types.Filter{
			{Name: &filter, Values: []string{"ours"}},
			{Name: new("status"), Values: []string{"available"}},
			{Name: new("description"), Values: []string{"AWS Lambda VPC ENI*"}},
		}, conformance.Sent[sdk.DescribeNetworkInterfacesInput](script)[0].Filters)
		assert.Equal(t, "eni-1", *conformance.Sent[sdk.DeleteNetworkInterfaceInput](script)[0].NetworkInterfaceId)
	}
}

func TestDeleteDoubtsThatANewResourceIsGone(t *testing.T) {
	script := conformance.NewScript(t).Refuse("DeleteVpc", "InvalidVpcID.NotFound", "").Reply(&sdk.DeleteVpcOutput{})
	record := recorded(t, "vpc-1", `{}`)
	record.Created = time.Now()
	_, err := do(t, script, "AWS::EC2::VPC", providers.Delete, `{}`, record)
	require.NoError(t, err)
}

func TestCreateOutlastsEventualConsistency(t *testing.T) {
	subnet := func(state types.SubnetState) *types.Subnet {
		return &types.Subnet{SubnetId: new("subnet-1"), State: state}
	}
	acl := types.NetworkAcl{Associations: []types.NetworkAclAssociation{{SubnetId: new("subnet-1"), NetworkAclAssociationId: new("aclassoc-1")}}}
	available := &sdk.DescribeSubnetsOutput{Subnets: []types.Subnet{*subnet("available")}}
	script := conformance.NewScript(t).
		Refuse("CreateSubnet", "InvalidVpcID.NotFound", "").
		Reply(&sdk.CreateSubnetOutput{Subnet: subnet("pending")}).
		Refuse("DescribeSubnets", "InvalidSubnetID.NotFound", "").
		Reply(available, &sdk.DescribeNetworkAclsOutput{}, available).
		Reply(&sdk.DescribeNetworkAclsOutput{NextToken: new("more")}, &sdk.DescribeNetworkAclsOutput{NetworkAcls: []types.NetworkAcl{acl}})
	result, err := do(t, script, "AWS::EC2::Subnet", providers.Create, `{"VpcId":"vpc-1","CidrBlock":"10.0.0.0/24"}`, nil)
	require.NoError(t, err)
	assert.Equal(t, "aclassoc-1", result.Attributes["NetworkAclAssociationId"])
}

func TestRouteTableIsSentAgainWithItsToken(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.DescribeRouteTablesOutput{}, &sdk.CreateRouteTableOutput{RouteTable: &types.RouteTable{RouteTableId: new("rtb-1")}})
	d := script.Account().Drive(t, ec2.Types(), "AWS::EC2::RouteTable")
	req := d.Request(providers.Create, conformance.Properties(t, `{"VpcId":"vpc-1"}`), nil)
	req.Resumed = true
	_, err := d.Do(req)
	require.NoError(t, err)
	assert.Equal(t, req.Token, *conformance.Sent[sdk.CreateRouteTableInput](script)[0].ClientToken)
}

func TestNATGateway(t *testing.T) {
	const typeName, properties = "AWS::EC2::NatGateway", `{"SubnetId":"subnet-1","AllocationId":"eipalloc-1"}`
	created := &sdk.CreateNatGatewayOutput{NatGateway: &types.NatGateway{NatGatewayId: new("nat-1")}}
	in := func(state types.NatGatewayState, code string) *sdk.DescribeNatGatewaysOutput {
		return &sdk.DescribeNatGatewaysOutput{NatGateways: []types.NatGateway{{State: state, FailureCode: &code}}}
	}
	t.Run("is waited for, but not under no-wait", func(t *testing.T) {
		script := conformance.NewScript(t).Reply(created, in("pending", ""), in("available", ""), created)
		d := script.Account().Drive(t, ec2.Types(), typeName)
		for _, mode := range []providers.WaitMode{providers.WaitDefault, providers.NoWait} {
			req := d.Request(providers.Create, conformance.Properties(t, properties), nil)
			req.Wait = mode
			_, err := d.Do(req)
			require.NoError(t, err)
		}
	})
	for code, again := range map[string]bool{"Gateway.NotAttached": true, "InsufficientFreeAddressesInSubnet": false} {
		t.Run("fails with "+code, func(t *testing.T) {
			script := conformance.NewScript(t).Reply(created, in("pending", ""), in("failed", code))
			d := script.Account().Drive(t, ec2.Types(), typeName)
			req := d.Request(providers.Create, conformance.Properties(t, properties), nil)
			result, err := d.Provider.Create(t.Context(), req)
			require.NoError(t, err)
			req.Memo = result.Memo
			result, err = d.Provider.Create(t.Context(), req)
			var failure *providers.Error
			require.ErrorAs(t, err, &failure)
			assert.ErrorContains(t, err, code)
			assert.Equal(t, again, failure.Spent)
			assert.Equal(t, "nat-1", result.PhysicalID)
		})
	}
	for _, last := range []types.NatGatewayState{"deleted", "failed"} {
		t.Run("is gone once "+string(last), func(t *testing.T) {
			script := conformance.NewScript(t).Reply(&sdk.DeleteNatGatewayOutput{}, in("deleting", ""), in(last, ""))
			_, err := do(t, script, typeName, providers.Delete, `{}`, recorded(t, "nat-1", properties))
			require.NoError(t, err)
		})
	}
}

func TestEntryThatIsGone(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.DescribeNetworkAclsOutput{NetworkAcls: []types.NetworkAcl{{
		Entries: []types.NetworkAclEntry{{RuleNumber: new(int32(90)), Egress: new(false)}},
	}}}).Refuse("DeleteNetworkAclEntry", "InvalidNetworkAclEntry.NotFound", "")
	d, record := script.Account().Drive(t, ec2.Types(), "AWS::EC2::NetworkAclEntry"), recorded(t, "acl-1|egress|90", `{}`)
	_, err := d.Read(record)
	assert.Equal(t, providers.NotFound, providers.ClassOf(err))
	_, err = d.Do(d.Request(providers.Delete, nil, record))
	require.NoError(t, err)
}

func TestRefusedBeforeAnyCall(t *testing.T) {
	for _, c := range []struct{ typeName, properties, problem string }{
		{"Route", `{"RouteTableId":"r","GatewayId":"g"}`, "exactly one of DestinationCidrBlock"},
		{"Route", `{"RouteTableId":"r","DestinationCidrBlock":"0.0.0.0/0","GatewayId":"g","NatGatewayId":"n"}`, "exactly one target"},
		{"SecurityGroup", `{"GroupDescription":"d","SecurityGroupEgress":[{"IpProtocol":"-1"}]}`, "SecurityGroupEgress.0: a rule needs exactly one"},
		{"SecurityGroupIngress", `{"GroupId":"g","IpProtocol":6,"CidrIp":"0.0.0.0/0"}`, "needs FromPort and ToPort"},
		{"NetworkAclEntry", `{"NetworkAclId":"a","RuleNumber":1,"Protocol":-1,"RuleAction":"deny"}`, "exactly one of CidrBlock"},
		{"EIP", `{"Domain":"vcp"}`, "vpc or standard"},
	} {
		_, err := do(t, conformance.NewScript(t), "AWS::EC2::"+c.typeName, providers.Create, c.properties, nil)
		assert.Equal(t, providers.Invalid, providers.ClassOf(err), c.properties)
		assert.ErrorContains(t, err, c.problem)
	}
	_, err := do(t, conformance.NewScript(t), "AWS::EC2::VPC", providers.Update,
		`{"CidrBlock":"10.0.0.0/16","InstanceTenancy":"dedicated"}`, recorded(t, "vpc-1", `{"CidrBlock":"10.0.0.0/16"}`))
	assert.Equal(t, providers.NotUpdatable, providers.ClassOf(err))
}
