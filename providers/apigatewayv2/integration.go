package apigatewayv2

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2"

	"updraft/providers/internal/kit"
)

type integrationProperties struct {
	ApiId                       string `cfn:",required"`
	IntegrationType             string `cfn:",required" oneof:"AWS AWS_PROXY HTTP HTTP_PROXY MOCK"`
	IntegrationSubtype          string
	IntegrationUri              string
	IntegrationMethod           string  `cfn:",computed"`
	PayloadFormatVersion        string  `default:"1.0"`
	Description                 *string `default:""`
	ConnectionType              string  `default:"INTERNET" oneof:"INTERNET VPC_LINK"`
	ConnectionId                *string `default:""`
	CredentialsArn              *string `default:""`
	ContentHandlingStrategy     string  `oneof:"CONVERT_TO_BINARY CONVERT_TO_TEXT"`
	PassthroughBehavior         string  `default:"WHEN_NO_MATCH"`
	TemplateSelectionExpression *string `default:""`
	TimeoutInMillis             *int32  `cfn:",computed"`
	TlsConfig                   *tlsConfig
	RequestParameters           map[string]string
	RequestTemplates            map[string]string
	ResponseParameters          map[string]responseMappings `sdk:"-"`
}

type tlsConfig struct {
	ServerNameToVerify *string `default:""`
}

// responseMappings are those of one status code. The API has a map from destination to source.
type responseMappings struct {
	ResponseParameters []mapping
}

type mapping struct {
	Destination string `cfn:",required"`
	Source      string `cfn:",required"`
}

type integrationCall = kit.Call[client, integrationProperties]

func integration() kit.Type[client, integrationProperties] {
	return kit.Type[client, integrationProperties]{
		Facts:   kit.Facts{Creation: kit.Mints},
		Prepare: prepareIntegration,
		Describe: func(c *integrationCall) {
			c.Ref = c.Part(1)
			c.Attr("IntegrationId", c.Ref)
		},
		Create: func(c *integrationCall) error {
			in := kit.To[*apigatewayv2.CreateIntegrationInput](c.Props)
			in.ResponseParameters = responseParameters(c)
			out, err := c.Client.CreateIntegration(c.Ctx, in)
			if err == nil {
				c.Created(kit.JoinID(c.Props.ApiId, aws.ToString(out.IntegrationId)))
			}
			return err
		},
		Read:   readIntegration,
		Update: updateIntegration,
		Delete: func(c *integrationCall) error {
			return kit.Err(c.Client.DeleteIntegration(c.Ctx, &apigatewayv2.DeleteIntegrationInput{ApiId: part(c.Operation, 0), IntegrationId: part(c.Operation, 1)}))
		},
	}
}

func prepareIntegration(c *integrationCall) error {
	if c.Declares("TlsConfig") && c.Props.ConnectionType != "VPC_LINK" {
		c.Warn("API Gateway ignores TlsConfig unless ConnectionType is VPC_LINK.")
	}
	// No call unsets these. An integration holds no data, so a new one is exact and costs nothing.
	for _, path := range []string{"IntegrationSubtype", "IntegrationUri", "ContentHandlingStrategy"} {
		if removed(c.Operation, path) {
			return kit.NotUpdatable("the removal of " + path)
		}
	}
	// An empty template is a template, so "" cannot clear one.
	if _, gone := kit.Diff(c, func(p *integrationProperties) map[string]string { return p.RequestTemplates }); len(gone) > 0 {
		return kit.NotUpdatable("the removal of one of RequestTemplates")
	}
	return nil
}

func (m responseMappings) sources() map[string]string {
	sources := map[string]string{}
	for _, each := range m.ResponseParameters {
		sources[each.Destination] = each.Source
	}
	return sources
}

// responseParameters gives a status code that was removed an empty map, which clears it.
func responseParameters(c *integrationCall) map[string]map[string]string {
	byCode := map[string]map[string]string{}
	_, gone := kit.Diff(c, func(p *integrationProperties) map[string]responseMappings { return p.ResponseParameters })
	for _, code := range gone {
		byCode[code] = map[string]string{}
	}
	for code := range c.Props.ResponseParameters {
		byCode[code] = merged(c, func(p *integrationProperties) map[string]string { return p.ResponseParameters[code].sources() })
	}
	if len(byCode) == 0 {
		return nil
	}
	return byCode
}

func readIntegration(c *integrationCall) (*integrationProperties, error) {
	out, err := c.Client.GetIntegration(c.Ctx, &apigatewayv2.GetIntegrationInput{ApiId: part(c.Operation, 0), IntegrationId: part(c.Operation, 1)})
	if err != nil {
		return nil, err
	}
	p := kit.To[*integrationProperties](out)
	p.ApiId, p.ResponseParameters = c.Part(0), map[string]responseMappings{}
	if p.ConnectionType != "VPC_LINK" && c.Props.ConnectionType != "VPC_LINK" {
		p.TlsConfig = c.Props.TlsConfig
	}
	for code, sources := range out.ResponseParameters {
		var mappings []mapping
		for _, destination := range kit.Keys(sources) {
			mappings = append(mappings, mapping{destination, sources[destination]})
		}
		declared := c.Props.ResponseParameters[code].ResponseParameters
		slices.SortStableFunc(mappings, func(a, b mapping) int { return slices.Index(declared, a) - slices.Index(declared, b) })
		if len(mappings) > 0 {
			p.ResponseParameters[code] = responseMappings{mappings}
		}
	}
	return p, nil
}

// updateIntegration sends all that is declared, since API Gateway judges the request as a whole.
func updateIntegration(c *integrationCall) error {
	in := kit.To[*apigatewayv2.UpdateIntegrationInput](c.Props)
	in.IntegrationId, in.ResponseParameters = part(c.Operation, 1), responseParameters(c)
	in.RequestParameters = merged(c, func(p *integrationProperties) map[string]string { return p.RequestParameters })
	if removed(c.Operation, "TimeoutInMillis") {
		out, err := c.Client.GetApi(c.Ctx, &apigatewayv2.GetApiInput{ApiId: part(c.Operation, 0)})
		if err != nil {
			return err
		}
		if in.TimeoutInMillis = aws.Int32(30000); out.ProtocolType == "WEBSOCKET" {
			in.TimeoutInMillis = aws.Int32(29000)
		}
	}
	if c.Props.IntegrationType != "AWS_PROXY" { // Lambda is always called with POST.
		warnOfKept(c.Operation, "IntegrationMethod")
	}
	out, err := c.Client.UpdateIntegration(c.Ctx, in)
	if err == nil {
		warnIfKept(c.Operation, "CredentialsArn", out.CredentialsArn)
		warnIfKept(c.Operation, "ConnectionId", out.ConnectionId)
	}
	return err
}
