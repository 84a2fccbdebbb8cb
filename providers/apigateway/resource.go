package apigateway

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

type resourceProperties struct {
	RestApiId string `cfn:",required"`
	ParentId  string `cfn:",required"`
	PathPart  string `cfn:",required"`
}

type resourceCall = kit.Call[client, resourceProperties]

func resource() kit.Type[client, resourceProperties] {
	return kit.Type[client, resourceProperties]{
		Facts: kit.Facts{Creation: kit.Refuses, Errors: gateway.Taken()},
		Find:  findResource,
		Describe: func(c *resourceCall) {
			c.Ref = c.Part(1)
			c.Attr("ResourceId", c.Ref)
		},
		Create: func(c *resourceCall) error {
			out, err := c.Client.CreateResource(c.Ctx, kit.To[*apigateway.CreateResourceInput](c.Props))
			if err == nil {
				c.Created(kit.JoinID(c.Props.RestApiId, aws.ToString(out.Id)))
			}
			return err
		},
		Read: func(c *resourceCall) (*resourceProperties, error) {
			out, err := c.Client.GetResource(c.Ctx, &apigateway.GetResourceInput{RestApiId: part(c.Operation, 0), ResourceId: part(c.Operation, 1)})
			if err != nil {
				return nil, err
			}
			return &resourceProperties{c.Part(0), aws.ToString(out.ParentId), aws.ToString(out.PathPart)}, nil
		},
		Delete: func(c *resourceCall) error {
			return kit.Err(c.Client.DeleteResource(c.Ctx, &apigateway.DeleteResourceInput{RestApiId: part(c.Operation, 0), ResourceId: part(c.Operation, 1)}))
		},
	}
}

func findResource(c *resourceCall) (string, error) {
	found, err := gateway.Search(func(position *string) ([]types.Resource, *string, error) {
		out, err := c.Client.GetResources(c.Ctx, &apigateway.GetResourcesInput{RestApiId: &c.Props.RestApiId, Limit: new(pageSize), Position: position})
		if err != nil {
			return nil, nil, err
		}
		return out.Items, out.Position, nil
	}, func(r types.Resource) bool {
		return aws.ToString(r.ParentId) == c.Props.ParentId && aws.ToString(r.PathPart) == c.Props.PathPart
	})
	if found == nil {
		return "", err
	}
	return kit.JoinID(c.Props.RestApiId, aws.ToString(found.Id)), nil
}
