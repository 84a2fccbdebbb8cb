package sam

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"updraft/engine/value"
)

const (
	anyMethod      = "x-amazon-apigateway-any-method"
	integrationKey = "x-amazon-apigateway-integration"
	defaultRoute   = "$default"
)

var (
	openAPI3       = regexp.MustCompile(`^3(\.\d)(\.\d)?$`)
	openAPIVersion = regexp.MustCompile(`^[23](\.\d)(\.\d)?$`)
)

func httpMethods() []string {
	return []string{"delete", "get", "head", "options", "patch", "post", "put"}
}

// api is a REST or HTTP API, with the OpenAPI document that its events and its own properties write into.
type api struct {
	*resource
	// body is nil if the document is in S3. generated says that the user wrote none.
	body      object
	generated bool
	// implicit marks one that only events imply, and plain one that is not a SAM resource.
	implicit, plain bool
	// routes holds the conditions of the events, by path and method, and users the resources that those belong to.
	routes map[string]map[string]string
	users  []*resource
	// keyless marks the routes that opt out of the API key, and statements what its resource policy already has.
	keyless    map[[2]string]bool
	statements map[string]bool
	// routeSettings are an HTTP API's, once an event has added to them.
	routeSettings object
	// stageID is set once the stage is generated.
	stageID string
}

func newAPI(r *resource) *api {
	a := &api{resource: r, routes: map[string]map[string]string{}, keyless: map[[2]string]bool{}, statements: map[string]bool{}}
	if r.kind == "Api" {
		r.properties = r.properties.filled("Auth", "BinaryMediaTypes", "Domain")
	} else {
		r.properties = r.properties.filled("CorsConfiguration", "Domain")
	}
	f := r.properties
	switch {
	case f.has("DefinitionBody"):
		f.exclusive("DefinitionBody", "DefinitionUri")
		a.body = copyOf(editable(f.get("DefinitionBody")))
	case !f.has("DefinitionUri"):
		a.generated, a.body = true, object{"info": object{"version": "1.0", "title": ref("AWS::StackName")}, "paths": object{}}
		if version, _ := value.Text(f.get("OpenApiVersion")); r.kind == "HttpApi" {
			a.body["openapi"] = "3.0.1"
		} else if openAPI3.MatchString(version) {
			a.body["openapi"] = version
		} else {
			a.body["swagger"] = "2.0"
		}
	}
	return a
}

// document is the body, for messages.
func (a *api) document() fields { return a.properties.holding("DefinitionBody", a.body) }

func (a *api) isOpenAPI3() bool {
	version, _ := value.Text(a.body["openapi"])
	return openAPI3.MatchString(version)
}

// isEditable reports whether the document is one that SAM can write into.
func (a *api) isEditable() bool {
	return asObject(a.body["paths"]) != nil && !isCall(a.body["paths"]) && (a.isOpenAPI3() || a.kind == "Api" && isSet(a.body["swagger"]))
}

// edits reports whether a property is given and can be written into the document. It refuses one that cannot.
func (a *api) edits(key string) bool {
	switch v := a.properties.get(key); {
	case v == nil || asObject(v) != nil && !isSet(v):
	case a.body == nil:
		a.properties.fail(key, "is written into the OpenAPI document, which SAM cannot do to a DefinitionUri; use DefinitionBody, with AWS::Include if you like, or put the setting in the document")
	case a.body["Fn::Transform"] != nil:
		a.properties.fail(key, "is written into the OpenAPI document, which is in a file that cannot be read offline; give its Location as a local path")
	case !a.isEditable():
		a.properties.fail(key, "is written into the OpenAPI document, but DefinitionBody is not one; give it paths, and a version under openapi or, for a REST API, swagger")
	default:
		return true
	}
	return false
}

// outcomes returns the maps that a part of the document can be: itself, or the branches of its Fn::If.
func outcomes(parent fields, key string) (maps []fields) {
	var visit func(v any)
	visit = func(v any) {
		if _, yes, no, is := branches(v); is {
			visit(yes)
			visit(no)
		} else if asObject(v) == nil {
			parent.fail(key, "must be a map, as OpenAPI has it; check its value and its indentation")
		} else if parent.wellFormedIf(key, v) && !isCall(v) {
			maps = append(maps, parent.holding(key, v))
		}
	}
	visit(parent.get(key))
	return maps
}

// pathItems returns what a path of the document can be.
func (a *api) pathItems(path string) []fields {
	paths := a.document().at("paths")
	if _, has := paths.m[path]; !has || strings.HasPrefix(path, "x-") {
		return nil
	}
	return outcomes(paths, path)
}

