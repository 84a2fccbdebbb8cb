package ec2

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type entryProperties struct {
	NetworkACLID  string `cfn:"NetworkAclId,required"`
	RuleNumber    *int32 `cfn:",required" range:"1 32766"`
	Egress        *bool  `default:"false"`
	Protocol      *int32 `cfn:",required" range:"-1 255"`
	RuleAction    string `cfn:",required"`
	CidrBlock     string
	Ipv6CidrBlock string
	Icmp          *struct{ Type, Code *int32 } `sdk:"IcmpTypeCode"`
	PortRange     *struct{ From, To *int32 }
}

type entryCall = kit.Call[*ec2.Client, entryProperties]

// networkACLEntry has the id <ACL>|<ingress or egress>|<rule number>. CloudFormation's is opaque.
func networkACLEntry() kit.Type[*ec2.Client, entryProperties] {
	return kit.Type[*ec2.Client, entryProperties]{
		Facts: kit.Facts{Creation: kit.Refuses, Eventual: true, Taken: "the ACL already has an entry with that number"},
		Validate: func(p *entryProperties) error {
			if countSet(p.CidrBlock, p.Ipv6CidrBlock) != 1 {
				return errors.New("exactly one of CidrBlock and Ipv6CidrBlock is required")
			}
			return nil
		},
		ID:       func(c *entryCall) string { return entryID(c.Props.NetworkACLID, c.Props.Egress, c.Props.RuleNumber) },
		Describe: func(c *entryCall) { c.Attr("Id", c.ID) },
		Create: func(c *entryCall) error {
			c.Props.Egress = cmp.Or(c.Props.Egress, new(false))
			return kit.Err(c.Client.CreateNetworkAclEntry(c.Ctx, kit.To[*ec2.CreateNetworkAclEntryInput](c.Props)))
		},
		Read: readEntry,
		Update: func(c *entryCall) error {
			c.Props.Egress = cmp.Or(c.Props.Egress, new(false))
			return kit.Err(c.Client.ReplaceNetworkAclEntry(c.Ctx, kit.To[*ec2.ReplaceNetworkAclEntryInput](c.Props)))
		},
		Delete: func(c *entryCall) error {
			number, err := strconv.ParseInt(c.Part(2), 10, 32)
			if err != nil {
				return kit.Failf("its id is not of the form <ACL>|<ingress or egress>|<rule number>")
			}
			return kit.Err(c.Client.DeleteNetworkAclEntry(c.Ctx, &ec2.DeleteNetworkAclEntryInput{
				NetworkAclId: new(c.Part(0)), Egress: new(c.Part(1) == "egress"), RuleNumber: new(int32(number)),
			}))
		},
	}
}

func entryID(acl string, egress *bool, number *int32) string {
	direction := "ingress"
	if aws.ToBool(egress) {
		direction = "egress"
	}
	return kit.JoinID(acl, direction, fmt.Sprint(aws.ToInt32(number)))
}

func describeACL[P any](c *kit.Call[*ec2.Client, P], input *ec2.DescribeNetworkAclsInput) (types.NetworkAcl, error) {
	return one(paging.All(c.Ctx, ec2.NewDescribeNetworkAclsPaginator(c.Client, input),
		func(page *ec2.DescribeNetworkAclsOutput) []types.NetworkAcl { return page.NetworkAcls }))
}

func readEntry(c *entryCall) (*entryProperties, error) {
	if c.Part(2) == "" { // An import from CloudFormation.
		c.ID = entryID(c.Props.NetworkACLID, c.Props.Egress, c.Props.RuleNumber)
	}
	acl, err := describeACL(c, &ec2.DescribeNetworkAclsInput{NetworkAclIds: []string{c.Part(0)}})
	live, err := oneWhere(acl.Entries, err, func(e types.NetworkAclEntry) bool { return entryID(c.Part(0), e.Egress, e.RuleNumber) == c.ID })
	if err != nil {
		return nil, err
	}
	p := kit.To[*entryProperties](live)
	p.NetworkACLID = c.Part(0)
	if strings.EqualFold(p.RuleAction, c.Props.RuleAction) {
		p.RuleAction = c.Props.RuleAction
	}
	p.CidrBlock, p.Ipv6CidrBlock = blockAsDeclared(c.Props.CidrBlock, p.CidrBlock), blockAsDeclared(c.Props.Ipv6CidrBlock, p.Ipv6CidrBlock)
	// EC2 drops the ports, or the ICMP type, of a protocol that has none.
	protocol := protocolName(fmt.Sprint(aws.ToInt32(c.Props.Protocol)))
	if protocol != "tcp" && protocol != "udp" && p.PortRange == nil {
		p.PortRange = c.Props.PortRange
	}
	if protocol != "icmp" && protocol != "icmpv6" && p.Icmp == nil {
		p.Icmp = c.Props.Icmp
	}
	return p, nil
}
