package apigateway

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"updraft/providers/internal/kit"
)

func definitionProperties() []string {
	return []string{"Body", "BodyS3Location", "Parameters", "Mode", "FailOnWarnings"}
}

func (p *restAPIProperties) scalars() []scalar {
	return []scalar{
		{"Name", "/name", p.Name},
		{"Description", "/description", p.Description},
		{"ApiKeySourceType", "/apiKeySource", p.ApiKeySourceType},
		{"DisableExecuteApiEndpoint", "/disableExecuteApiEndpoint", p.DisableExecuteApiEndpoint},
		{"MinimumCompressionSize", "/minimumCompressionSize", p.MinimumCompressionSize},
		{"Policy", "/policy", p.Policy},
		{"SecurityPolicy", "/securityPolicy", p.SecurityPolicy},
		{"EndpointAccessMode", "/endpointAccessMode", p.EndpointAccessMode},
		{"EndpointConfiguration.IpAddressType", "/endpointConfiguration/ipAddressType", p.endpoint().IpAddressType},
	}
}

// withResets fills in the defaults that depend on the kind of endpoint. An API keeps the name that it has.
func withResets(c *restAPICall, live *restAPIProperties) *restAPIProperties {
	want, endpoint := *c.Props, c.Props.endpoint()
	kind := cmp.Or(want.endpointType(), defaultEndpointType(c.Operation))
	security, addresses := "TLS_1_0", "ipv4"
	if kind == "PRIVATE" {
		security, addresses = "TLS_1_2", "dualstack"
	}
	endpoint.Types, endpoint.IpAddressType = []string{kind}, cmp.Or(endpoint.IpAddressType, addresses)
	want.EndpointConfiguration, want.SecurityPolicy = &endpoint, cmp.Or(want.SecurityPolicy, security)
	if !c.Declares("Name") {
		want.Name = live.Name
	}
	return &want
}

// restAPIPatch takes live to the template, in the properties that due selects.
func restAPIPatch(c *restAPICall, live *restAPIProperties, due func(properties ...string) bool) patch {
	var p patch
	want, have := withResets(c, live), live.scalars()
	if from, to := live.endpointType(), want.endpointType(); from != to && due("EndpointConfiguration.Types") {
		p.replace("/endpointConfiguration/types/"+from, to)
	}
	for index, s := range want.scalars() {
		if due(s.property) && s.text() != have[index].text() {
			p.replace(s.path, s.text())
		}
	}
	add, remove := against(c, live.BinaryMediaTypes, (*restAPIProperties).mediaTypes)
	for _, mediaType := range add {
		p.add(types.OpAdd, "/binaryMediaTypes/"+escape(mediaType), nil)
	}
	for _, mediaType := range remove {
		if due("BinaryMediaTypes") {
			p.remove("/binaryMediaTypes/" + escape(mediaType))
		}
	}
	add, remove = against(c, live.endpoint().VpcEndpointIds, func(p *restAPIProperties) []string { return p.endpoint().VpcEndpointIds })
	if due("EndpointConfiguration.VpcEndpointIds") {
		p.members("/endpointConfiguration/vpcEndpointIds", add, remove)
	}
	return p
}

// sendRestAPIPatch returns the API's status afterwards, which is status if there is nothing to send.
func sendRestAPIPatch(c *restAPICall, p patch, status types.ApiStatus) (types.ApiStatus, error) {
	if len(p) == 0 {
		return status, nil
	}
	out, err := c.Client.UpdateRestApi(c.Ctx, &apigateway.UpdateRestApiInput{RestApiId: &c.ID, PatchOperations: p})
	if err != nil {
		return "", err
	}
	return out.ApiStatus, nil
}

func updateRestAPI(c *restAPICall) error {
	if c.Props.CloneFrom != c.Old.CloneFrom {
		c.Warn("CloneFrom only counts when an API is created, so its change does nothing.")
	}
	out, err := getRestAPI(c)
	if err != nil {
		return err
	}
	if out.ApiStatus == types.ApiStatusUpdating {
		return kit.ErrPending
	}
	status, err := sendRestAPIPatch(c, restAPIPatch(c, liveRestAPI(c, out), c.Changed), out.ApiStatus)
	if err != nil {
		return err
	}
	// What the template no longer sets, the definition may: it has to be put again, unless that is coming anyway.
	removed := slices.ContainsFunc(c.Props.scalars(), func(s scalar) bool { return c.Changed(s.property) && !c.Declares(s.property) })
	if (removed || c.Changed("BinaryMediaTypes", "EndpointConfiguration.VpcEndpointIds")) &&
		c.Props.definition().Given() && !c.Changed(definitionProperties()...) {
		if status == types.ApiStatusUpdating {
			return kit.ErrPending
		}
		return putDefinition(c)
	}
	settleIfAvailable(c, status)
	return nil
}

// putDefinition imports the definition, and then restores the template's own properties, which an overwrite
// clears. That is what CloudFormation does when Mode is absent.
func putDefinition(c *restAPICall) error {
	definition := c.Props.definition()
	if !definition.Given() {
		if c.Old.definition().Given() {
			c.Warn("The API's definition was removed from the template. The resources and methods that it made stay.")
		}
		c.Settled()
		return nil
	}
	body, err := definition.Text(c.Operation)
	if err != nil {
		return err
	}
	parameters, _ := c.Props.parameters()
	out, err := c.Client.PutRestApi(c.Ctx, &apigateway.PutRestApiInput{
		RestApiId: &c.ID, Body: body, Parameters: parameters, FailOnWarnings: aws.ToBool(c.Props.FailOnWarnings),
		Mode: cmp.Or(types.PutMode(c.Props.Mode), types.PutModeOverwrite),
	})
	if err != nil {
		return err
	}
	for _, warning := range out.Warnings {
		c.Warn("API Gateway says of the definition: %s", warning)
	}
	status, err := sendRestAPIPatch(c, restAPIPatch(c, liveRestAPI(c, out), c.Declares), out.ApiStatus)
	if err == nil {
		settleIfAvailable(c, status)
	}
	return err
}
