package apigateway

import (
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/apigateway"

	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

type methodProperties struct {
	RestApiId           string `cfn:",required"`
	ResourceId          string `cfn:",required"`
	HttpMethod          string `cfn:",required"`
	AuthorizationType   string `default:"NONE"`
	AuthorizerId        string
	AuthorizationScopes []string `cfn:",unordered"`
	ApiKeyRequired      *bool    `default:"false"`
	OperationName       string
	RequestModels       map[string]string
	RequestParameters   map[string]bool
	RequestValidatorId  string
	Integration         *integration     `sdk:"-"`
	MethodResponses     []methodResponse `sdk:"-" by:"StatusCode"`
}

type integration struct {
	Type                  string `cfn:",required" oneof:"AWS AWS_PROXY HTTP HTTP_PROXY MOCK"`
	Uri                   string
	IntegrationHttpMethod string
	IntegrationTarget     string
	Credentials           string
	ConnectionType        string `default:"INTERNET" oneof:"INTERNET VPC_LINK"`
	ConnectionId          string
	ContentHandling       string   `oneof:"CONVERT_TO_BINARY CONVERT_TO_TEXT"`
	PassthroughBehavior   string   `default:"WHEN_NO_MATCH"`
	ResponseTransferMode  string   `default:"BUFFERED" oneof:"BUFFERED STREAM"`
	TimeoutInMillis       *int32   `default:"29000"`
	CacheNamespace        string   `cfn:",computed"`
	CacheKeyParameters    []string `cfn:",unordered"`
	RequestParameters     map[string]string
	RequestTemplates      map[string]string
	IntegrationResponses  []integrationResponse `sdk:"-" by:"StatusCode"`
}

type integrationResponse struct {
	StatusCode         string `cfn:",required"`
	SelectionPattern   string
	ContentHandling    string `oneof:"CONVERT_TO_BINARY CONVERT_TO_TEXT"`
	ResponseParameters map[string]string
	ResponseTemplates  map[string]string
}

type methodResponse struct {
	StatusCode         string `cfn:",required"`
	ResponseModels     map[string]string
	ResponseParameters map[string]bool
}

type methodCall = kit.Call[client, methodProperties]

func method() kit.Type[client, methodProperties] {
	return kit.Type[client, methodProperties]{
		Facts: kit.Facts{Creation: kit.Refuses, Errors: gateway.Taken()},
		Validate: func(p *methodProperties) error {
			if len(p.methodResponses()) < len(p.MethodResponses) {
				return errors.New("MethodResponses has a StatusCode twice")
			}
			return nil
		},
		Prepare: func(c *methodCall) error {
			if i := c.Props.Integration; i != nil && len(c.Props.integrationResponses()) < len(i.IntegrationResponses) {
				c.Warn("IntegrationResponses has a StatusCode twice. API Gateway keeps one response for each, the last.")
			}
			return nil
		},
		ID: func(c *methodCall) string {
			return kit.JoinID(c.Props.RestApiId, c.Props.ResourceId, c.Props.HttpMethod)
		},
		Create: func(c *methodCall) error {
			return kit.Err(c.Client.PutMethod(c.Ctx, onMethod[apigateway.PutMethodInput](c, kit.WithDefaults(c.Props))))
		},
		Read:     readMethod,
		Update:   writeMethod,
		Settings: []kit.Setting[client, methodProperties]{{Put: writeMethod}},
		Delete: func(c *methodCall) error {
			return kit.Err(c.Client.DeleteMethod(c.Ctx, onMethod[apigateway.DeleteMethodInput](c, nil)))
		},
	}
}

// onMethod returns an input that has the values of source, and names the method.
func onMethod[I any](c *methodCall, source any) *I {
	in := new(I)
	kit.Mirror(in, source)
	kit.Mirror(in, struct{ RestApiId, ResourceId, HttpMethod string }{c.Part(0), c.Part(1), strings.ToUpper(c.Part(2))})
	return in
}

func (p *methodProperties) methodResponses() map[string]methodResponse {
	return kit.Keyed(p.MethodResponses, func(r methodResponse) string { return r.StatusCode })
}

func (p *methodProperties) integrationResponses() map[string]integrationResponse {
	return kit.Keyed(kit.Or(p.Integration, integration{}).IntegrationResponses, func(r integrationResponse) string { return r.StatusCode })
}

func readMethod(c *methodCall) (*methodProperties, error) {
	out, err := c.Client.GetMethod(c.Ctx, onMethod[apigateway.GetMethodInput](c, nil))
	if err != nil {
		return nil, err
	}
	p := kit.To[*methodProperties](out)
	p.RestApiId, p.ResourceId, p.HttpMethod = c.Part(0), c.Part(1), c.Part(2)
	if strings.EqualFold(p.AuthorizationType, c.Props.AuthorizationType) {
		p.AuthorizationType = c.Props.AuthorizationType
	}
	for _, code := range kit.Keys(out.MethodResponses) {
		p.MethodResponses = append(p.MethodResponses, kit.To[methodResponse](out.MethodResponses[code]))
	}
	live := out.MethodIntegration
	if live == nil {
		return p, nil
	}
	p.Integration = kit.To[*integration](live)
	p.Integration.IntegrationHttpMethod, p.Integration.TimeoutInMillis = kit.To[string](live.HttpMethod), kit.Optional(live.TimeoutInMillis)
	if want := c.Props.Integration; want != nil && want.Type == "MOCK" && live.Type == "MOCK" {
		// A mock calls nothing, so API Gateway drops these.
		p.Integration.IntegrationHttpMethod, p.Integration.Uri = want.IntegrationHttpMethod, want.Uri
	}
	for _, code := range kit.Keys(live.IntegrationResponses) {
		p.Integration.IntegrationResponses = append(p.Integration.IntegrationResponses, kit.To[integrationResponse](live.IntegrationResponses[code]))
	}
	return p, nil
}
