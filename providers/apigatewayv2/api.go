package apigatewayv2

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2/types"

	"updraft/providers"
	"updraft/providers/internal/cors"
	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

type apiProperties struct {
	Name                      string  `cfn:",computed"`
	ProtocolType              string  `cfn:",computed" oneof:"HTTP WEBSOCKET"`
	Description               *string `default:""`
	Version                   *string `default:""`
	RouteSelectionExpression  string  `default:"$request.method $request.path"`
	ApiKeySelectionExpression string  `default:"$request.header.x-api-key"`
	IpAddressType             string  `default:"ipv4" oneof:"ipv4 dualstack"`
	DisableExecuteApiEndpoint *bool   `default:"false"`
	DisableSchemaValidation   *bool   `default:"false" cfn:",writeonly"`
	CorsConfiguration         *corsConfiguration
	Target                    string        `cfn:",writeonly"`
	RouteKey                  string        `cfn:",writeonly" default:"$default"`
	CredentialsArn            *string       `cfn:",writeonly" default:""`
	Body                      any           `cfn:",writeonly"`
	BodyS3Location            *bodyLocation `cfn:",writeonly"`
	BasePath                  string        `cfn:",writeonly" oneof:"ignore prepend split"`
	FailOnWarnings            *bool         `cfn:",writeonly"`
	Tags                      kit.TagMap
}

type corsConfiguration struct {
	AllowOrigins     []string `cfn:",unordered"`
	AllowMethods     []string `cfn:",unordered"`
	AllowHeaders     []string `cfn:",unordered"`
	ExposeHeaders    []string `cfn:",unordered"`
	AllowCredentials *bool    `default:"false"`
	MaxAge           *int32   `default:"0" range:"-1 86400"`
}

type bodyLocation struct {
	gateway.Object
	Etag string
}

type apiCall = kit.Call[client, apiProperties]

func api() kit.Type[client, apiProperties] {
	return kit.Type[client, apiProperties]{
		Facts: kit.Facts{
			Creation: kit.Mints,
			Name:     &kit.Name{Property: "Name", Max: 128, Shared: true},
			Poll:     kit.Poll{Every: 100 * time.Millisecond},
		},
		Validate: func(p *apiProperties) error {
			if p.ProtocolType == "" && !p.definition().Given() && p.Target == "" {
				return errors.New("ProtocolType is required, unless there is a Body, a BodyS3Location or a Target")
			}
			return p.definition().Validate()
		},
		Find: findAPI,
		Describe: func(c *apiCall) {
			c.Attr("ApiId", c.ID)
			c.Attr("ExecuteApiArn", c.ARN("execute-api", c.ID))
		},
		Create: func(c *apiCall) error {
			in := kit.To[*apigatewayv2.CreateApiInput](c.Props)
			in.ProtocolType = cmp.Or(in.ProtocolType, types.ProtocolTypeHttp)
			out, err := c.Client.CreateApi(c.Ctx, in)
			if err == nil {
				c.Created(aws.ToString(out.ApiId))
				c.Attr("ApiEndpoint", out.ApiEndpoint)
			}
			return err
		},
		Read:     readAPI,
		Update:   updateAPI,
		Settings: []kit.Setting[client, apiProperties]{{On: definitionProperties(), Put: reimport}},
		Delete: func(c *apiCall) error {
			return kit.Err(c.Client.DeleteApi(c.Ctx, &apigatewayv2.DeleteApiInput{ApiId: &c.ID}))
		},
		Tagging: apiTagging(),
	}
}

func apiTagging() kit.Tagging[client, apiProperties] {
	return tagging[apiProperties](func(o *kit.Operation) string { return "/apis/" + o.ID })
}

func definitionProperties() []string {
	return []string{"Body", "BodyS3Location", "BasePath", "FailOnWarnings"}
}

func (p *apiProperties) definition() gateway.Definition {
	if at := p.BodyS3Location; at != nil {
		return gateway.Definition{Body: p.Body, Object: &at.Object, ETag: at.Etag}
	}
	return gateway.Definition{Body: p.Body}
}

func findAPI(c *apiCall) (string, error) {
	found, err := gateway.Search(func(token *string) ([]types.Api, *string, error) {
		out, err := c.Client.GetApis(c.Ctx, &apigatewayv2.GetApisInput{MaxResults: new(pageSize), NextToken: token})
		if err != nil {
			return nil, nil, err
		}
		return out.Items, out.NextToken, nil
	}, func(api types.Api) bool { return c.Owner != "" && api.Tags[providers.OwnerTag] == c.Owner })
	if found == nil {
		return "", err
	}
	return aws.ToString(found.ApiId), nil
}

