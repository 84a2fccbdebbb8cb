package apigatewayv2

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2/types"

	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

type authorizerProperties struct {
	ApiId                          string   `cfn:",required"`
	Name                           string   `cfn:",required"`
	AuthorizerType                 string   `cfn:",required" oneof:"REQUEST JWT"`
	IdentitySource                 []string `default:"[]"`
	IdentityValidationExpression   *string  `default:""`
	AuthorizerUri                  string
	AuthorizerCredentialsArn       *string `default:""`
	AuthorizerPayloadFormatVersion string
	AuthorizerResultTtlInSeconds   *int32 `cfn:",computed" default:"0" range:"0 3600"`
	EnableSimpleResponses          *bool  `default:"false"`
	JwtConfiguration               *jwtConfiguration
}

type jwtConfiguration struct {
	Issuer   string
	Audience []string `cfn:",unordered"`
}

type authorizerCall = kit.Call[client, authorizerProperties]

func authorizer() kit.Type[client, authorizerProperties] {
	return kit.Type[client, authorizerProperties]{
		Facts: kit.Facts{Creation: kit.Refuses},
		Find:  findAuthorizer,
		Describe: func(c *authorizerCall) {
			c.Ref = c.Part(0)
			c.Attr("AuthorizerId", c.Ref)
		},
		Create: func(c *authorizerCall) error {
			in := &apigatewayv2.CreateAuthorizerInput{IdentitySource: []string{}}
			kit.Mirror(in, c.Props)
			out, err := c.Client.CreateAuthorizer(c.Ctx, in)
			if err == nil {
				c.Created(kit.JoinID(aws.ToString(out.AuthorizerId), c.Props.ApiId))
			}
			return err
		},
		Read: func(c *authorizerCall) (*authorizerProperties, error) {
			out, err := c.Client.GetAuthorizer(c.Ctx, &apigatewayv2.GetAuthorizerInput{AuthorizerId: part(c.Operation, 0), ApiId: part(c.Operation, 1)})
			if err != nil {
				return nil, err
			}
			p := kit.To[*authorizerProperties](out)
			p.ApiId = c.Part(1)
			return p, nil
		},
		Update: func(c *authorizerCall) error {
			in := kit.To[*apigatewayv2.UpdateAuthorizerInput](c.Props)
			in.AuthorizerId = part(c.Operation, 0)
			if c.Props.AuthorizerType == "JWT" && !c.Declares("EnableSimpleResponses") {
				in.EnableSimpleResponses = nil // It is refused, even when false.
			}
			return kit.Err(c.Client.UpdateAuthorizer(c.Ctx, in))
		},
		Delete: func(c *authorizerCall) error {
			return kit.Err(c.Client.DeleteAuthorizer(c.Ctx, &apigatewayv2.DeleteAuthorizerInput{AuthorizerId: part(c.Operation, 0), ApiId: part(c.Operation, 1)}))
		},
	}
}

// findAuthorizer goes by the name, which is unique in an API.
func findAuthorizer(c *authorizerCall) (string, error) {
	found, err := gateway.Search(func(token *string) ([]types.Authorizer, *string, error) {
		out, err := c.Client.GetAuthorizers(c.Ctx, &apigatewayv2.GetAuthorizersInput{ApiId: &c.Props.ApiId, MaxResults: new(pageSize), NextToken: token})
		if err != nil {
			return nil, nil, err
		}
		return out.Items, out.NextToken, nil
	}, func(a types.Authorizer) bool { return aws.ToString(a.Name) == c.Props.Name })
	if found == nil {
		return "", err
	}
	return kit.JoinID(aws.ToString(found.AuthorizerId), c.Props.ApiId), nil
}
