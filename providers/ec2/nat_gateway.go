package ec2

import (
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type natProperties struct {
	SubnetID         string `cfn:"SubnetId,required"`
	AllocationID     string `cfn:"AllocationId"`
	ConnectivityType string `default:"public" oneof:"public private"`
	PrivateIPAddress string `cfn:"PrivateIpAddress,computed"`
	Tags             kit.Tags
}

type natCall = kit.Call[*ec2.Client, natProperties]

func natGateway() kit.Type[*ec2.Client, natProperties] {
	return kit.Type[*ec2.Client, natProperties]{
		// A route can point at a gateway that is still pending.
		Facts:    kit.Facts{Creation: kit.Token, Eventual: true, Poll: kit.Poll{Every: 3 * time.Second, Optional: true}},
		Describe: func(c *natCall) { c.Attr("NatGatewayId", c.ID) },
		Find: func(c *natCall) (string, error) {
			found, err := listNATs(c, &ec2.DescribeNatGatewaysInput{Filter: owned(c.Operation)})
			live, err := oneWhere(found, err, func(g types.NatGateway) bool {
				return g.State == types.NatGatewayStatePending || g.State == types.NatGatewayStateAvailable
			})
			return aws.ToString(live.NatGatewayId), err
		},
		Create: createNAT,
		Read:   readNAT,
		Delete: func(c *natCall) error {
			return kit.Err(c.Client.DeleteNatGateway(c.Ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: &c.ID}))
		},
		Status:  natStatus,
		Tagging: tagging[natProperties](0),
	}
}

func listNATs(c *natCall, input *ec2.DescribeNatGatewaysInput) ([]types.NatGateway, error) {
	return paging.All(c.Ctx, ec2.NewDescribeNatGatewaysPaginator(c.Client, input),
		func(page *ec2.DescribeNatGatewaysOutput) []types.NatGateway { return page.NatGateways })
}

// describeNAT passes over a deleted gateway, which EC2 lists for about an hour.
func describeNAT(c *natCall) (types.NatGateway, error) {
	found, err := listNATs(c, &ec2.DescribeNatGatewaysInput{NatGatewayIds: []string{c.ID}})
	live, err := oneWhere(found, err, func(g types.NatGateway) bool { return g.State != types.NatGatewayStateDeleted })
	if err == nil {
		c.Attr("EniId", primaryAddress(live).NetworkInterfaceId)
	}
	return live, err
}

func primaryAddress(live types.NatGateway) types.NatGatewayAddress {
	address, _ := oneWhere(live.NatGatewayAddresses, nil, func(a types.NatGatewayAddress) bool { return kit.Or(a.IsPrimary, true) })
	return address
}

func createNAT(c *natCall) error {
	input := kit.To[*ec2.CreateNatGatewayInput](c.Props)
	input.ClientToken, input.TagSpecifications = &c.Token, tagsAtCreate(c.Operation, types.ResourceTypeNatgateway)
	out, err := c.Client.CreateNatGateway(c.Ctx, input)
	if err == nil && out.NatGateway != nil {
		c.Created(aws.ToString(out.NatGateway.NatGatewayId))
	}
	return err
}

func natStatus(c *natCall) (kit.Status, error) {
	live, err := describeNAT(c)
	switch {
	case err != nil:
		return 0, err
	case live.State == types.NatGatewayStatePending:
		return kit.Busy, nil
	case live.State == types.NatGatewayStateDeleting:
		return kit.Deleting, nil
	case live.State != types.NatGatewayStateFailed:
		return kit.Ready, nil
	case c.Request.Op == providers.Delete:
		return 0, kit.NotFound() // It holds nothing, and EC2 removes it by itself.
	}
	code := aws.ToString(live.FailureCode)
	failure := fmt.Errorf("it failed with %s: %s", code, aws.ToString(live.FailureMessage))
	// What it needs was too new to be seen. The token now stands for the failed gateway.
	if code == "Gateway.NotAttached" || code == "InternalError" || strings.HasSuffix(code, ".NotFound") {
		return 0, &providers.Error{Class: providers.Transient, Spent: true, Err: failure}
	}
	return 0, kit.Failf("%w", failure)
}

func readNAT(c *natCall) (*natProperties, error) {
	live, err := describeNAT(c)
	if err != nil {
		return nil, err
	}
	if live.State == types.NatGatewayStateFailed {
		return nil, kit.NotFound()
	}
	p, address := kit.To[*natProperties](live), primaryAddress(live)
	p.AllocationID, p.PrivateIPAddress = aws.ToString(address.AllocationId), aws.ToString(address.PrivateIp)
	return p, nil
}
