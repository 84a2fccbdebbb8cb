package apigateway

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

type authorizerProperties struct {
	RestApiId                    string `cfn:",required"`
	Name                         string `cfn:",required"`
	Type                         string `cfn:",required" oneof:"TOKEN REQUEST COGNITO_USER_POOLS"`
	AuthType                     string `cfn:",computed"`
	AuthorizerCredentials        string
	AuthorizerResultTtlInSeconds *int32 `default:"300" range:"0 3600"`
	AuthorizerUri                string
	IdentitySource               string
	IdentityValidationExpression string
	ProviderARNs                 []string `cfn:",unordered"`
}

type authorizerCall = kit.Call[client, authorizerProperties]

func authorizer() kit.Type[client, authorizerProperties] {
	return kit.Type[client, authorizerProperties]{
		Facts: kit.Facts{Creation: kit.Refuses},
		Find:  findAuthorizer,
		Describe: func(c *authorizerCall) {
			c.Ref = c.Part(1)
			c.Attr("AuthorizerId", c.Ref)
		},
		Create: func(c *authorizerCall) error {
			out, err := c.Client.CreateAuthorizer(c.Ctx, kit.To[*apigateway.CreateAuthorizerInput](c.Props))
			if err == nil {
				c.Created(kit.JoinID(c.Props.RestApiId, aws.ToString(out.Id)))
			}
			return err
		},
		Read:   readAuthorizer,
		Update: updateAuthorizer,
		Delete: func(c *authorizerCall) error {
			return kit.Err(c.Client.DeleteAuthorizer(c.Ctx, &apigateway.DeleteAuthorizerInput{RestApiId: part(c.Operation, 0), AuthorizerId: part(c.Operation, 1)}))
		},
	}
}

// findAuthorizer goes by the name, which is unique in an API.
func findAuthorizer(c *authorizerCall) (string, error) {
	found, err := gateway.Search(func(position *string) ([]types.Authorizer, *string, error) {
		out, err := c.Client.GetAuthorizers(c.Ctx, &apigateway.GetAuthorizersInput{RestApiId: &c.Props.RestApiId, Limit: new(pageSize), Position: position})
		if err != nil {
			return nil, nil, err
		}
		return out.Items, out.Position, nil
	}, func(a types.Authorizer) bool { return aws.ToString(a.Name) == c.Props.Name })
	if found == nil {
		return "", err
	}
	return kit.JoinID(c.Props.RestApiId, aws.ToString(found.Id)), nil
}

func readAuthorizer(c *authorizerCall) (*authorizerProperties, error) {
	out, err := c.Client.GetAuthorizer(c.Ctx, &apigateway.GetAuthorizerInput{RestApiId: part(c.Operation, 0), AuthorizerId: part(c.Operation, 1)})
	if err != nil {
		return nil, err
	}
	p := kit.To[*authorizerProperties](out)
	p.RestApiId = c.Part(0)
	return p, nil
}

func updateAuthorizer(c *authorizerCall) error {
	var p patch
	want := c.Props
	p.changed(c.Operation,
		scalar{"Name", "/name", want.Name},
		scalar{"Type", "/type", want.Type},
		scalar{"AuthType", "/authType", want.AuthType},
		scalar{"AuthorizerCredentials", "/authorizerCredentials", want.AuthorizerCredentials},
		scalar{"AuthorizerResultTtlInSeconds", "/authorizerResultTtlInSeconds", want.AuthorizerResultTtlInSeconds},
		scalar{"AuthorizerUri", "/authorizerUri", want.AuthorizerUri},
		scalar{"IdentitySource", "/identitySource", want.IdentitySource},
		scalar{"IdentityValidationExpression", "/identityValidationExpression", want.IdentityValidationExpression},
	)
	if c.Changed("ProviderARNs") {
		live, err := readAuthorizer(c)
		if err != nil {
			return err
		}
		add, remove := against(c, live.ProviderARNs, func(p *authorizerProperties) []string { return p.ProviderARNs })
		p.members("/providerARNs", add, remove)
	}
	if len(p) == 0 {
		return nil
	}
	return kit.Err(c.Client.UpdateAuthorizer(c.Ctx, &apigateway.UpdateAuthorizerInput{
		RestApiId: part(c.Operation, 0), AuthorizerId: part(c.Operation, 1), PatchOperations: p,
	}))
}
