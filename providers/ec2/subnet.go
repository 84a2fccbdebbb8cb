package ec2

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type subnetProperties struct {
	VpcID               string `cfn:"VpcId,required"`
	CidrBlock           string `cfn:",required"`
	AvailabilityZone    string `cfn:",computed"`
	AvailabilityZoneID  string `cfn:"AvailabilityZoneId,computed"`
	MapPublicIPOnLaunch *bool  `cfn:"MapPublicIpOnLaunch" default:"false"`
	Tags                kit.Tags
}

type subnetCall = kit.Call[*ec2.Client, subnetProperties]

func subnet() kit.Type[*ec2.Client, subnetProperties] {
	return kit.Type[*ec2.Client, subnetProperties]{
		Facts: kit.Facts{
			Creation: kit.Mints, Eventual: true,
			Poll: kit.Poll{Every: 500 * time.Millisecond},
			ByDesign: map[string]string{
				"Ipv4IpamPoolId": ipamReason, "Ipv4NetmaskLength": ipamReason, "Ipv6IpamPoolId": ipamReason, "Ipv6NetmaskLength": ipamReason,
			},
		},
		Find: func(c *subnetCall) (string, error) {
			live, err := describeSubnet(c, &ec2.DescribeSubnetsInput{Filters: owned(c.Operation)})
			return aws.ToString(live.SubnetId), err
		},
		Create: createSubnet,
		Read:   readSubnet,
		Delete: func(c *subnetCall) error {
			return deletedWithInterfaces(c, "subnet-id", kit.Err(c.Client.DeleteSubnet(c.Ctx, &ec2.DeleteSubnetInput{SubnetId: &c.ID})))
		},
		Status: func(c *subnetCall) (kit.Status, error) {
			live, err := describeSubnet(c, &ec2.DescribeSubnetsInput{SubnetIds: []string{c.ID}})
			if err != nil {
				return 0, err
			}
			if live.State == types.SubnetStateFailed || live.State == types.SubnetStateFailedInsufficientCapacity {
				return 0, kit.Failf("its state is %s: try another availability zone", live.State)
			}
			return noteSubnet(c, live), nil
		},
		Settings: []kit.Setting[*ec2.Client, subnetProperties]{
			{On: []string{"MapPublicIpOnLaunch"}, Put: putPublicAddresses},
			{Put: noteACLAssociation},
		},
		Tagging: tagging[subnetProperties](0),
	}
}

func describeSubnet(c *subnetCall, input *ec2.DescribeSubnetsInput) (types.Subnet, error) {
	return one(paging.All(c.Ctx, ec2.NewDescribeSubnetsPaginator(c.Client, input),
		func(page *ec2.DescribeSubnetsOutput) []types.Subnet { return page.Subnets }))
}

func createSubnet(c *subnetCall) error {
	input := kit.To[*ec2.CreateSubnetInput](c.Props)
	input.TagSpecifications = tagsAtCreate(c.Operation, types.ResourceTypeSubnet)
	out, err := c.Client.CreateSubnet(c.Ctx, input)
	if err == nil && out.Subnet != nil {
		c.Created(aws.ToString(out.Subnet.SubnetId))
		if noteSubnet(c, *out.Subnet) == kit.Ready && out.Subnet.State == types.SubnetStateAvailable {
			c.Settled()
		}
	}
	return err
}

// noteSubnet sets the attributes and returns the status.
func noteSubnet(c *subnetCall, live types.Subnet) kit.Status {
	var ipv6 []string
	for _, block := range live.Ipv6CidrBlockAssociationSet {
		if state := block.Ipv6CidrBlockState; state == nil || inForce(string(state.State)) {
			ipv6 = append(ipv6, aws.ToString(block.Ipv6CidrBlock))
		}
	}
	c.Attr("SubnetId", live.SubnetId)
	c.Attr("VpcId", live.VpcId)
	c.Attr("CidrBlock", live.CidrBlock)
	c.Attr("Ipv6CidrBlocks", ipv6)
	c.Attr("AvailabilityZone", live.AvailabilityZone)
	c.Attr("AvailabilityZoneId", live.AvailabilityZoneId)
	c.Attr("OutpostArn", live.OutpostArn)
	c.Attr("BlockPublicAccessStates", live.BlockPublicAccessStates)
	if live.State == types.SubnetStatePending {
		return kit.Busy
	}
	return kit.Ready
}

func noteACLAssociation(c *subnetCall) error {
	acl, err := describeACL(c, &ec2.DescribeNetworkAclsInput{Filters: []types.Filter{filter("association.subnet-id", c.ID)}})
	association, err := oneWhere(acl.Associations, err, func(a types.NetworkAclAssociation) bool { return aws.ToString(a.SubnetId) == c.ID })
	c.Attr("NetworkAclAssociationId", association.NetworkAclAssociationId)
	return err
}

func readSubnet(c *subnetCall) (*subnetProperties, error) {
	live, err := describeSubnet(c, &ec2.DescribeSubnetsInput{SubnetIds: []string{c.ID}})
	if err != nil {
		return nil, err
	}
	noteSubnet(c, live)
	if err := noteACLAssociation(c); err != nil && !kit.IsNotFound(err) {
		return nil, err
	}
	p := kit.To[*subnetProperties](live)
	p.CidrBlock = blockAsDeclared(c.Props.CidrBlock, p.CidrBlock)
	return p, nil
}

func putPublicAddresses(c *subnetCall) error {
	public := aws.ToBool(c.Props.MapPublicIPOnLaunch)
	if c.Creating() && !public {
		return nil
	}
	return kit.Err(c.Client.ModifySubnetAttribute(c.Ctx, &ec2.ModifySubnetAttributeInput{SubnetId: &c.ID, MapPublicIpOnLaunch: flag(&public)}))
}
