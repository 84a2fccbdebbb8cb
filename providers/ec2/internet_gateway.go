package ec2

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type gatewayProperties struct {
	Tags kit.Tags
}

type gatewayCall = kit.Call[*ec2.Client, gatewayProperties]

func internetGateway() kit.Type[*ec2.Client, gatewayProperties] {
	return kit.Type[*ec2.Client, gatewayProperties]{
		Facts:    kit.Facts{Creation: kit.Mints, Eventual: true},
		Describe: func(c *gatewayCall) { c.Attr("InternetGatewayId", c.ID) },
		Find: func(c *gatewayCall) (string, error) {
			live, err := describeGateway(c, &ec2.DescribeInternetGatewaysInput{Filters: owned(c.Operation)})
			return aws.ToString(live.InternetGatewayId), err
		},
		Create: func(c *gatewayCall) error {
			out, err := c.Client.CreateInternetGateway(c.Ctx, &ec2.CreateInternetGatewayInput{
				TagSpecifications: tagsAtCreate(c.Operation, types.ResourceTypeInternetGateway),
			})
			if err == nil && out.InternetGateway != nil {
				c.Created(aws.ToString(out.InternetGateway.InternetGatewayId))
			}
			return err
		},
		Read: func(c *gatewayCall) (*gatewayProperties, error) {
			live, err := describeGateway(c, &ec2.DescribeInternetGatewaysInput{InternetGatewayIds: []string{c.ID}})
			return kit.To[*gatewayProperties](live), err
		},
		Delete: func(c *gatewayCall) error {
			return deleted(c.Operation, kit.Err(c.Client.DeleteInternetGateway(c.Ctx, &ec2.DeleteInternetGatewayInput{InternetGatewayId: &c.ID})))
		},
		Tagging: tagging[gatewayProperties](0),
	}
}

func describeGateway[P any](c *kit.Call[*ec2.Client, P], input *ec2.DescribeInternetGatewaysInput) (types.InternetGateway, error) {
	return one(paging.All(c.Ctx, ec2.NewDescribeInternetGatewaysPaginator(c.Client, input),
		func(page *ec2.DescribeInternetGatewaysOutput) []types.InternetGateway { return page.InternetGateways }))
}
