package ec2

import (
	"cmp"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers/internal/kit"
)

type routeProperties struct {
	RouteTableID                string `cfn:"RouteTableId,required"`
	DestinationCidrBlock        string
	DestinationIpv6CidrBlock    string
	DestinationPrefixListID     string `cfn:"DestinationPrefixListId"`
	EgressOnlyInternetGatewayID string `cfn:"EgressOnlyInternetGatewayId"`
	GatewayID                   string `cfn:"GatewayId"`
	NatGatewayID                string `cfn:"NatGatewayId"`
	NetworkInterfaceID          string `cfn:"NetworkInterfaceId"`
	TransitGatewayID            string `cfn:"TransitGatewayId"`
	VpcPeeringConnectionID      string `cfn:"VpcPeeringConnectionId"`
}

type routeCall = kit.Call[*ec2.Client, routeProperties]

func route() kit.Type[*ec2.Client, routeProperties] {
	return kit.Type[*ec2.Client, routeProperties]{
		// CreateRoute succeeds where the table has the very same route.
		Facts:    kit.Facts{Creation: kit.Adopts, Eventual: true, Taken: "the route table already has a route to that destination"},
		Validate: validateRoute,
		ID:       func(c *routeCall) string { return kit.JoinID(c.Props.RouteTableID, c.Props.destination()) },
		Describe: func(c *routeCall) { c.Attr("CidrBlock", c.Part(1)) },
		Create: func(c *routeCall) error {
			return kit.Err(c.Client.CreateRoute(c.Ctx, kit.To[*ec2.CreateRouteInput](c.Props)))
		},
		Read: readRoute,
		Update: func(c *routeCall) error {
			input := kit.To[*ec2.ReplaceRouteInput](c.Props)
			kit.Mirror(input, routeAt(c.Operation))
			_, err := c.Client.ReplaceRoute(c.Ctx, input)
			// EC2 has no code of its own for replacing a route that is not there.
			if kit.Code(err) == "InvalidParameterValue" && kit.IsNotFound(kit.Err(readRoute(c))) {
				return kit.NotFound()
			}
			return err
		},
		Delete: func(c *routeCall) error { return kit.Err(c.Client.DeleteRoute(c.Ctx, routeAt(c.Operation))) },
	}
}

func validateRoute(p *routeProperties) error {
	if countSet(p.DestinationCidrBlock, p.DestinationIpv6CidrBlock, p.DestinationPrefixListID) != 1 {
		return errors.New("exactly one of DestinationCidrBlock, DestinationIpv6CidrBlock and DestinationPrefixListId is required")
	}
	if countSet(p.EgressOnlyInternetGatewayID, p.GatewayID, p.NatGatewayID, p.NetworkInterfaceID, p.TransitGatewayID, p.VpcPeeringConnectionID) != 1 {
		return errors.New("exactly one target, such as GatewayId or NatGatewayId, is required")
	}
	return nil
}

func (p *routeProperties) destination() string {
	return canonical(cmp.Or(p.DestinationCidrBlock, p.DestinationIpv6CidrBlock, p.DestinationPrefixListID))
}

// routeAt names the route of the physical id, exactly as the table has it.
func routeAt(o *kit.Operation) *ec2.DeleteRouteInput {
	at := &ec2.DeleteRouteInput{RouteTableId: new(o.Part(0))}
	switch destination := canonical(o.Part(1)); {
	case strings.HasPrefix(destination, "pl-"):
		at.DestinationPrefixListId = &destination
	case strings.Contains(destination, ":"):
		at.DestinationIpv6CidrBlock = &destination
	default:
		at.DestinationCidrBlock = &destination
	}
	return at
}

func readRoute(c *routeCall) (*routeProperties, error) {
	table, err := describeRouteTable(c, &ec2.DescribeRouteTablesInput{RouteTableIds: []string{c.Part(0)}})
	live, err := oneWhere(table.Routes, err, func(r types.Route) bool {
		// A propagated route can have the same destination as a static one.
		return r.Origin != types.RouteOriginEnableVgwRoutePropagation && kit.To[*routeProperties](r).destination() == canonical(c.Part(1))
	})
	if err != nil {
		return nil, err
	}
	p := kit.To[*routeProperties](live)
	p.RouteTableID = aws.ToString(table.RouteTableId)
	p.DestinationCidrBlock = blockAsDeclared(c.Props.DestinationCidrBlock, p.DestinationCidrBlock)
	p.DestinationIpv6CidrBlock = blockAsDeclared(c.Props.DestinationIpv6CidrBlock, p.DestinationIpv6CidrBlock)
	// GatewayId takes a NAT gateway too, which EC2 then shows under its own name.
	if p.NatGatewayID != "" && p.NatGatewayID == c.Props.GatewayID {
		p.GatewayID, p.NatGatewayID = p.NatGatewayID, ""
	}
	return p, nil
}
