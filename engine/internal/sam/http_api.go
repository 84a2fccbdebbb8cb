package sam

import (
	"maps"
	"slices"
	"strings"
)

const httpAPIShape = `AccessLogSettings:map Auth:map CorsConfiguration:bool|string|list|map DefaultRouteSettings:map DefinitionBody:map
	DefinitionUri:string|map Description DisableExecuteApiEndpoint:bool Domain FailOnWarnings:bool Name PropagateTags:bool
	RouteSettings:map StageName:string StageVariables:map Tags:=map`

const httpAPIGlobals = `AccessLogSettings Auth CorsConfiguration DefaultRouteSettings Domain FailOnWarnings PropagateTags RouteSettings
	StageVariables Tags`

func expandHTTPAPI(r *resource) {
	a, f := r.apis[r.id], r.properties
	a.guardPaths()
	a.addHTTPCORS()
	a.addHTTPAuth()
	a.disableEndpoint()
	tags := a.addHTTPTags()
	for key, field := range map[string]string{"Name": "title", "Description": "description"} {
		if !a.edits(key) {
			continue
		}
		if info := a.section("info"); isSet(info[field]) && refName(info[field]) != "AWS::StackName" {
			f.fail(key, "is also given as info.%s in DefinitionBody; remove one of the two", field)
		} else {
			info[field] = f.get(key)
		}
	}
	// API Gateway warns of a path that does not start with a slash.
	if paths := a.document().at("paths"); isSet(f.get("FailOnWarnings")) && paths.has(defaultRoute) {
		paths.m["/"+defaultRoute] = paths.m[defaultRoute]
		delete(paths.m, defaultRoute)
	}
	properties := f.pick("FailOnWarnings")
	properties["Body"], properties["BodyS3Location"] = a.body, f.s3Location("DefinitionUri", "Bucket", "Key", "Version")
	r.addMain(r.id, "AWS::ApiGatewayV2::Api", properties)

	stageID := r.addV2Stage(defaultRoute, "ApiGatewayDefaultStage", tags)
	r.addV2Domain(stageID, tags)
}

// addV2Stage generates the stage of an HTTP or WebSocket API, and returns its id.
func (r *resource) addV2Stage(defaultName, defaultID string, tags object) string {
	stage := r.properties.pick("AccessLogSettings DefaultRouteSettings RouteSettings StageVariables")
	stage["ApiId"], stage["AutoDeploy"], stage["Tags"] = ref(r.id), true, tags
	stage["StageName"] = firstSet(r.properties.get("StageName"), defaultName)
	id := r.id + r.stageSuffix("", "Stage")
	if name := asString(stage["StageName"]); name == defaultName {
		id = r.id + defaultID
	} else if name == alphanumeric(name) {
		id += "Stage"
	}
	r.add(id, "AWS::ApiGatewayV2::Stage", stage)
	r.expose("Stage", id)
	return id
}

// addHTTPTags writes the API's tags into its document, and returns them. It returns nil if there is no document to write into.
func (a *api) addHTTPTags() object {
	if a.edits("Tags"); !a.isEditable() {
		return nil
	}
	tags := copyOf(a.properties.get("Tags"))
	maps.Copy(tags, createdBy("httpapi"))
	a.document().checkKind("tags", a.body["tags"], "=list")
	written := asList(a.body["tags"])
	for _, name := range keys(tags) {
		tag := object{"name": name, "x-amazon-apigateway-tag-value": tags[name]}
		if i := slices.IndexFunc(written, func(other any) bool { return asObject(other)["name"] == name }); i >= 0 {
			maps.Copy(asObject(written[i]), tag)
		} else {
			push(a.body, "tags", tag)
		}
	}
	return tags
}

