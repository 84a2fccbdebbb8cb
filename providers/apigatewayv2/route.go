package apigatewayv2

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2/types"

	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

type routeProperties struct {
	ApiId                            string   `cfn:",required"`
	RouteKey                         string   `cfn:",required"`
	Target                           *string  `default:""`
	AuthorizationType                string   `default:"NONE" oneof:"NONE AWS_IAM CUSTOM JWT"`
	AuthorizerId                     *string  `default:""`
	AuthorizationScopes              []string `cfn:",unordered" default:"[]"`
	ApiKeyRequired                   *bool    `default:"false"`
	OperationName                    *string  `default:""`
	ModelSelectionExpression         *string  `default:""`
	RouteResponseSelectionExpression *string  `default:""`
	RequestModels                    map[string]string
	RequestParameters                map[string]parameterConstraints
}

type parameterConstraints struct {
	Required *bool `cfn:",required"`
}

type routeCall = kit.Call[client, routeProperties]

func route() kit.Type[client, routeProperties] {
	return kit.Type[client, routeProperties]{
		Facts: kit.Facts{Creation: kit.Refuses, Errors: gateway.Taken()},
		Find:  findRoute,
		Describe: func(c *routeCall) {
			c.Ref = c.Part(1)
			c.Attr("RouteId", c.Ref)
		},
		Create: func(c *routeCall) error {
			out, err := c.Client.CreateRoute(c.Ctx, kit.To[*apigatewayv2.CreateRouteInput](c.Props))
			if err == nil {
				c.Created(kit.JoinID(c.Props.ApiId, aws.ToString(out.RouteId)))
			}
			return err
		},
		Read: func(c *routeCall) (*routeProperties, error) {
			out, err := c.Client.GetRoute(c.Ctx, &apigatewayv2.GetRouteInput{ApiId: part(c.Operation, 0), RouteId: part(c.Operation, 1)})
			if err != nil {
				return nil, err
			}
			p := kit.To[*routeProperties](out)
			p.ApiId = c.Part(0)
			return p, nil
		},
		Update: updateRoute,
		Delete: func(c *routeCall) error {
			return kit.Err(c.Client.DeleteRoute(c.Ctx, &apigatewayv2.DeleteRouteInput{ApiId: part(c.Operation, 0), RouteId: part(c.Operation, 1)}))
		},
	}
}

func findRoute(c *routeCall) (string, error) {
	found, err := gateway.Search(func(token *string) ([]types.Route, *string, error) {
		out, err := c.Client.GetRoutes(c.Ctx, &apigatewayv2.GetRoutesInput{ApiId: &c.Props.ApiId, MaxResults: new(pageSize), NextToken: token})
		if err != nil {
			return nil, nil, err
		}
		return out.Items, out.NextToken, nil
	}, func(r types.Route) bool { return aws.ToString(r.RouteKey) == c.Props.RouteKey })
	if found == nil {
		return "", err
	}
	return kit.JoinID(c.Props.ApiId, aws.ToString(found.RouteId)), nil
}

func updateRoute(c *routeCall) error {
	_, gone := kit.Diff(c, func(p *routeProperties) map[string]parameterConstraints { return p.RequestParameters })
	for _, key := range gone {
		err := kit.IgnoreMissing(c.Client.DeleteRouteRequestParameter(c.Ctx, &apigatewayv2.DeleteRouteRequestParameterInput{
			ApiId: part(c.Operation, 0), RouteId: part(c.Operation, 1), RequestParameterKey: &key,
		}))
		if err != nil {
			return err
		}
	}
	in := kit.To[*apigatewayv2.UpdateRouteInput](c.Props)
	in.RouteId, in.RequestModels = part(c.Operation, 1), merged(c, func(p *routeProperties) map[string]string { return p.RequestModels })
	out, err := c.Client.UpdateRoute(c.Ctx, in)
	if err == nil {
		warnIfKept(c.Operation, "Target", out.Target)
	}
	return err
}
