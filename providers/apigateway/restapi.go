package apigateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"updraft/providers"
	"updraft/providers/compare"
	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

type restAPIProperties struct {
	Name                      string `cfn:",computed"`
	Description               string
	ApiKeySourceType          string   `sdk:"ApiKeySource" default:"HEADER" oneof:"HEADER AUTHORIZER"`
	BinaryMediaTypes          []string `cfn:",unordered"`
	DisableExecuteApiEndpoint *bool    `default:"false"`
	EndpointAccessMode        string
	EndpointConfiguration     *endpointConfiguration
	MinimumCompressionSize    *int32 `range:"0 10485760"`
	Policy                    kit.Document
	SecurityPolicy            string        `cfn:",computed"`
	CloneFrom                 string        `cfn:",writeonly"`
	Body                      any           `cfn:",writeonly"`
	BodyS3Location            *bodyLocation `cfn:",writeonly"`
	Parameters                kit.Document  `cfn:",writeonly"`
	Mode                      string        `cfn:",writeonly" oneof:"overwrite merge"`
	FailOnWarnings            *bool         `cfn:",writeonly"`
	Tags                      kit.Tags
}

type endpointConfiguration struct {
	Types          []string `oneof:"EDGE REGIONAL PRIVATE"`
	IpAddressType  string   `cfn:",computed"`
	VpcEndpointIds []string `cfn:",unordered"`
}

type bodyLocation struct {
	gateway.Object
	ETag string
}

type restAPICall = kit.Call[client, restAPIProperties]

func restAPI() kit.Type[client, restAPIProperties] {
	return kit.Type[client, restAPIProperties]{
		Facts: kit.Facts{
			Creation: kit.Mints,
			Name:     &kit.Name{Property: "Name", Max: 1024, Shared: true},
			Poll:     kit.Poll{Every: 5 * time.Second, Timeout: time.Hour, Optional: true},
		},
		Validate: func(p *restAPIProperties) error {
			if len(p.endpoint().Types) > 1 {
				return errors.New("EndpointConfiguration.Types may have only one type")
			}
			return cmp.Or(p.definition().Validate(), kit.Err(p.parameters()))
		},
		Find:     findRestAPI,
		Describe: func(c *restAPICall) { c.Attr("RestApiId", c.ID) },
		Create:   createRestAPI,
		Read:     readRestAPI,
		Update:   updateRestAPI,
		Settings: []kit.Setting[client, restAPIProperties]{{On: definitionProperties(), Put: putDefinition, Wait: true}},
		Delete:   deleteRestAPI,
		Status:   restAPIStatus,
		Tagging:  tagging[restAPIProperties](func(o *kit.Operation) string { return "/restapis/" + o.ID }),
	}
}

func (p *restAPIProperties) definition() gateway.Definition {
	if at := p.BodyS3Location; at != nil {
		return gateway.Definition{Body: p.Body, Object: &at.Object, ETag: at.ETag}
	}
	return gateway.Definition{Body: p.Body}
}

func (p *restAPIProperties) parameters() (map[string]string, error) {
	if p.Parameters == "" {
		return nil, nil
	}
	values, ok := p.Parameters.Value().(map[string]any)
	texts := map[string]string{}
	for name, value := range values {
		texts[name] = kit.To[string](value)
		ok = ok && (texts[name] != "" || value == "")
	}
	if !ok {
		return nil, errors.New("Parameters must be a map of single values")
	}
	return texts, nil
}

func (p *restAPIProperties) endpoint() endpointConfiguration {
	return kit.Or(p.EndpointConfiguration, endpointConfiguration{})
}

// endpointType is the type that p asks for, or "". A definition's parameters can give it too.
func (p *restAPIProperties) endpointType() string {
	parameters, _ := p.parameters()
	return cmp.Or(strings.Join(p.endpoint().Types, ""), parameters["endpointConfigurationTypes"])
}

// defaultEndpointType minds that only the commercial partition has edge locations for APIs.
func defaultEndpointType(o *kit.Operation) string {
	if o.Partition == "aws" {
		return "EDGE"
	}
	return "REGIONAL"
}

// mediaTypes takes "~1" for a slash, which is how CloudFormation documents the property.
func (p *restAPIProperties) mediaTypes() []string {
	var plain []string
	for _, mediaType := range p.BinaryMediaTypes {
		plain = append(plain, strings.ReplaceAll(mediaType, "~1", "/"))
	}
	return plain
}

func findRestAPI(c *restAPICall) (string, error) {
	found, err := gateway.Search(func(position *string) ([]types.RestApi, *string, error) {
		out, err := c.Client.GetRestApis(c.Ctx, &apigateway.GetRestApisInput{Limit: new(pageSize), Position: position})
		if err != nil {
			return nil, nil, err
		}
		return out.Items, out.Position, nil
	}, func(api types.RestApi) bool { return c.Owner != "" && api.Tags[providers.OwnerTag] == c.Owner })
	if found == nil {
		return "", err
	}
	return aws.ToString(found.Id), nil
}

