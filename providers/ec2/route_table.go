package ec2

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type routeTableProperties struct {
	VpcID string `cfn:"VpcId,required"`
	Tags  kit.Tags
}

type routeTableCall = kit.Call[*ec2.Client, routeTableProperties]

func routeTable() kit.Type[*ec2.Client, routeTableProperties] {
	return kit.Type[*ec2.Client, routeTableProperties]{
		Facts:    kit.Facts{Creation: kit.Token, Eventual: true},
		Describe: func(c *routeTableCall) { c.Attr("RouteTableId", c.ID) },
		Find: func(c *routeTableCall) (string, error) {
			live, err := describeRouteTable(c, &ec2.DescribeRouteTablesInput{Filters: owned(c.Operation)})
			return aws.ToString(live.RouteTableId), err
		},
		Create: func(c *routeTableCall) error {
			out, err := c.Client.CreateRouteTable(c.Ctx, &ec2.CreateRouteTableInput{
				VpcId: &c.Props.VpcID, ClientToken: &c.Token, TagSpecifications: tagsAtCreate(c.Operation, types.ResourceTypeRouteTable),
			})
			if err == nil && out.RouteTable != nil {
				c.Created(aws.ToString(out.RouteTable.RouteTableId))
			}
			return err
		},
		Read: func(c *routeTableCall) (*routeTableProperties, error) {
			live, err := describeRouteTable(c, &ec2.DescribeRouteTablesInput{RouteTableIds: []string{c.ID}})
			return kit.To[*routeTableProperties](live), err
		},
		Delete: func(c *routeTableCall) error {
			return deleted(c.Operation, kit.Err(c.Client.DeleteRouteTable(c.Ctx, &ec2.DeleteRouteTableInput{RouteTableId: &c.ID})))
		},
		Tagging: tagging[routeTableProperties](0),
	}
}

func describeRouteTable[P any](c *kit.Call[*ec2.Client, P], input *ec2.DescribeRouteTablesInput) (types.RouteTable, error) {
	return one(paging.All(c.Ctx, ec2.NewDescribeRouteTablesPaginator(c.Client, input),
		func(page *ec2.DescribeRouteTablesOutput) []types.RouteTable { return page.RouteTables }))
}