// operations returns what a method of a path can be.
func (a *api) operations(path, method string) (all []fields) {
	for _, item := range a.pathItems(path) {
		if _, has := item.m[method]; has {
			all = append(all, outcomes(item, method)...)
		}
	}
	return all
}

// eachOperation visits every method of every path.
func (a *api) eachOperation(visit func(path, method string, operation fields)) {
	for _, path := range keys(a.document().at("paths").m) {
		for _, item := range a.pathItems(path) {
			for _, key := range keys(item.m) {
				if key == "any" && a.kind == "HttpApi" {
					item.fail(key, "is not a method in OpenAPI; write %s", anyMethod)
				} else if method := methodKey(key); isMethod(method) {
					for _, operation := range outcomes(item, key) {
						visit(path, method, operation)
					}
				} else if !strings.HasPrefix(key, "x-") && !slices.Contains([]string{"$ref", "description", "parameters", "servers", "summary"}, key) {
					outcomes(item, key) // refuses what is not even a map
				}
			}
		}
	}
}

// methodKey is a method's key in the document.
func methodKey(method string) string {
	if method = strings.ToLower(method); method == "any" {
		return anyMethod
	}
	return method
}

func isMethod(key string) bool {
	return key == anyMethod || key == "trace" || slices.Contains(httpMethods(), key)
}

// methodPattern is a method as an ARN has it.
func methodPattern(key string) string {
	if key == anyMethod {
		return "*"
	}
	return strings.ToUpper(key)
}

var pathParameter = regexp.MustCompile(`\{([\w.:-]+\+?)\}`)

// pathPattern is a path as an ARN has it.
func pathPattern(path string) string {
	if len(path) > 1 {
		path = strings.TrimSuffix(path, "/")
	}
	return pathParameter.ReplaceAllString(path, "*")
}

// routeARN is the source of the calls that come through the routes of an API that match a pattern.
func routeARN(partition string, apiID any, pattern string) object {
	return subWith(regionalARN(partition, "execute-api")+"${__ApiId__}/${__Stage__}/"+pattern, object{"__ApiId__": apiID, "__Stage__": "*"})
}

// invocationURI is how API Gateway names a function whose ARN is in a variable of Fn::Sub.
func invocationURI(partition, variable string) string {
	return "arn:" + partition + ":apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${" + variable + "}/invocations"
}

// permitAuthorizer lets the API call a function that authorizes its requests.
func (r *resource) permitAuthorizer(id, partition string, function any) {
	r.addPermission(id, function, "apigateway.amazonaws.com", object{
		"SourceArn": subWith(regionalARN(partition, "execute-api")+"${__ApiId__}/authorizers/*", object{"__ApiId__": ref(r.id)}),
	})
}

func iamScheme() object {
	return object{"type": "apiKey", "name": "Authorization", "in": "header", "x-amazon-apigateway-authtype": "awsSigv4"}
}

// requirement is an item of an operation's security.
func requirement(authorizer string, scopes any) object {
	if scopes == nil {
		scopes = []any{}
	}
	return object{authorizer: scopes}
}

// identitySources lists where an authorizer finds the caller's identity. request and other start the names.
func identitySources(identity fields, request, other string) (sources []string) {
	for _, place := range [][2]string{
		{"Headers", request + ".header."}, {"QueryStrings", request + ".querystring."},
		{"StageVariables", other + "stageVariables."}, {"Context", other + "context."},
	} {
		for _, name := range asList(identity.get(place[0])) {
			if !isString(name) {
				identity.fail(place[0], "must list only strings; write each name out")
			}
			sources = append(sources, place[1]+asString(name))
		}
	}
	return sources
}

const identityShape = "Context:=list Headers:=list QueryStrings:=list StageVariables:=list ReauthorizeEvery "

// disableEndpoint writes DisableExecuteApiEndpoint into the document.
func (a *api) disableEndpoint() {
	const key = "x-amazon-apigateway-endpoint-configuration"
	if !a.edits("DisableExecuteApiEndpoint") {
		return
	}
	set := func(holder fields) {
		holder.checkKind(key, holder.get(key), "=map")
		if holder.exists() && !isCall(holder.get(key)) {
			maps.Copy(child(holder.m, key), a.properties.pick("DisableExecuteApiEndpoint>disableExecuteApiEndpoint"))
		}
	}
	if !a.isOpenAPI3() {
		set(a.document())
		return
	}
	if a.document().checkKind("servers", a.body["servers"], "=list"); !isSet(a.body["servers"]) {
		a.body["servers"] = []any{object{}}
	}
	for _, server := range asList(a.body["servers"]) {
		set(a.document().holding("servers", server))
	}
}