// createRestAPI leaves a definition to putDefinition. ImportRestApi would save a call, but takes no tag to find
// the API by, and is allowed once in 30 seconds for an edge endpoint.
func createRestAPI(c *restAPICall) error {
	in := kit.To[*apigateway.CreateRestApiInput](c.Props)
	in.BinaryMediaTypes = c.Props.mediaTypes()
	if kind := c.Props.endpointType(); kind != "" {
		in.EndpointConfiguration = cmp.Or(in.EndpointConfiguration, &types.EndpointConfiguration{})
		in.EndpointConfiguration.Types = []types.EndpointType{types.EndpointType(kind)}
	}
	out, err := c.Client.CreateRestApi(c.Ctx, in)
	if err != nil {
		return err
	}
	c.Created(aws.ToString(out.Id))
	c.Attr("RootResourceId", out.RootResourceId)
	settleIfAvailable(c, out.ApiStatus)
	return nil
}

func settleIfAvailable(c *restAPICall, status types.ApiStatus) {
	if status == "" || status == types.ApiStatusAvailable {
		c.Settled()
	}
}

func getRestAPI(c *restAPICall) (*apigateway.GetRestApiOutput, error) {
	return c.Client.GetRestApi(c.Ctx, &apigateway.GetRestApiInput{RestApiId: &c.ID})
}

func restAPIStatus(c *restAPICall) (kit.Status, error) {
	switch out, err := getRestAPI(c); {
	case err != nil:
		return 0, err
	case out.ApiStatus == types.ApiStatusFailed:
		return 0, kit.Failf("API Gateway could not apply the change: %s", aws.ToString(out.ApiStatusMessage))
	case out.ApiStatus == types.ApiStatusPending, out.ApiStatus == types.ApiStatusUpdating:
		return kit.Busy, nil
	}
	return kit.Ready, nil
}

// liveRestAPI takes a reply that describes the API, and notes the root resource.
func liveRestAPI(c *restAPICall, reply any) *restAPIProperties {
	if root := kit.To[types.RestApi](reply).RootResourceId; root != nil {
		c.Attr("RootResourceId", root)
	}
	p := kit.To[*restAPIProperties](reply)
	// The policy comes back escaped, like the inside of a JSON string.
	var plain string
	if json.Unmarshal([]byte(`"`+p.Policy+`"`), &plain) == nil {
		p.Policy = kit.Document(plain)
	}
	// API Gateway expands the shorthand for the API's own ARN.
	expanded := strings.ReplaceAll(string(c.Props.Policy), `"execute-api:/`, `"`+c.ARN("execute-api", c.ID)+"/")
	if expanded != "" && p.Policy != "" && compare.Policies(kit.Document(expanded).Value(), p.Policy.Value()) {
		p.Policy = c.Props.Policy
	}
	return p
}

func readRestAPI(c *restAPICall) (*restAPIProperties, error) {
	out, err := getRestAPI(c)
	if err != nil {
		return nil, err
	}
	p, want := liveRestAPI(c, out), c.Props
	declared := want.mediaTypes()
	if want.definition().Given() {
		p.leaveToDefinition(c)
		p.BinaryMediaTypes = slices.DeleteFunc(p.BinaryMediaTypes, func(each string) bool { return !slices.Contains(declared, each) })
	}
	for index, mediaType := range p.BinaryMediaTypes {
		if at := slices.Index(declared, mediaType); at >= 0 {
			p.BinaryMediaTypes[index] = want.BinaryMediaTypes[at]
		}
	}
	if len(want.endpoint().Types) == 0 && p.endpointType() == cmp.Or(want.endpointType(), defaultEndpointType(c.Operation)) {
		p.EndpointConfiguration.Types = nil
	}
	return p, nil
}

// leaveToDefinition drops what the template does not declare and its definition may have set.
func (p *restAPIProperties) leaveToDefinition(c *restAPICall) {
	for property, drop := range map[string]func(){
		"Description":               func() { p.Description = "" },
		"ApiKeySourceType":          func() { p.ApiKeySourceType = "" },
		"DisableExecuteApiEndpoint": func() { p.DisableExecuteApiEndpoint = nil },
		"EndpointAccessMode":        func() { p.EndpointAccessMode = "" },
		"MinimumCompressionSize":    func() { p.MinimumCompressionSize = nil },
		"Policy":                    func() { p.Policy = "" },
	} {
		if !c.Declares(property) {
			drop()
		}
	}
	if p.EndpointConfiguration != nil {
		p.EndpointConfiguration.VpcEndpointIds = slices.DeleteFunc(p.EndpointConfiguration.VpcEndpointIds, func(id string) bool {
			return !slices.Contains(c.Props.endpoint().VpcEndpointIds, id)
		})
	}
}

// deleteRestAPI waits its turn: an account may delete one API in 30 seconds, so the SDK's quick retries are wasted.
func deleteRestAPI(c *restAPICall) error {
	_, err := c.Client.DeleteRestApi(c.Ctx, &apigateway.DeleteRestApiInput{RestApiId: &c.ID}, func(options *apigateway.Options) {
		options.Retryer = aws.NopRetryer{}
	})
	if throttled(err) {
		return kit.ErrPending
	}
	c.Settled()
	return err
}