func (a *api) addHTTPCORS() {
	const key, section = "CorsConfiguration", "x-amazon-apigateway-cors"
	f := a.properties
	if !isSet(f.get(key)) || f.isOff(key) || !a.edits(key) {
		return
	}
	const names = "AllowCredentials AllowHeaders AllowMethods AllowOrigins ExposeHeaders MaxAge"
	rename := func(v any) object {
		out := object{}
		for name, setting := range f.holding(key, v).check(names).pick(names) {
			if isSet(setting) || name == "MaxAge" || isCall(f.get(key)) {
				out[strings.ToLower(name[:1])+name[1:]] = setting
			}
		}
		return out
	}
	switch v := f.get(key); {
	case isCall(v):
		a.body[section] = eachBranch(v, func(v any) any {
			if asObject(v) == nil || isCall(v) {
				return v
			}
			return rename(v)
		})
	case f.is(key):
		a.section(section)["allowOrigins"] = listOf("*")
	case asObject(v) == nil:
		a.section(section)["allowOrigins"] = itemsOf(v)
	default:
		maps.Copy(a.section(section), rename(v))
	}
}

func (a *api) addHTTPAuth() {
	auth := a.properties.open("Auth", "Authorizers:=map DefaultAuthorizer:=string EnableIamAuthorizer")
	if !auth.exists() || !a.edits("Auth") {
		return
	}
	authorizers, schemes := auth.at("Authorizers"), object{}
	if isSet(auth.get("EnableIamAuthorizer")) {
		auth.takenForTrue("EnableIamAuthorizer")
		schemes["AWS_IAM"] = iamScheme()
	}
	for _, name := range keys(authorizers.m) {
		schemes[name] = a.httpAuthorizer(authorizers, name)
	}
	if len(schemes) > 0 {
		components := a.document().holding("components", a.section("components"))
		components.checkKind("securitySchemes", components.get("securitySchemes"), "=map")
		components.m["securitySchemes"] = copyOf(components.get("securitySchemes"))
		maps.Copy(child(components.m, "securitySchemes"), schemes)
	}
	name := auth.text("DefaultAuthorizer")
	if name == "" {
		return
	}
	a.checkDefaultAuthorizer(auth, schemes[name] != nil)
	a.eachOperation(func(_, method string, operation fields) {
		// A preflight request carries no credentials.
		if method != "options" && !isSet(operation.get("security")) {
			operation.m["security"] = []any{requirement(name, authorizers.at(name).get("AuthorizationScopes"))}
		}
	})
}

// httpAuthorizer returns the security scheme of a JWT or Lambda authorizer.
func (a *api) httpAuthorizer(all fields, name string) object {
	const extension = "x-amazon-apigateway-authorizer"
	if written := all.at(name); written.has("JwtConfiguration") || written.has("IdentitySource") {
		f := all.entry(name, "AuthorizationScopes:=list IdentitySource! JwtConfiguration:=map!")
		config := object{}
		for key, v := range f.at("JwtConfiguration").check("audience issuer Audience Issuer").m {
			config[strings.ToLower(key)] = v
		}
		return object{"type": "oauth2", extension: object{"type": "jwt", "identitySource": f.get("IdentitySource"), "jwtConfiguration": config}}
	}
	f := all.entry(name, `AuthorizerPayloadFormatVersion! EnableFunctionDefaultPermissions:=bool EnableSimpleResponses FunctionArn!
		FunctionInvokeRole Identity`)
	identity := f.open("Identity", identityShape)
	authorizer := object{
		"type":                           "request",
		"authorizerPayloadFormatVersion": f.get("AuthorizerPayloadFormatVersion"),
		"authorizerResultTtlInSeconds":   identity.get("ReauthorizeEvery"),
		"authorizerUri":                  subWith(invocationURI(a.in.Partition, "__FunctionArn__"), f.pick("FunctionArn>__FunctionArn__")),
		"enableSimpleResponses":          firstSet(f.get("EnableSimpleResponses")),
	}
	if len(identity.m) > 0 {
		authorizer["identitySource"] = listOf(identitySources(identity, "$request", "$")...)
	}
	if f.get("FunctionInvokeRole") != "NONE" {
		authorizer["authorizerCredentials"] = f.get("FunctionInvokeRole")
	}
	if f.is("EnableFunctionDefaultPermissions") {
		a.permitAuthorizer(a.id+name+"AuthorizerPermission", anyPartition, f.get("FunctionArn"))
	}
	return object{"type": "apiKey", "name": "Unused", "in": "header", extension: compact(authorizer)}
}
