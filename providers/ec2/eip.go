package ec2

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type addressProperties struct {
	Domain             string `cfn:",computed"`
	NetworkBorderGroup string `cfn:",computed"`
	InstanceID         string `cfn:"InstanceId"`
	Tags               kit.Tags
}

type addressCall = kit.Call[*ec2.Client, addressProperties]

func elasticIP() kit.Type[*ec2.Client, addressProperties] {
	return kit.Type[*ec2.Client, addressProperties]{
		Facts: kit.Facts{
			Creation: kit.Mints, Eventual: true,
			// The instance may still be starting, or its VPC's internet gateway not be seen yet.
			Errors: map[string]providers.Class{
				"InvalidInstanceID": providers.Transient, "IncorrectInstanceState": providers.Transient, "Gateway.NotAttached": providers.Transient,
			},
		},
		Validate: func(p *addressProperties) error {
			if !slices.Contains([]string{"", "vpc", "standard"}, strings.ToLower(p.Domain)) {
				return errors.New("the Domain must be vpc or standard")
			}
			return nil
		},
		Describe: func(c *addressCall) {
			c.Ref = c.Part(0)
			c.Attr("PublicIp", c.Part(0))
			c.Attr("AllocationId", c.Part(1))
		},
		Find: func(c *addressCall) (string, error) {
			live, err := describeAddress(c, &ec2.DescribeAddressesInput{Filters: owned(c.Operation)})
			return addressID(live), err
		},
		Create: allocateAddress,
		Read:   readAddress,
		Delete: releaseAddress,
		Settings: []kit.Setting[*ec2.Client, addressProperties]{
			// Since EC2-Classic ended, both domains give the same kind of address.
			{On: []string{"Domain"}},
			{On: []string{"InstanceId"}, Put: associateAddress, Remove: disassociateAddress},
		},
		Tagging: tagging[addressProperties](1),
	}
}

func addressID(live types.Address) string {
	if live.AllocationId == nil {
		return ""
	}
	return kit.JoinID(aws.ToString(cmp.Or(live.PublicIp, live.CarrierIp)), *live.AllocationId)
}

func describeAddress(c *addressCall, input *ec2.DescribeAddressesInput) (types.Address, error) {
	out, err := c.Client.DescribeAddresses(c.Ctx, input)
	if err != nil {
		return types.Address{}, err
	}
	return one(out.Addresses, nil)
}

func allocateAddress(c *addressCall) error {
	out, err := c.Client.AllocateAddress(c.Ctx, &ec2.AllocateAddressInput{
		Domain: types.DomainTypeVpc, NetworkBorderGroup: kit.Optional(c.Props.NetworkBorderGroup),
		TagSpecifications: tagsAtCreate(c.Operation, types.ResourceTypeElasticIp),
	})
	if err == nil {
		c.ID = addressID(kit.To[types.Address](out))
	}
	return err
}

func readAddress(c *addressCall) (*addressProperties, error) {
	input := &ec2.DescribeAddressesInput{AllocationIds: []string{c.Part(1)}}
	if c.Part(1) == "" { // CloudFormation's physical id is the address alone.
		input = &ec2.DescribeAddressesInput{PublicIps: []string{c.ID}}
	}
	live, err := describeAddress(c, input)
	if err != nil {
		return nil, err
	}
	c.ID = addressID(live)
	p := kit.To[*addressProperties](live)
	p.Domain = cmp.Or(c.Props.Domain, p.Domain)
	if c.Props.InstanceID == "" && c.MayHaveSibling("AWS::EC2::EIPAssociation") {
		p.InstanceID = ""
	}
	return p, nil
}

func associateAddress(c *addressCall) error {
	return kit.Err(c.Client.AssociateAddress(c.Ctx, &ec2.AssociateAddressInput{
		AllocationId: new(c.Part(1)), InstanceId: &c.Props.InstanceID, AllowReassociation: new(true),
	}))
}

// disassociateAddress undoes an association that the record names, and no other.
func disassociateAddress(c *addressCall) error {
	instances := []string{}
	for _, prior := range c.Priors {
		instances = append(instances, prior.InstanceID)
	}
	if countSet(slices.Clone(instances)...) == 0 {
		return nil
	}
	live, err := describeAddress(c, &ec2.DescribeAddressesInput{AllocationIds: []string{c.Part(1)}})
	if instance := aws.ToString(live.InstanceId); err != nil || instance == "" || !slices.Contains(instances, instance) {
		return err
	}
	return kit.IgnoreMissing(c.Client.DisassociateAddress(c.Ctx, &ec2.DisassociateAddressInput{AssociationId: live.AssociationId}))
}

func releaseAddress(c *addressCall) error {
	if err := disassociateAddress(c); err != nil {
		return err
	}
	_, err := c.Client.ReleaseAddress(c.Ctx, &ec2.ReleaseAddressInput{
		AllocationId: new(c.Part(1)), NetworkBorderGroup: kit.Optional(c.Props.NetworkBorderGroup),
	})
	// AuthFailure is the answer while a NAT gateway or a balancer, even a deleted one, still has the address.
	return kit.Patiently(err, "InvalidIPAddress.InUse", "AuthFailure")
}
