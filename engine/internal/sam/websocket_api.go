package sam

import (
	"maps"
	"strings"
)

const webSocketShape = `AccessLogSettings:map ApiKeySelectionExpression Auth DefaultRouteSettings:map Description DisableExecuteApiEndpoint
	DisableSchemaValidation Domain FailOnWarnings IpAddressType Name PropagateTags:bool Routes:=map! RouteSelectionExpression!
	RouteSettings:map StageName:string StageVariables:map Tags:=map`

const webSocketGlobals = `AccessLogSettings ApiKeySelectionExpression DefaultRouteSettings DisableExecuteApiEndpoint DisableSchemaValidation
	Domain FailOnWarnings IpAddressType PropagateTags RouteSelectionExpression RouteSettings StageVariables Tags`

const connectRoute = "$connect"

func expandWebSocketAPI(r *resource) {
	f := r.properties
	tags := copyOf(f.get("Tags"))
	maps.Copy(tags, createdBy("websocketapi"))
	properties := f.pick(`ApiKeySelectionExpression Description DisableExecuteApiEndpoint DisableSchemaValidation FailOnWarnings
		IpAddressType RouteSelectionExpression`)
	properties["Name"], properties["ProtocolType"], properties["Tags"] = firstSet(f.get("Name"), r.id), "WEBSOCKET", tags
	r.addMain(r.id, "AWS::ApiGatewayV2::Api", properties)

	if f.get("StageName") == defaultRoute {
		f.fail("StageName", "cannot be $default, which only an HTTP API has; choose another name, or remove it")
	}
	tags = copyOf(r.propagatedTags())
	maps.Copy(tags, createdBy("websocketapi"))
	stageID := r.addV2Stage("default", "DefaultStage", tags)
	r.addV2Domain(stageID, tags)
	routes, auth := f.at("Routes"), r.webSocketAuth()
	if len(routes.m) == 0 {
		f.fail("Routes", "is empty; add a route, such as $default")
	}
	for _, key := range keys(routes.m) {
		// A stage takes settings only for routes that exist.
		if id := r.addWebSocketRoute(routes, key, auth); f.has("RouteSettings") {
			dependOn(r.edit(stageID), id)
		}
	}
}

// addWebSocketRoute generates a route with its integration and permission, and returns its id.
func (r *resource) addWebSocketRoute(routes fields, key string, auth object) string {
	f := routes.entry(key, `ApiKeyRequired FunctionArn! IntegrationTimeout ModelSelectionExpression OperationName RequestModels
		RequestParameters RouteResponseSelectionExpression`)
	name := alphanumeric(key)
	if name == "" || name != key && key != connectRoute && key != "$disconnect" && key != defaultRoute {
		routes.fail(key, "has a name that is not only letters and digits, nor $connect, $disconnect or $default; rename it")
		return ""
	}
	id := r.id + strings.ToUpper(name[:1]) + strings.ToLower(name[1:])
	route := f.pick("ApiKeyRequired ModelSelectionExpression OperationName RequestModels RequestParameters RouteResponseSelectionExpression")
	route["ApiId"], route["RouteKey"], route["Target"] = ref(r.id), key, join("/", "integrations", ref(id+"Integration"))
	if key == connectRoute {
		maps.Copy(route, auth)
	} else if f.has("RequestParameters") {
		f.fail("RequestParameters", "is only for the $connect route, which alone has an HTTP request; remove it")
	}
	r.add(id+"Route", "AWS::ApiGatewayV2::Route", route)
	r.add(id+"Integration", "AWS::ApiGatewayV2::Integration", object{
		"ApiId": ref(r.id), "IntegrationType": "AWS_PROXY", "TimeoutInMillis": f.get("IntegrationTimeout"),
		"IntegrationUri": subWith(invocationURI(anyPartition, "FunctionArn"), f.pick("FunctionArn")),
	})
	start, stage := regionalARN(anyPartition, "execute-api")+"${"+r.id+".ApiId}/", firstSet(r.properties.get("StageName"), "default")
	source := sub(start + asString(stage) + "/" + key)
	if !isString(stage) {
		source = subWith(start+"${__StageName__}/"+key, object{"__StageName__": stage})
	}
	r.addPermission(id+"Permission", f.get("FunctionArn"), "apigateway.amazonaws.com", object{"SourceArn": source})
	return id + "Route"
}

// webSocketAuth generates any authorizer, and returns what the $connect route needs to use it.
func (r *resource) webSocketAuth() object {
	auth := r.properties.open("Auth", "AuthArn AuthType! IdentitySource InvokeRole Name PayloadFormatVersion:ignored")
	if !auth.exists() {
		return nil
	}
	if !r.properties.at("Routes").has(connectRoute) {
		auth.fail("", "applies to the $connect route, which the API lacks; add that route")
	}
	kind := auth.oneOf("AuthType", "AWS_IAM", "CUSTOM", "NONE")
	if kind != "CUSTOM" {
		if kind != "" && len(auth.m) > 1 {
			auth.fail("AuthType", "takes other settings only if it is CUSTOM; remove them")
		}
		return object{"AuthorizationType": kind}
	}
	if !auth.has("AuthArn") {
		auth.fail("AuthArn", "is required when AuthType is CUSTOM; give the ARN of the authorizer's function")
	}
	id := r.id + "ConnectAuthorizer"
	authorizer := auth.pick("IdentitySource InvokeRole>AuthorizerCredentialsArn")
	authorizer["ApiId"], authorizer["AuthorizerType"], authorizer["Name"] = ref(r.id), "REQUEST", firstSet(auth.get("Name"), id)
	authorizer["AuthorizerUri"] = subWith(invocationURI(anyPartition, "AuthArn"), auth.pick("AuthArn"))
	r.add(id, "AWS::ApiGatewayV2::Authorizer", authorizer)
	if !auth.has("InvokeRole") {
		r.permitAuthorizer(r.id+"AuthorizerPermission", anyPartition, auth.get("AuthArn"))
	}
	return object{"AuthorizationType": kind, "AuthorizerId": ref(id)}
}
