package sam

import (
	"slices"
	"strings"

	"updraft/engine/value"
)

const restAuthShape = `AddApiKeyRequiredToCorsPreflight AddDefaultAuthorizerToCorsPreflight ApiKeyRequired Authorizers:=map
	DefaultAuthorizer:=string InvokeRole ResourcePolicy UsagePlan`

func apiKeyScheme() object { return object{"type": "apiKey", "name": "x-api-key", "in": "header"} }

// defineScheme adds one of SAM's own ways to authorize, unless the document has one of that name.
func (a *api) defineScheme(name string, scheme object) {
	if schemes := a.section("securityDefinitions"); schemes[name] == nil {
		schemes[name] = scheme
	}
}

// addAuth writes a REST API's Auth into its document.
func (a *api) addAuth() {
	auth := a.properties.open("Auth", restAuthShape)
	if !auth.exists() || !a.edits("Auth") {
		return
	}
	a.document().checkKind("securityDefinitions", a.body["securityDefinitions"], "=map")
	auth.takenForTrue("AddApiKeyRequiredToCorsPreflight")
	auth.takenForTrue("AddDefaultAuthorizerToCorsPreflight")
	authorizers := auth.at("Authorizers")
	for _, name := range keys(authorizers.m) {
		a.section("securityDefinitions")[name] = a.restAuthorizer(authorizers, name)
	}
	if name := auth.text("DefaultAuthorizer"); name != "" {
		if name == "AWS_IAM" {
			a.defineScheme(name, iamScheme())
		}
		a.checkDefaultAuthorizer(auth, name == "AWS_IAM")
		chooses := func(other string) bool { return other == "NONE" || other == "AWS_IAM" || authorizers.has(other) }
		a.eachOperation(func(_, method string, operation fields) {
			if (method != "options" || auth.get("AddDefaultAuthorizerToCorsPreflight") != false) && !requires(operation, chooses) {
				operation.m["security"] = append([]any{requirement(name, authorizers.at(name).get("AuthorizationScopes"))}, asList(operation.get("security"))...)
			}
		})
	}
	if isSet(auth.get("ApiKeyRequired")) {
		auth.takenForTrue("ApiKeyRequired")
		a.defineScheme("api_key", apiKeyScheme())
		a.eachOperation(func(path, method string, operation fields) {
			exempt := a.keyless[[2]string{path, method}] || method == "options" && auth.get("AddApiKeyRequiredToCorsPreflight") == false
			if !exempt && !requires(operation, func(name string) bool { return name == "api_key" }) {
				push(operation.m, "security", requirement("api_key", nil))
			}
		})
	}
	if auth.has("ResourcePolicy") {
		a.addResourcePolicy(auth, keys(a.document().at("paths").m))
	}
	a.convertToOpenAPI3()
}

func (a *api) checkDefaultAuthorizer(auth fields, builtIn bool) {
	if !builtIn && !auth.at("Authorizers").has(auth.text("DefaultAuthorizer")) {
		auth.fail("DefaultAuthorizer", "is not among the Authorizers; define it there, or correct the name")
	}
}

// requires reports whether an operation's security names a scheme that matches.
func requires(operation fields, matches func(string) bool) bool {
	operation.checkKind("security", operation.get("security"), "=list")
	found := false
	for _, item := range asList(operation.get("security")) {
		if asObject(item) == nil {
			operation.fail("security", "must list maps, each from the name of a scheme to its scopes; write an item as Name: []")
		}
		found = found || slices.ContainsFunc(keys(asObject(item)), matches)
	}
	return found
}

// restAuthorizer returns the security scheme of a Cognito or Lambda authorizer.
func (a *api) restAuthorizer(all fields, name string) object {
	f := all.entry(name, `AuthorizationScopes:=list DisableFunctionDefaultPermissions:=bool FunctionArn FunctionInvokeRole
		FunctionPayloadType Identity UserPoolArn AuthorizerPayloadFormatVersion:ignored EnableSimpleResponses:ignored`)
	f.either("FunctionArn", "UserPoolArn")
	identity := f.open("Identity", identityShape+"Header ValidationExpression")
	authorizer := identity.pick("ValidationExpression>identityValidationExpression")
	scheme := object{
		"type": "apiKey", "in": "header", "name": firstSet(identity.get("Header"), "Authorization"),
		"x-amazon-apigateway-authtype": "custom", "x-amazon-apigateway-authorizer": authorizer,
	}
	byRequest := f.oneOf("FunctionPayloadType", "TOKEN", "REQUEST") == "REQUEST"
	sources := identitySources(identity, "method.request", "")
	if !byRequest && len(sources) > 0 {
		identity.ignore("", "Headers, QueryStrings, StageVariables and Context are read only with FunctionPayloadType: REQUEST; add that, or use Header")
	}
	if f.has("UserPoolArn") {
		scheme["x-amazon-apigateway-authtype"], authorizer["type"] = "cognito_user_pools", "cognito_user_pools"
		authorizer["providerARNs"] = itemsOf(f.get("UserPoolArn"))
		identity.ignore("ReauthorizeEvery", "SAM passes it on only for a Lambda authorizer; remove it")
		return scheme
	}
	authorizer["type"], authorizer["authorizerResultTtlInSeconds"] = "token", identity.get("ReauthorizeEvery")
	authorizer["authorizerUri"] = subWith(invocationURI(a.in.Partition, "__FunctionArn__"), f.pick("FunctionArn>__FunctionArn__"))
	if f.get("FunctionInvokeRole") != "NONE" {
		authorizer["authorizerCredentials"] = f.get("FunctionInvokeRole")
	}
	if byRequest {
		scheme["name"], authorizer["type"], authorizer["identityValidationExpression"] = "Unused", "request", nil
		identity.ignore("Header", "a REQUEST authorizer reads Headers; use that")
		identity.ignore("ValidationExpression", "only a TOKEN authorizer has one; remove it")
		seconds, _ := value.Text(identity.get("ReauthorizeEvery"))
		if len(sources) > 0 {
			authorizer["identitySource"] = strings.Join(sources, ", ")
		} else if seconds != "0" && !isCall(identity.get("ReauthorizeEvery")) {
			f.fail("Identity", "must say what a REQUEST authorizer's answers are cached by; add Headers, QueryStrings, StageVariables or Context, or set ReauthorizeEvery to 0")
		}
	}
	compact(authorizer)
	if !f.is("DisableFunctionDefaultPermissions") {
		a.permitAuthorizer(a.id+name+"AuthorizerPermission", a.in.Partition, f.get("FunctionArn"))
	}
	return scheme
}
