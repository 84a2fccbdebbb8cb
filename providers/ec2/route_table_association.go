package ec2

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers/internal/kit"
)

type associationProperties struct {
	RouteTableID string `cfn:"RouteTableId,required"`
	SubnetID     string `cfn:"SubnetId,required"`
}

type associationCall = kit.Call[*ec2.Client, associationProperties]

func routeTableAssociation() kit.Type[*ec2.Client, associationProperties] {
	return kit.Type[*ec2.Client, associationProperties]{
		// AssociateRouteTable returns the association that the two have, and refuses a subnet that has another table.
		Facts:    kit.Facts{Creation: kit.Adopts, Eventual: true, Taken: "the subnet is already associated with that route table"},
		Describe: func(c *associationCall) { c.Attr("Id", c.ID) },
		Find: func(c *associationCall) (string, error) {
			live, err := describeAssociation(c, filter("route-table-id", c.Props.RouteTableID), func(a types.RouteTableAssociation) bool {
				return aws.ToString(a.SubnetId) == c.Props.SubnetID
			})
			return aws.ToString(live.RouteTableAssociationId), err
		},
		Create: func(c *associationCall) error {
			out, err := c.Client.AssociateRouteTable(c.Ctx, kit.To[*ec2.AssociateRouteTableInput](c.Props))
			if err != nil {
				return err
			}
			if state := out.AssociationState; state != nil && state.State == types.RouteTableAssociationStateCodeFailed {
				return kit.Failf("the association failed: %s", aws.ToString(state.StatusMessage))
			}
			c.ID = aws.ToString(out.AssociationId)
			return nil
		},
		Read: func(c *associationCall) (*associationProperties, error) {
			live, err := describeAssociation(c, filter("association.route-table-association-id", c.ID), func(a types.RouteTableAssociation) bool {
				return aws.ToString(a.RouteTableAssociationId) == c.ID
			})
			return kit.To[*associationProperties](live), err
		},
		Delete: func(c *associationCall) error {
			return kit.Err(c.Client.DisassociateRouteTable(c.Ctx, &ec2.DisassociateRouteTableInput{AssociationId: &c.ID}))
		},
	}
}

func describeAssociation(c *associationCall, by types.Filter, matches func(types.RouteTableAssociation) bool) (types.RouteTableAssociation, error) {
	table, err := describeRouteTable(c, &ec2.DescribeRouteTablesInput{Filters: []types.Filter{by}})
	return oneWhere(table.Associations, err, func(a types.RouteTableAssociation) bool {
		return matches(a) && (a.AssociationState == nil || inForce(string(a.AssociationState.State)))
	})
}
