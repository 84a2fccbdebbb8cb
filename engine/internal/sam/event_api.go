package sam

import (
	"maps"
	"regexp"
	"strconv"
	"strings"

	"updraft/events"
)

const (
	apiEventShape             = "Auth Method:=string! Path:=string! RestApiId "
	functionAPIEventShape     = apiEventShape + "RequestModel RequestParameters:=list ResponseTransferMode TimeoutInMillis"
	stateMachineAPIEventShape = apiEventShape + "UnescapeMappingTemplate:=bool"
)

// restRoute is an event's route in a REST API.
type restRoute struct {
	event
	api          *api
	path, method string
	auth         fields
}

// expandAPIEvent adds a route to a REST API, for a function or a state machine.
func expandAPIEvent(e event) {
	a, apiID := e.api("RestApiId", "Api")
	route := restRoute{e, a, e.routePath(), e.method(), e.open("Auth",
		"ApiKeyRequired:bool AuthorizationScopes:=list Authorizer:=string InvokeRole OverrideApiAuth:=bool ResourcePolicy")}
	if a == nil || route.path == "" || route.method == "" {
		return
	}
	var operation object
	if e.target.isFunction() {
		e.target.permit(e.id+"Permission"+a.stageSuffix("Stage", ""), "apigateway.amazonaws.com",
			object{"SourceArn": routeARN(e.r.in.Partition, apiID, methodPattern(route.method)+pathPattern(route.path))})
		operation = route.callFunction()
	} else {
		operation = route.startExecution()
	}
	if first := a.claim(e, route.path, route.method); a.generated && !first {
		e.refuseRepeatedRoute(a)
	} else if a.generated || a.properties.is("MergeDefinitions") && a.isEditable() {
		route.write(operation)
	} else {
		route.override()
	}
}

// routePath returns the event's Path, or "" if it has none or after an error.
func (e event) routePath() string {
	path := e.text("Path")
	if e.get("Path") == "" {
		e.fail("Path", "is empty; write / for the root")
	} else if path != "" && path != defaultRoute && !strings.HasPrefix(path, "/") {
		e.warn("Path", events.CodeAmbiguousValue, "does not start with a slash, so the route may lack the permission to call its target; add one")
	}
	return path
}

// method returns the key of the event's Method in the document, or "" after an error.
func (e event) method() string {
	method := methodKey(e.text("Method"))
	if e.has("Method") && !isMethod(method) {
		e.fail("Method", "is not an HTTP method; use one of any, %s", strings.Join(httpMethods(), ", "))
		return ""
	}
	return method
}

func (route restRoute) callFunction() object {
	partition, shared := route.r.in.Partition, route.api.properties.at("Auth")
	integration, uri := route.pick("TimeoutInMillis>timeoutInMillis"), invocationURI(partition, route.target.variable)
	if route.filled("ResponseTransferMode").oneOf("ResponseTransferMode", "BUFFERED", "RESPONSE_STREAM") == "RESPONSE_STREAM" {
		integration["responseTransferMode"] = "STREAM"
		uri = strings.NewReplacer("2015-03-31", "2021-11-15", "/invocations", "/response-streaming-invocations").Replace(uri)
	}
	integration["type"], integration["httpMethod"], integration["uri"] = "aws_proxy", "POST", onlyIf(route.r.condition(), sub(uri))
	if route.auth.text("Authorizer") == "AWS_IAM" || len(route.auth.m) == 0 && shared.text("DefaultAuthorizer") == "AWS_IAM" {
		role := any("CALLER_CREDENTIALS")
		for _, auth := range []fields{shared, route.auth} {
			if given, has := auth.m["InvokeRole"]; has {
				role = given
			}
		}
		if role == "CALLER_CREDENTIALS" {
			role = "arn:" + partition + ":iam::*:user/*"
		}
		if isSet(role) && role != "NONE" {
			integration["credentials"] = role
		}
	} else if route.auth.get("InvokeRole") != "NONE" {
		route.auth.ignore("InvokeRole", "SAM reads it only beside Authorizer: AWS_IAM; add that here, or remove this")
	}
	return object{integrationKey: integration, "responses": object{}}
}

