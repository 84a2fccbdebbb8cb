package sam

import (
	"maps"
	"slices"
	"strings"

	"updraft/engine/value"
)

const restAPIShape = `AccessLogSetting:map AlwaysDeploy:bool ApiKeySourceType Auth:map BinaryMediaTypes:list CacheClusterEnabled
	CacheClusterSize CanarySetting:map Cors:string|map DefinitionBody:map DefinitionUri:string|map Description
	DisableExecuteApiEndpoint:bool Domain EndpointAccessMode EndpointConfiguration:string|map FailOnWarnings:bool GatewayResponses:=map
	MergeDefinitions:=bool MethodSettings:list MinimumCompressionSize Mode Models:=map Name OpenApiVersion:=string|number Policy
	PropagateTags:bool SecurityPolicy StageName:string! Tags:=map TracingEnabled Variables:map`

const restAPIGlobals = `AccessLogSetting AlwaysDeploy Auth BinaryMediaTypes CacheClusterEnabled CacheClusterSize CanarySetting Cors
	DefinitionUri Domain EndpointAccessMode EndpointConfiguration GatewayResponses MergeDefinitions MethodSettings
	MinimumCompressionSize Name OpenApiVersion PropagateTags SecurityPolicy TracingEnabled Variables`

func expandRestAPI(r *resource) {
	a, f := r.apis[r.id], r.properties
	if f.get("StageName") == "" {
		f.fail("StageName", "is empty; name the stage, as in Prod")
	}
	if version, given := value.Text(f.get("OpenApiVersion")); given && !openAPIVersion.MatchString(version) {
		f.fail("OpenApiVersion", "is not a version of OpenAPI; write 2.0, or one such as 3.0.1")
	}
	if f.is("MergeDefinitions") {
		f.exclusive("DefinitionUri", "MergeDefinitions")
	}
	a.guardPaths()
	if a.isEditable() && len(a.routes) > 0 {
		for path := range a.document().at("paths").m {
			a.pathItems(path) // refuses one that is not a map
		}
	}
	a.disableEndpoint()
	a.addCORS()
	a.addAuth()
	a.addGatewayResponses()
	a.addBinaryMediaTypes()
	a.addModels()
	a.convertToOpenAPI3()

	properties := f.pick("ApiKeySourceType BinaryMediaTypes Description EndpointAccessMode FailOnWarnings MinimumCompressionSize Mode Name Policy SecurityPolicy")
	properties["Body"], properties["BodyS3Location"] = a.body, f.s3Location("DefinitionUri", "Bucket", "Key", "Version")
	a.setEndpoint(properties)
	r.addMain(r.id, "AWS::ApiGateway::RestApi", properties)
	if r.exhausted() {
		return
	}
	stage := f.pick("AccessLogSetting CacheClusterEnabled CacheClusterSize CanarySetting MethodSettings StageName TracingEnabled Variables")
	stage["RestApiId"], stage["DeploymentId"], stage["Tags"] = ref(r.id), ref(a.addDeployment(properties)), tagList(f.at("Tags").m)
	a.stageID = r.id + a.stageSuffix("", "Stage")
	if name := f.text("StageName"); name == alphanumeric(name) {
		a.stageID += "Stage"
	}
	r.add(a.stageID, "AWS::ApiGateway::Stage", stage)
	r.expose("Stage", a.stageID)
	a.addRestDomain()
	a.addUsagePlan()
	r.propagateTags()
}

// stageSuffix is what the stage's name adds to a logical id: itself, unnamed if it is a function, or else its hash after a prefix.
func (r *resource) stageSuffix(unnamed, prefix string) string {
	switch name := r.properties.text("StageName"); {
	case name == "":
		return unnamed
	case name == alphanumeric(name):
		return name
	default:
		return hashed(prefix, name)
	}
}

func (a *api) setEndpoint(properties object) {
	kind, endpoint := a.properties.get("EndpointConfiguration"), object{}
	if config := a.properties.at("EndpointConfiguration").check("IpAddressType Type! VPCEndpointIds VpcEndpointIds"); config.exists() {
		config.exclusive("VPCEndpointIds", "VpcEndpointIds")
		kind, endpoint = config.get("Type"), config.pick("IpAddressType VPCEndpointIds>VpcEndpointIds VpcEndpointIds")
	}
	// Only the main partition has edge endpoints, which are the default.
	if kind == nil && a.in.Partition != "aws" {
		kind = "REGIONAL"
	}
	if kind != nil {
		endpoint["Types"] = []any{kind}
		properties["EndpointConfiguration"], properties["Parameters"] = endpoint, object{"endpointConfigurationTypes": kind}
	}
}

