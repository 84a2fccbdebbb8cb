package sam

import "maps"

const endpointShape = "Arn Id:=string Name Qualifier QueueUrl ResourceId RoleName Type:=string"

// endpoint is one side of a connector.
type endpoint struct {
	// id is "" for something outside the template. kind is its plain type, and written the type of its resource in the template.
	id, kind, written string
	// values has what is known of it, under the keys of endpointShape.
	values object
}

// endpointOf reads a Source or a Destination, and reports whether it is sound.
func (r *resource) endpointOf(f fields) (endpoint, bool) {
	if !f.exists() {
		return endpoint{}, false
	}
	if !f.has("Id") {
		if !f.has("Type") {
			f.fail("Id", "or Type is required; give the Id of a resource of this template, or the Type and Arn of another")
		}
		return endpoint{kind: plainType(f.text("Type")), values: f.m}, f.text("Type") != ""
	}
	id := f.text("Id")
	resource := asObject(r.resources[id])
	switch {
	case len(f.pick("Arn Name QueueUrl ResourceId RoleName Type")) > 0:
		f.fail("Id", "goes only with Qualifier, since SAM finds the rest in the template; remove Id, or the others")
	case resource == nil && r.written[id] == nil:
		f.fail("Id", "is not the logical id of a resource of this template; correct it")
	case !isString(resource["Type"]):
		f.fail("Id", "names a resource that has no type which can be connected; correct one of the two")
	default:
		kind := asString(resource["Type"])
		e := endpoint{id: id, kind: kind, written: asString(asObject(r.written[id])["Type"]), values: describe(id, kind, asObject(resource["Properties"]))}
		maps.Copy(e.values, f.pick("Qualifier"))
		return e, true
	}
	return endpoint{}, false
}

func plainType(written string) string {
	plain := map[string]string{
		"Function": "AWS::Lambda::Function", "StateMachine": "AWS::StepFunctions::StateMachine", "SimpleTable": "AWS::DynamoDB::Table",
		"Api": "AWS::ApiGateway::RestApi", "HttpApi": "AWS::ApiGatewayV2::Api", "WebSocketApi": "AWS::ApiGatewayV2::Api",
		"GraphQLApi": "AWS::AppSync::GraphQLApi",
	}
	for name, kind := range plain {
		if written == TypePrefix+name {
			return kind
		}
	}
	return written
}

// describe says how a policy refers to a resource of the template.
func describe(id, kind string, properties object) object {
	values := object{"Arn": getAtt(id, "Arn")}
	switch kind {
	case "AWS::Lambda::Function":
		values["RoleName"] = roleName(properties["Role"])
	case "AWS::StepFunctions::StateMachine":
		values["Arn"], values["Name"], values["RoleName"] = ref(id), getAtt(id, "Name"), roleName(properties["RoleArn"])
	case "AWS::AppSync::DataSource":
		values["Arn"], values["RoleName"] = ref(id), roleName(properties["ServiceRoleArn"])
	case "AWS::AppSync::GraphQLApi":
		values["Arn"], values["ResourceId"] = ref(id), getAtt(id, "ApiId")
	case "AWS::SQS::Queue":
		values["QueueUrl"] = ref(id)
	case "AWS::SNS::Topic":
		values["Arn"] = ref(id)
	case "AWS::ApiGateway::RestApi", "AWS::ApiGatewayV2::Api":
		values["ResourceId"], values["Qualifier"] = ref(id), "*"
	}
	return values
}

// roleName returns the name of the template's role that an ARN refers to, or nil.
func roleName(arn any) any {
	if id := referredID(arn); id != "" {
		return ref(id)
	}
	return nil
}

// withRuleRole gives a rule the role of its target for the destination, since a rule has one for each.
func (r *resource) withRuleRole(from, to endpoint) endpoint {
	if from.kind != "AWS::Events::Rule" || from.id == "" {
		return from
	}
	for _, item := range asList(asObject(asObject(r.resources[from.id])["Properties"])["Targets"]) {
		arn := asObject(item)["Arn"]
		if to.id != "" && referredID(arn) == to.id || canonical(arn, "") == canonical(to.values["Arn"], "") {
			from.values = copyOf(from.values)
			from.values["RoleName"] = roleName(asObject(item)["RoleArn"])
			break
		}
	}
	return from
}
