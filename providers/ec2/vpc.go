package ec2

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type vpcProperties struct {
	CidrBlock          string `cfn:",required"`
	InstanceTenancy    string `default:"default"`
	EnableDNSSupport   *bool  `cfn:"EnableDnsSupport" default:"true"`
	EnableDNSHostnames *bool  `cfn:"EnableDnsHostnames" default:"false"`
	Tags               kit.Tags
}

type vpcCall = kit.Call[*ec2.Client, vpcProperties]

const ipamReason = "A block from an IPAM pool is given back long after the delete, which Cloud Control waits for."

func vpc() kit.Type[*ec2.Client, vpcProperties] {
	return kit.Type[*ec2.Client, vpcProperties]{
		Facts: kit.Facts{
			Creation: kit.Mints, Eventual: true,
			Poll: kit.Poll{Every: 500 * time.Millisecond},
			ByDesign: map[string]string{
				"Ipv4IpamPoolId": ipamReason, "Ipv4NetmaskLength": ipamReason,
				"VpcEncryptionControl": "It is a resource with a life cycle of its own.",
			},
		},
		Prepare: func(c *vpcCall) error {
			if !c.Creating() && c.Props.dedicated() && !c.Old.dedicated() {
				return kit.NotUpdatable("InstanceTenancy, except to default,")
			}
			return nil
		},
		Find: func(c *vpcCall) (string, error) {
			live, err := describeVPC(c, &ec2.DescribeVpcsInput{Filters: owned(c.Operation)})
			return aws.ToString(live.VpcId), err
		},
		Create: createVPC,
		Read:   readVPC,
		Delete: func(c *vpcCall) error {
			return deleted(c.Operation, kit.Err(c.Client.DeleteVpc(c.Ctx, &ec2.DeleteVpcInput{VpcId: &c.ID})))
		},
		Status: func(c *vpcCall) (kit.Status, error) {
			live, err := describeVPC(c, &ec2.DescribeVpcsInput{VpcIds: []string{c.ID}})
			if err != nil {
				return 0, err
			}
			return noteVPC(c, live), nil
		},
		Settings: []kit.Setting[*ec2.Client, vpcProperties]{
			{On: []string{"InstanceTenancy"}, InCreate: true, Put: putTenancy},
			{On: []string{"EnableDnsSupport", "EnableDnsHostnames"}, Put: putDNS, Read: readDNS},
			{Put: noteDefaults},
		},
		Tagging: tagging[vpcProperties](0),
	}
}

func (p *vpcProperties) dedicated() bool {
	return p.InstanceTenancy != "" && p.InstanceTenancy != string(types.TenancyDefault)
}

func describeVPC(c *vpcCall, input *ec2.DescribeVpcsInput) (types.Vpc, error) {
	return one(paging.All(c.Ctx, ec2.NewDescribeVpcsPaginator(c.Client, input), func(page *ec2.DescribeVpcsOutput) []types.Vpc { return page.Vpcs }))
}

func createVPC(c *vpcCall) error {
	input := kit.To[*ec2.CreateVpcInput](c.Props)
	input.TagSpecifications = tagsAtCreate(c.Operation, types.ResourceTypeVpc)
	out, err := c.Client.CreateVpc(c.Ctx, input)
	if err == nil && out.Vpc != nil {
		c.Created(aws.ToString(out.Vpc.VpcId))
		if noteVPC(c, *out.Vpc) == kit.Ready {
			c.Settled()
		}
	}
	return err
}

// noteVPC sets the attributes and returns the status. While there is no IPv6 block that attribute is left out, so
// that a reference to it is read anew: another resource adds the blocks.
func noteVPC(c *vpcCall, live types.Vpc) kit.Status {
	var associations, ipv6 []string
	for _, block := range live.CidrBlockAssociationSet {
		if state := block.CidrBlockState; state == nil || inForce(string(state.State)) {
			associations = append(associations, aws.ToString(block.AssociationId))
		}
	}
	for _, block := range live.Ipv6CidrBlockAssociationSet {
		if state := block.Ipv6CidrBlockState; state == nil || inForce(string(state.State)) {
			ipv6 = append(ipv6, aws.ToString(block.Ipv6CidrBlock))
		}
	}
	c.Attr("VpcId", live.VpcId)
	c.Attr("CidrBlock", live.CidrBlock)
	c.Attr("CidrBlockAssociations", associations)
	c.Attr("Ipv6CidrBlocks", ipv6)
	if live.State == types.VpcStatePending {
		return kit.Busy
	}
	return kit.Ready
}