func (route restRoute) startExecution() object {
	route.auth.ignore("InvokeRole", "the API starts a state machine with a role that SAM generates; remove it")
	input := `$util.escapeJavaScript($input.json('$'))`
	if route.is("UnescapeMappingTemplate") {
		input += `.replaceAll("\\'","'")`
	}
	return object{
		"responses": object{"200": object{"description": "OK"}, "400": object{"description": "Bad Request"}},
		integrationKey: object{
			"type": "aws", "httpMethod": "POST", "credentials": route.addStarterRole("apigateway"),
			"uri":              onlyIf(route.r.condition(), sub("arn:"+anyPartition+":apigateway:${AWS::Region}:states:action/StartExecution")),
			"requestTemplates": object{"application/json": sub(`{"input": "` + input + `", "stateMachineArn": "${` + route.target.variable + `}"}`)},
			"responses":        object{"200": object{"statusCode": "200"}, "400": object{"statusCode": "400"}},
		},
	}
}

// write puts the operation into the document, over the keys of any that the user wrote there.
func (route restRoute) write(operation object) {
	route.secure(operation)
	route.addModel(operation)
	route.addParameters(operation)
	paths := child(route.api.body, "paths")
	if paths[route.path] == nil {
		paths[route.path] = object{}
	}
	for _, item := range route.api.pathItems(route.path) {
		merged := object{}
		if item.has(route.method) {
			item.checkKind(route.method, item.get(route.method), "=map")
			merged = copyOf(item.get(route.method))
		}
		maps.Copy(merged, operation)
		item.m[route.method] = onlyIf(route.r.condition(), merged)
	}
	route.addPolicy()
}

// override is all that an event does to a document that the user wrote.
func (route restRoute) override() {
	const why = "SAM does not change an OpenAPI document that you wrote; put the setting in the document, or set MergeDefinitions on the API"
	if route.api.properties.is("MergeDefinitions") {
		route.api.properties.ignore("MergeDefinitions", "DefinitionBody lacks paths or a version, so no event is added to it; complete it")
	}
	for _, key := range []string{"RequestModel", "RequestParameters", "ResponseTransferMode", "TimeoutInMillis"} {
		route.ignore(key, why)
	}
	if !route.auth.is("OverrideApiAuth") || !route.api.isEditable() {
		route.ignore("Auth", why+", or OverrideApiAuth here")
		return
	}
	if len(route.auth.pick("Authorizer ApiKeyRequired ResourcePolicy")) == 0 {
		route.auth.fail("OverrideApiAuth", "has nothing to override with; add Authorizer, ApiKeyRequired or ResourcePolicy")
	}
	operations := route.api.operations(route.path, route.method)
	if len(operations) == 0 {
		route.auth.fail("OverrideApiAuth", "is for a route that the DefinitionBody of %s lacks; add the route there", route.api.id)
	}
	for _, operation := range operations {
		route.secure(operation.m)
	}
	route.addPolicy()
}

func (route restRoute) addPolicy() {
	if route.auth.has("ResourcePolicy") {
		route.api.addResourcePolicy(route.auth, []string{route.path})
	}
}