// addDeployment generates a deployment whose id changes when the API has to be deployed again, and returns the id.
// It is the one id that is not SAM's, which hashes Python's printed form of the same things.
func (a *api) addDeployment(properties object) string {
	f := a.properties
	subject := []any{properties["Body"], properties["BodyS3Location"], f.get("OpenApiVersion"), f.get("Domain")}
	for _, user := range a.users {
		if user.properties.has("FunctionName") {
			subject = append(subject, a.fill(user.properties.get("FunctionName")))
		}
	}
	if always := f.filled("AlwaysDeploy"); isSet(always.get("AlwaysDeploy")) && !always.isOff("AlwaysDeploy") && !isNoValue(always.get("AlwaysDeploy")) {
		always.takenForTrue("AlwaysDeploy")
		subject = append(subject, a.in.Revision)
	}
	sum := digest(subject)
	deployment := object{"RestApiId": ref(a.id), "Description": "RestApi deployment id: " + sum}
	if !f.has("OpenApiVersion") {
		// SAM has always made this second stage, unless a version is given.
		deployment["StageName"] = "Stage"
	}
	id := a.id + "Deployment" + sum[:10]
	a.add(id, "AWS::ApiGateway::Deployment", deployment)
	a.expose("Deployment", id)
	return id
}

func (a *api) addGatewayResponses() {
	if !a.edits("GatewayResponses") {
		return
	}
	all := a.properties.at("GatewayResponses")
	for _, name := range keys(all.m) {
		written := all.entry(name, "ResponseParameters ResponseTemplates:map StatusCode")
		parameters, places := object{}, written.open("ResponseParameters", "Headers:=map Paths:=map QueryStrings:=map")
		for key, place := range map[string]string{"Headers": "header", "Paths": "path", "QueryStrings": "querystring"} {
			for parameter, v := range places.at(key).m {
				parameters["gatewayresponse."+place+"."+parameter] = v
			}
		}
		response := object{"responseParameters": parameters, "responseTemplates": object{}}
		maps.Copy(response, written.pick("ResponseTemplates>responseTemplates StatusCode>statusCode"))
		if code, is := value.Text(written.get("StatusCode")); is {
			if response["statusCode"] = code; code == "" || strings.Trim(code, "0123456789") != "" {
				written.fail("StatusCode", "is not a number; write one, such as 401")
			}
		}
		a.section("x-amazon-apigateway-gateway-responses")[name] = response
	}
}

// section returns a map at the top of the document, to add to.
func (a *api) section(key string) object {
	if a.document().checkKind(key, a.body[key], "=map"); isCall(a.body[key]) {
		return object{}
	}
	return child(a.body, key)
}

func (a *api) addBinaryMediaTypes() {
	if types := a.properties.get("BinaryMediaTypes"); isSet(types) && a.isEditable() {
		a.body["x-amazon-apigateway-binary-media-types"], _ = rewrite(types, func(v any) (any, bool) {
			return strings.ReplaceAll(asString(v), "~1", "/"), strings.Contains(asString(v), "~1")
		})
	}
}

func (a *api) addModels() {
	if !a.edits("Models") {
		return
	}
	models := a.properties.at("Models")
	for _, name := range keys(models.m) {
		models.checkKind(name, models.get(name), "map")
		a.section("definitions")[strings.ToLower(name)] = models.get(name)
	}
	a.convertToOpenAPI3()
}

// convertToOpenAPI3 moves what was written in Swagger's terms to where an OpenAPI 3 document has it. SAM does this after
// Auth, after Models and at the end, and wraps a preflight's headers in a schema each time; API Gateway takes that.
func (a *api) convertToOpenAPI3() {
	if a.body["swagger"] != nil || !a.isOpenAPI3() {
		return
	}
	for from, to := range map[string]string{"securityDefinitions": "securitySchemes", "definitions": "schemas"} {
		if moved := a.document().at(from).m; len(moved) > 0 {
			components := a.section("components")
			merged := copyOf(components[to])
			maps.Copy(merged, moved)
			components[to] = merged
			delete(a.body, from)
		}
	}
	paths := a.document().at("paths")
	for _, path := range keys(paths.m) {
		if !slices.ContainsFunc(a.pathItems(path), func(item fields) bool { return item.has("options") }) {
			continue
		}
		options := paths.at(path).at("options")
		delete(options.m, "consumes")
		delete(options.m, "produces")
		if _, has := options.m["responses"]; has && asObject(options.get("responses")) == nil {
			options.fail("responses", "must be a map from status codes to responses; check its value and its indentation")
		}
		headers := options.at("responses").at("200").at("headers").m
		for name, header := range headers {
			headers[name] = object{"schema": header}
		}
	}
}