// inForce judges the state of an association. EC2 goes on listing those that have ended.
func inForce(state string) bool { return state == "associated" || state == "associating" }

// noteDefaults sets the attributes that name what EC2 makes along with a VPC.
func noteDefaults(c *vpcCall) error {
	acl, err := describeACL(c, &ec2.DescribeNetworkAclsInput{Filters: []types.Filter{filter("vpc-id", c.ID), filter("default", "true")}})
	if err != nil {
		return err
	}
	c.Attr("DefaultNetworkAcl", acl.NetworkAclId)
	group, err := one(listGroups(c, &ec2.DescribeSecurityGroupsInput{Filters: []types.Filter{filter("vpc-id", c.ID), filter("group-name", "default")}}))
	c.Attr("DefaultSecurityGroup", group.GroupId)
	return err
}

func readVPC(c *vpcCall) (*vpcProperties, error) {
	live, err := describeVPC(c, &ec2.DescribeVpcsInput{VpcIds: []string{c.ID}})
	if err != nil {
		return nil, err
	}
	noteVPC(c, live)
	// A VPC that is new, or shared by another account, may not show its defaults.
	if err := noteDefaults(c); err != nil && !kit.IsNotFound(err) {
		return nil, err
	}
	p := kit.To[*vpcProperties](live)
	p.CidrBlock = blockAsDeclared(c.Props.CidrBlock, p.CidrBlock)
	return p, nil
}

func putTenancy(c *vpcCall) error {
	if c.Props.dedicated() || !c.Old.dedicated() {
		return nil
	}
	return kit.Err(c.Client.ModifyVpcTenancy(c.Ctx, &ec2.ModifyVpcTenancyInput{VpcId: &c.ID, InstanceTenancy: types.VpcTenancyDefault}))
}

// putDNS makes a call for each attribute, as EC2 demands. Host names need DNS support, so they go off first and on last.
func putDNS(c *vpcCall) error {
	support, hostnames := kit.Or(c.Props.EnableDNSSupport, true), kit.Or(c.Props.EnableDNSHostnames, false)
	var changes []*ec2.ModifyVpcAttributeInput
	if c.Changed("EnableDnsSupport") && (!c.Creating() || !support) {
		changes = append(changes, &ec2.ModifyVpcAttributeInput{VpcId: &c.ID, EnableDnsSupport: flag(&support)})
	}
	switch change := (&ec2.ModifyVpcAttributeInput{VpcId: &c.ID, EnableDnsHostnames: flag(&hostnames)}); {
	case !c.Changed("EnableDnsHostnames"):
	case hostnames:
		changes = append(changes, change)
	case !c.Creating():
		changes = append([]*ec2.ModifyVpcAttributeInput{change}, changes...)
	}
	for _, change := range changes {
		if _, err := c.Client.ModifyVpcAttribute(c.Ctx, change); err != nil {
			return err
		}
	}
	return nil
}

func readDNS(c *vpcCall, p *vpcProperties) error {
	for _, name := range []types.VpcAttributeName{types.VpcAttributeNameEnableDnsSupport, types.VpcAttributeNameEnableDnsHostnames} {
		out, err := c.Client.DescribeVpcAttribute(c.Ctx, &ec2.DescribeVpcAttributeInput{VpcId: &c.ID, Attribute: name})
		if err != nil {
			return err
		}
		if out.EnableDnsSupport != nil {
			p.EnableDNSSupport = out.EnableDnsSupport.Value
		}
		if out.EnableDnsHostnames != nil {
			p.EnableDNSHostnames = out.EnableDnsHostnames.Value
		}
	}
	return nil
}