// secure gives an operation the event's authorizer and API key.
func (route restRoute) secure(operation object) {
	a, auth, shared := route.api, route.auth, route.api.properties.at("Auth")
	if name := auth.text("Authorizer"); name != "" {
		scopes := auth.get("AuthorizationScopes")
		if name == "AWS_IAM" {
			a.defineScheme(name, iamScheme())
		} else if a.knowsAuthorizer(auth, name) && scopes == nil {
			scopes = shared.at("Authorizers").at(name).get("AuthorizationScopes")
		}
		push(operation, "security", requirement(name, scopes))
	} else if isSet(auth.get("AuthorizationScopes")) {
		auth.fail("AuthorizationScopes", "works only with Authorizer; name the authorizer here too")
	}
	switch {
	case !auth.has("ApiKeyRequired"):
	case !auth.isOff("ApiKeyRequired"):
		auth.takenForTrue("ApiKeyRequired")
		a.defineScheme("api_key", apiKeyScheme())
		push(operation, "security", requirement("api_key", nil))
	case !shared.has("ApiKeyRequired"):
		auth.fail("ApiKeyRequired", "can be false only to opt out of the API's ApiKeyRequired, which %s does not set; remove it", a.id)
	default:
		a.keyless[[2]string{route.path, route.method}] = true
		operation["security"] = append([]any{}, asList(operation["security"])...)
	}
}

// knowsAuthorizer refuses an event's Authorizer that the API does not have.
func (a *api) knowsAuthorizer(auth fields, name string) bool {
	shared := a.properties.at("Auth")
	switch {
	case name == "NONE" && !shared.has("DefaultAuthorizer"):
		auth.fail("Authorizer", "can be NONE only to opt out of a DefaultAuthorizer, which %s does not have; remove it", a.id)
	case name != "NONE" && !shared.at("Authorizers").has(name):
		auth.fail("Authorizer", "names %.80s, which is not among the Auth.Authorizers of %s; define it there, or correct the name", name, a.id)
	default:
		return true
	}
	return false
}

func (route restRoute) addModel(operation object) {
	a, request := route.api, route.open("RequestModel", "Model:=string! Required ValidateBody:=bool ValidateParameters:=bool")
	if !request.exists() {
		return
	}
	if !a.properties.at("Models").has(request.text("Model")) {
		request.fail("Model", "is not among the Models of %s; define it there, or correct the name", a.id)
	}
	name, body := strings.ToLower(request.text("Model")), request.pick("Required>required")
	if a.isOpenAPI3() {
		body["content"] = object{"application/json": object{"schema": object{"$ref": "#/components/schemas/" + name}}}
		operation["requestBody"] = body
	} else {
		body["in"], body["name"], body["schema"] = "body", name, object{"$ref": "#/definitions/" + name}
		push(operation, "parameters", body)
	}
	if !request.has("ValidateBody") && !request.has("ValidateParameters") {
		return
	}
	checks := [2]bool{request.is("ValidateBody"), request.is("ValidateParameters")}
	validator := map[[2]bool]string{{true, true}: "body-and-params", {true, false}: "body-only", {false, true}: "params-only", {}: "no-validation"}[checks]
	child(a.body, "x-amazon-apigateway-request-validators")[validator] = object{"validateRequestBody": checks[0], "validateRequestParameters": checks[1]}
	operation["x-amazon-apigateway-request-validator"] = validator
}

var requestParameter = regexp.MustCompile(`^method\.request\.(querystring|path|header)\.(.+)$`)

func (route restRoute) addParameters(operation object) {
	list := route.at("RequestParameters")
	for i, item := range asList(route.get("RequestParameters")) {
		name, settings := asString(item), fields{}
		if entry := list.holding(strconv.Itoa(i), item); len(entry.m) == 1 {
			name = keys(entry.m)[0]
			settings = entry.entry(name, "Caching Required")
		}
		parts := requestParameter.FindStringSubmatch(name)
		if parts == nil {
			list.fail(strconv.Itoa(i), "is not a request parameter; write method.request.header.NAME, or querystring or path, alone or as the one key of a map")
			continue
		}
		parameter := object{"in": strings.TrimSuffix(parts[1], "string"), "name": parts[2], "type": "string", "required": false}
		maps.Copy(parameter, settings.pick("Required>required"))
		push(operation, "parameters", parameter)
		if isSet(settings.get("Caching")) {
			settings.takenForTrue("Caching")
			push(child(operation, integrationKey), "cacheKeyParameters", name)
		}
	}
}