func readAPI(c *apiCall) (*apiProperties, error) {
	out, err := c.Client.GetApi(c.Ctx, &apigatewayv2.GetApiInput{ApiId: &c.ID})
	if err != nil {
		return nil, err
	}
	c.Attr("ApiEndpoint", out.ApiEndpoint)
	p, want := kit.To[*apiProperties](out), c.Props
	if want.RouteSelectionExpression == "" && p.RouteSelectionExpression == "${request.method} ${request.path}" {
		p.RouteSelectionExpression = ""
	}
	if got, declared := p.CorsConfiguration, want.CorsConfiguration; got != nil && declared != nil {
		cors.Respell(got.AllowHeaders, declared.AllowHeaders)
		cors.Respell(got.ExposeHeaders, declared.ExposeHeaders)
		cors.Respell(got.AllowMethods, declared.AllowMethods)
	}
	if want.definition().Given() {
		p.leaveToDefinition(c)
	}
	return p, nil
}

// leaveToDefinition drops what the template does not declare and its definition may have set.
func (p *apiProperties) leaveToDefinition(c *apiCall) {
	for property, drop := range map[string]func(){
		"Description":               func() { p.Description = nil },
		"Version":                   func() { p.Version = nil },
		"CorsConfiguration":         func() { p.CorsConfiguration = nil },
		"DisableExecuteApiEndpoint": func() { p.DisableExecuteApiEndpoint = nil },
	} {
		if !c.Declares(property) {
			drop()
		}
	}
	for key := range p.Tags {
		if _, declared := c.Props.Tags[key]; !declared && key != providers.OwnerTag {
			delete(p.Tags, key)
		}
	}
}

func updateAPI(c *apiCall) error {
	warnOfKept(c.Operation, "Target")
	in := kit.To[*apigatewayv2.UpdateApiInput](c.Props)
	in.ApiId = &c.ID
	if !c.Declares("Target") {
		in.RouteKey, in.CredentialsArn = nil, nil // They belong to the route and integration that Target makes.
	}
	if removed(c.Operation, "CorsConfiguration") {
		in.CorsConfiguration = nil
		if _, err := c.Client.DeleteCorsConfiguration(c.Ctx, &apigatewayv2.DeleteCorsConfigurationInput{ApiId: &c.ID}); err != nil && !kit.IsNotFound(err) {
			return err
		}
	}
	if _, err := c.Client.UpdateApi(c.Ctx, in); err != nil {
		return err
	}
	// What the template no longer sets, the definition may.
	if c.Props.definition().Given() && !c.Changed(definitionProperties()...) &&
		slices.ContainsFunc(setByDefinition(), func(path string) bool { return removed(c.Operation, path) }) {
		return reimport(c)
	}
	return nil
}

func setByDefinition() []string {
	return []string{"Name", "Description", "Version", "CorsConfiguration", "DisableExecuteApiEndpoint", "IpAddressType"}
}

// reimport puts the definition, and then restores the template's own properties and tags, which it overwrites.
// An API is made by CreateApi even so, because ImportApi takes no tag to find it by.
func reimport(c *apiCall) error {
	definition := c.Props.definition()
	if !definition.Given() {
		if c.Old.definition().Given() {
			c.Warn("The API's definition was removed from the template. The routes and integrations that it made stay.")
		}
		return nil
	}
	if c.Creating() && c.State["journaled"] == "" {
		c.State["journaled"] = "id" // The id must be on record before the ownership tag can be lost.
		return kit.ErrPending
	}
	body, err := definition.Text(c.Operation)
	if err != nil {
		return err
	}
	out, err := c.Client.ReimportApi(c.Ctx, &apigatewayv2.ReimportApiInput{
		ApiId: &c.ID, Body: aws.String(string(body)), Basepath: kit.Optional(c.Props.BasePath), FailOnWarnings: c.Props.FailOnWarnings,
	})
	if err != nil {
		return err
	}
	for _, warning := range out.Warnings {
		c.Warn("API Gateway says of the definition: %s", warning)
	}
	if tags := c.Tags(); slices.ContainsFunc(kit.Keys(tags), func(key string) bool { return out.Tags[key] != tags[key] || tags[key] == "" }) {
		if err := apiTagging().Add(c, tags); err != nil {
			return err
		}
	}
	if !c.Declares(setByDefinition()...) {
		return nil
	}
	in := kit.To[*apigatewayv2.UpdateApiInput](kit.WithoutResets(c))
	if in.ApiId = &c.ID; !c.Declares("Name") {
		in.Name = nil // The definition's title is the name.
	}
	return kit.Err(c.Client.UpdateApi(c.Ctx, in))
}
