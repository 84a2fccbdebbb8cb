package sam

import (
	"maps"
	"slices"
	"strings"

	"updraft/events"
)

const httpAPIEventShape = "ApiId Auth Method:=string Path:=string PayloadFormatVersion RouteSettings:=map TimeoutInMillis"

// expandHTTPAPIEvent adds a route to an HTTP API. An integration that the user wrote is kept.
func expandHTTPAPIEvent(e event) {
	a, apiID := e.api("ApiId", "HttpApi")
	for _, key := range []string{"Path", "Method"} {
		if e.get(key) == "" {
			delete(e.m, key)
		}
	}
	path, method := e.routePath(), e.method()
	switch {
	case !e.has("Path") && !e.has("Method"):
		path, method = defaultRoute, anyMethod
	case !e.has("Method"):
		e.report("Method", events.CodeMissingProperty, "is required with a Path; add it, or remove both for the default route")
	case !e.has("Path"):
		e.report("Path", events.CodeMissingProperty, "is required with a Method; add it, or remove both for the default route")
	}
	if a == nil || path == "" || method == "" {
		return
	}
	pattern, key := methodPattern(method)+pathPattern(path), strings.Replace(methodPattern(method), "*", "ANY", 1)+" "+path
	if path == defaultRoute && method == anyMethod {
		pattern, key = "*", defaultRoute
	} else if path == "/"+defaultRoute {
		pattern, key = defaultRoute, defaultRoute
	}
	if pattern == "*" || !a.defaultsTo(e.r.id) {
		e.target.permit(e.id+"Permission", "apigateway.amazonaws.com", object{"SourceArn": routeARN(anyPartition, apiID, pattern)})
	}
	if a.plain {
		e.ignore("RouteSettings", "SAM generates no stage for this API; put them in yours")
	} else if e.has("RouteSettings") {
		a.setRoute(key, e.get("RouteSettings"))
	}
	if !a.claim(e, path, method) {
		e.refuseRepeatedRoute(a)
	} else if a.isEditable() {
		a.integrate(e, path, method)
	} else {
		for _, key := range []string{"Auth", "PayloadFormatVersion", "TimeoutInMillis"} {
			e.ignore(key, "SAM cannot change the API's OpenAPI document; put the setting in the document, or use DefinitionBody")
		}
	}
}

// defaultsTo reports whether the default route calls a function, whose permission then covers every route.
func (a *api) defaultsTo(function string) bool {
	return a.isEditable() && slices.ContainsFunc(a.operations(defaultRoute, anyMethod), func(operation fields) bool {
		return strings.Contains(canonical(operation.at(integrationKey).get("uri"), ""), "${"+function+".Arn}")
	})
}

func (a *api) setRoute(key string, settings any) {
	if a.routeSettings == nil {
		a.properties.checkKind("RouteSettings", a.properties.get("RouteSettings"), "=map")
		a.routeSettings = copyOf(a.properties.get("RouteSettings"))
		a.properties.m["RouteSettings"] = a.routeSettings
	}
	a.routeSettings[key] = merge(a.routeSettings[key], settings)
}

func (a *api) integrate(e event, path, method string) {
	if paths := child(a.body, "paths"); paths[path] == nil {
		paths[path] = object{}
	}
	for _, item := range a.pathItems(path) {
		if !item.has(method) {
			item.m[method] = object{}
		}
		added := false
		for _, operation := range outcomes(item, method) {
			if !isSet(operation.get(integrationKey)) {
				added = true
				operation.m[integrationKey] = object{
					"type": "aws_proxy", "httpMethod": "POST", "payloadFormatVersion": "2.0",
					"uri": onlyIf(e.r.condition(), sub(invocationURI(anyPartition, e.target.variable))),
				}
				child(operation.m, "responses")
				if path == defaultRoute && method == anyMethod {
					operation.m["isDefaultRoute"] = true
				}
			}
			maps.Copy(operation.at(integrationKey).orEmpty(), e.pick("PayloadFormatVersion>payloadFormatVersion TimeoutInMillis>timeoutInMillis"))
			declarePathParameters(operation, path)
			a.secureHTTP(e, operation)
		}
		if added {
			item.m[method] = onlyIf(e.r.condition(), item.m[method])
		}
	}
}

func declarePathParameters(operation fields, path string) {
	operation.checkKind("parameters", operation.get("parameters"), "=list")
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		declared := asList(operation.get("parameters"))
		i := slices.IndexFunc(declared, func(parameter any) bool { return asObject(parameter)["name"] == match[1] })
		if settings := (object{"name": match[1], "in": "path", "required": true}); i < 0 {
			push(operation.m, "parameters", settings)
		} else {
			maps.Copy(asObject(declared[i]), settings)
		}
	}
}

func (a *api) secureHTTP(e event, operation fields) {
	auth, shared := e.open("Auth", "AuthorizationScopes:=list Authorizer:=string"), a.properties.at("Auth")
	if len(auth.m) == 0 {
		return
	}
	name := asString(firstSet(auth.text("Authorizer"), shared.text("DefaultAuthorizer")))
	switch {
	case name == "":
		auth.fail("Authorizer", "is required, since %s has no DefaultAuthorizer; name one", a.id)
	case name == "AWS_IAM" && !shared.at("Authorizers").has(name):
		if !isSet(shared.get("EnableIamAuthorizer")) {
			auth.fail("Authorizer", "is AWS_IAM, which %s does not offer; set Auth.EnableIamAuthorizer on the API", a.id)
		}
	case auth.has("Authorizer"):
		a.knowsAuthorizer(auth, name)
	}
	scopes := firstSet(auth.get("AuthorizationScopes"), shared.at("Authorizers").at(name).get("AuthorizationScopes"))
	if name == "AWS_IAM" || name == "NONE" {
		scopes = nil
		auth.ignore("AuthorizationScopes", "only a JWT authorizer has scopes; remove it")
	}
	if !requires(operation, func(other string) bool { return other == name }) {
		push(operation.m, "security", requirement(name, scopes))
	}
}
