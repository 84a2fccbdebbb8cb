package sam

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
)

func parse(t *testing.T, text string) object {
	t.Helper()
	var v object
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&v))
	return v
}

const globals = `"Globals": {"Function": {"Runtime": "python3.13", "Handler": "a.b", "CodeUri": "s3://code/app.zip"}}`

// function is a resource F with these properties.
func function(properties string) string {
	return `"F": {"Type": "AWS::Serverless::Function", "Properties": {` + properties + `}}`
}

func withEvent(kind, properties string) string {
	return function(`"Events": {"E": {"Type": "` + kind + `", "Properties": {` + properties + `}}}`)
}

func expand(t *testing.T, resources string) Result {
	t.Helper()
	return Transform(Input{Template: parse(t, `{`+globals+`, "Resources": {`+resources+`}}`), Region: "eu-west-1", Partition: "aws"})
}

func TestCanonicalJSONIsSpelledAsLogicalIDsNeed(t *testing.T) {
	v := parse(t, `{"b": [1, 1.50, 2e0, 1e-7, true, null], "a": "<é&😀>\n\"\u007f", "c": {}}`)
	assert.Equal(t, `{"a":"<\u00e9&\ud83d\ude00>\n\"\u007f","b":[1,1.5,2.0,1e-07,true,null],"c":{}}`, canonical(v, ""))
	assert.Equal(t, "{\n  \"a\": [\n    1\n  ],\n  \"b\": []\n}", canonical(parse(t, `{"b": [], "a": [1]}`), "  "))
	assert.Equal(t, "Xa9993e3647", hashed("X", "abc"), "a string is hashed without quotes")
}

func TestWhatIsGenerated(t *testing.T) {
	for reason, c := range map[string]struct{ resources, id, want string }{
		"Globals are left out on request": {
			`"F": {"Type": "AWS::Serverless::Function", "IgnoreGlobals": "*", "Properties": {"PackageType": "Image", "ImageUri": "i", "Role": "r"}}`,
			"F", `{"Code":{"ImageUri":"i"},"PackageType":"Image"`},
		"a role is generated for the branch that has none": {
			function(`"Role": {"Fn::If": ["Given", "arn", {"Ref": "AWS::NoValue"}]}`), "FRole", `"Condition":"NOTGiven"`},
		"two brokers both keep their rights": {
			function(`"Events": {
				"A": {"Type": "MQ", "Properties": {"Broker": "a", "Queues": ["q"], "SourceAccessConfigurations": [{"Type": "BASIC_AUTH", "URI": "s"}]}},
				"B": {"Type": "MQ", "Properties": {"Broker": "b", "Queues": ["q"], "SourceAccessConfigurations": [{"Type": "BASIC_AUTH", "URI": "s"}]}}}`),
			"FRole", `"Resource":"a"},{"Action":["secretsmanager:GetSecretValue"]`},
		"a bucket keeps its own tags": {
			`"B": {"Type": "AWS::S3::Bucket", "Properties": {"Tags": [{"Key": "a", "Value": "own"}]}},` + function(`"PropagateTags": true, "Tags": {"a": "x", "b": "y"},
				"Events": {"E": {"Type": "S3", "Properties": {"Bucket": {"Ref": "B"}, "Events": "s3:ObjectCreated:*"}}}`),
			"B", `"Tags":[{"Key":"a","Value":"own"},{"Key":"b","Value":"y"}]`},
		"a schedule's role has the function's boundary": {
			function(`"PermissionsBoundary": "limit", "Events": {"E": {"Type": "ScheduleV2", "Properties": {"ScheduleExpression": "rate(1 day)"}}}`),
			"FERole", `"PermissionsBoundary":"limit"`},
		"a variable of Fn::Sub hides a layer of its name": {
			`"L": {"Type": "AWS::Serverless::LayerVersion", "Properties": {"ContentUri": "s3://b/k"}},` + function(`"Description": {"Fn::Sub": ["${L}", {"L": "x"}]}`),
			"F", `"${L}"`},
		"an attribute of an alias is redirected": {
			function(`"AutoPublishAlias": "a"`) + `, "Q": {"Type": "X", "Properties": {"A": {"Fn::GetAtt": ["F", "Alias.AliasArn"]}}}`,
			"Q", `["FAliasa","AliasArn"]`},
		"a plain API gets a permission": {
			`"A": {"Type": "AWS::ApiGateway::RestApi"},` + withEvent("Api", `"RestApiId": {"Ref": "A"}, "Path": "/a", "Method": "get"`),
			"FEPermissionStage", `"__ApiId__":{"Ref":"A"}`},
		"the user's security schemes stay beside SAM's": {
			`"A": {"Type": "AWS::Serverless::Api", "Properties": {"StageName": "s", "Auth": {"ApiKeyRequired": true},
				"DefinitionBody": {"openapi": "3.0.1", "paths": {}, "components": {"securitySchemes": {"own": {}}}}}}`,
			"A", `"type":"apiKey"},"own":{}`},
	} {
		t.Run(reason, func(t *testing.T) {
			result := expand(t, c.resources)
			require.Empty(t, result.Errors)
			assert.Contains(t, canonical(asObject(result.Template["Resources"])[c.id], ""), c.want)
		})
	}
}

func TestWhatIsRefused(t *testing.T) {
	for resources, want := range map[string]string{
		function(`"DeadLetterQueue": {"Type": "SQS", "TargetArn": "a", "Retries": 3}`):                                "DeadLetterQueue.Retries is not something",
		`"F": {"Type": "AWS::Serverless::Function", "Events": {}}`:                                                    "Events is not something",
		function(`"CodeUri": "./src"`):                                                                                "sam package",
		function(`"Policies": [{"S3ReadPolicey": {}}]`):                                                               "did you mean S3ReadPolicy?",
		function(``) + `, "FRole": {"Type": "AWS::IAM::Role"}`:                                                        "FRole, which the template already has",
		withEvent("Api", `"Path": "/", "Method": "get"`) + `, "ServerlessRestApi": {"Type": "AWS::SQS::Queue"}`:       "rename that",
		withEvent("HttpApi", `"Auth": {"Authorizer": "AWS_IAM"}`):                                                     "EnableIamAuthorizer",
		withEvent("Api", `"Path": "/", "Method": "fetch"`):                                                            "not an HTTP method",
		`"C": {"Type": "AWS::Serverless::Connector", "Properties": {"Source": {"Id": "X"}, "Permissions": ["Read"]}}`: "Destination is required",
	} {
		result := expand(t, resources)
		assert.Nil(t, result.Template, want)
		assert.Contains(t, fmt.Sprint(result.Errors), want)
	}
}

func TestWhatSAMPassesOverIsWarnedAbout(t *testing.T) {
	for resources, want := range map[string]string{
		function(`"Role": "arn", "Policies": "AmazonS3FullAccess"`):                          "Policies has no effect",
		function(`"Policies": [{"S3ReadPolicy": {"BucketName": "b", "Prefix": "public/"}}]`): "does not narrow",
		withEvent("Schedule", `"Schedule": "rate(1 day)", "Enabled": "false"`):               "is taken for true",
		`"A": {"Type": "AWS::Serverless::Api", "Properties": {"StageName": "s", "DefinitionUri": "s3://b/k"}},` +
			withEvent("Api", `"RestApiId": {"Ref": "A"}, "Path": "/", "Method": "get", "Auth": {"Authorizer": "AWS_IAM"}`): "Auth has no effect",
	} {
		result := expand(t, resources)
		assert.Empty(t, result.Errors, want)
		assert.Contains(t, fmt.Sprint(result.Warnings), want)
	}
}

func TestGlobalsCannotBlowATemplateUp(t *testing.T) {
	resources := object{}
	for i := range 5000 {
		resources[fmt.Sprint("F", i)] = object{"Type": "AWS::Serverless::Function"}
	}
	result := Transform(Input{Template: object{"Resources": resources, "Globals": object{"Function": object{"Layers": make([]any, 100_000)}}}})
	require.Len(t, result.Errors, 1)
	assert.Equal(t, events.CodeLimitExceeded, result.Errors[0].Code)
}

const everything = `{` + globals + `, "Resources": {
	"Bucket": {"Type": "AWS::S3::Bucket", "Properties": {"Tags": [], "NotificationConfiguration": {"LambdaConfigurations": []}}, "DependsOn": ["Layer"]},
	"Pool": {"Type": "AWS::Cognito::UserPool", "Properties": {"LambdaConfig": {}}},
	"Table": {"Type": "AWS::Serverless::SimpleTable", "Properties": {"PrimaryKey": {"Name": "id", "Type": "String"}}},
	"Layer": {"Type": "AWS::Serverless::LayerVersion", "Properties": {"ContentUri": {"Bucket": "b", "Key": "k"}}},
	"App": {"Type": "AWS::Serverless::Application", "Properties": {"Location": {"ApplicationId": "a", "SemanticVersion": "1"}}},
	"Fleet": {"Type": "AWS::Serverless::CapacityProvider", "Properties": {"VpcConfig": {"SubnetIds": ["s"]}, "ScalingConfig": {"MaxVCpuCount": 1}}},
	"F": {"Type": "AWS::Serverless::Function", "Condition": "C",
		"Connectors": {"To": {"Properties": {"Destination": [{"Id": "Table"}], "Permissions": ["Read"]}}},
		"Properties": {"AutoPublishAlias": "a", "DeploymentPreference": {"Type": "AllAtOnce", "Alarms": ["a"]}, "Layers": [{"Ref": "Layer"}],
		"FunctionUrlConfig": {"AuthType": "NONE"}, "SourceKMSKeyArn": "k", "CodeUri": "s3://b/k", "Policies": [{"S3ReadPolicy": {"BucketName": "b"}}],
		"EventInvokeConfig": {"DestinationConfig": {"OnFailure": {"Type": "SQS"}}}, "Events": {
		"A": {"Type": "S3", "Properties": {"Bucket": {"Ref": "Bucket"}, "Events": ["e"]}},
		"B": {"Type": "Cognito", "Properties": {"UserPool": {"Ref": "Pool"}, "Trigger": ["PreSignUp"]}},
		"C": {"Type": "SNS", "Properties": {"Topic": "t", "SqsSubscription": true}},
		"D": {"Type": "SelfManagedKafka", "Properties": {"KafkaBootstrapServers": ["s"], "Topics": ["t"], "SourceAccessConfigurations": [{"Type": "BASIC_AUTH", "URI": "u"}]}},
		"E": {"Type": "Api", "Properties": {"RestApiId": {"Ref": "Rest"}, "Path": "/a", "Method": "get", "RequestModel": {"Model": "M", "ValidateBody": true},
			"RequestParameters": [{"method.request.header.A": {"Caching": true}}], "Auth": {"Authorizer": "L", "ResourcePolicy": {"IpRangeWhitelist": ["1"]}}}},
		"F": {"Type": "HttpApi", "Properties": {"ApiId": {"Ref": "Http"}, "Path": "/{a}", "Method": "get", "RouteSettings": {}, "Auth": {"Authorizer": "J"}}},
		"G": {"Type": "ScheduleV2", "Properties": {"ScheduleExpression": "e", "DeadLetterConfig": {"Type": "SQS"}}}}}},
	"Flow": {"Type": "AWS::Serverless::StateMachine", "Properties": {"Definition": {"A": [{"Ref": "F"}]}, "AutoPublishAlias": "a",
		"Events": {"A": {"Type": "Api", "Properties": {"Path": "/", "Method": "any"}}}}},
	"Rest": {"Type": "AWS::Serverless::Api", "Properties": {"StageName": "s", "MergeDefinitions": true, "Cors": {"MaxAge": 1}, "Models": {"M": {}},
		"DisableExecuteApiEndpoint": true, "GatewayResponses": {"A": {"ResponseParameters": {"Headers": {"a": "b"}}}},
		"Domain": {"DomainName": "d", "CertificateArn": "c", "BasePath": ["p"], "Route53": {"HostedZoneId": "z"}},
		"Auth": {"DefaultAuthorizer": "L", "ApiKeyRequired": true, "UsagePlan": {"CreateUsagePlan": "SHARED"}, "Authorizers": {"L": {"FunctionArn": "f", "Identity": {"Headers": ["h"]}}}},
		"DefinitionBody": {"openapi": "3.0.1", "servers": [{}], "components": {}, "paths": {"/a": {"get": {"security": [{"x": []}]}}, "/b": {"Fn::If": ["C", {"put": {}}, {}]}}}}},
	"Http": {"Type": "AWS::Serverless::HttpApi", "Properties": {"CorsConfiguration": {"AllowOrigins": ["o"]}, "Name": "n", "RouteSettings": {},
		"Auth": {"DefaultAuthorizer": "J", "Authorizers": {"J": {"IdentitySource": "i", "JwtConfiguration": {"issuer": "i"}}}},
		"DefinitionBody": {"openapi": "3.0.1", "tags": [{"name": "a"}], "paths": {"/{a}": {"get": {"parameters": [{"name": "a"}]}}}}}},
	"Socket": {"Type": "AWS::Serverless::WebSocketApi", "Properties": {"RouteSelectionExpression": "r", "RouteSettings": {},
		"Routes": {"$connect": {"FunctionArn": "f"}}, "Auth": {"AuthType": "CUSTOM", "AuthArn": "a"}}},
	"Graph": {"Type": "AWS::Serverless::GraphQLApi", "Properties": {"SchemaInline": "s", "ApiKeys": {"K": {}},
		"Auth": {"Type": "API_KEY", "Additional": [{"Type": "AWS_LAMBDA", "LambdaAuthorizer": {"AuthorizerUri": "u"}}]},
		"DataSources": {"DynamoDb": {"T": {"TableName": "t"}}}, "Resolvers": {"Query": {"r": {"Pipeline": ["G"]}}},
		"Functions": {"G": {"DataSource": "T", "InlineCode": "c", "Runtime": {"Name": "n", "Version": "v"}}}}}}}`

// eachPlace calls visit with a setter for every value inside v, and puts the value back afterwards.
func eachPlace(v any, path string, visit func(path string, set func(any))) {
	for key, item := range asObject(v) {
		visit(path+"."+key, func(other any) { asObject(v)[key] = other })
		asObject(v)[key] = item
		eachPlace(item, path+"."+key, visit)
	}
	for i, item := range asList(v) {
		visit(fmt.Sprint(path, ".", i), func(other any) { asList(v)[i] = other })
		asList(v)[i] = item
		eachPlace(item, fmt.Sprint(path, ".", i), visit)
	}
}

func TestNoValueInAnyPlaceCrashesTheTransformOrChangesItsInput(t *testing.T) {
	template := parse(t, everything)
	in := Input{Template: template, Region: "eu-west-1", Partition: "aws"}
	first := Transform(in)
	require.Empty(t, first.Errors)
	require.Equal(t, first.Template, Transform(in).Template)
	oddValues := func() []any {
		return []any{nil, "", []any{object{}}, noValue(), object{"Fn::If": "x"}, ifElse("C", object{}, []any{})}
	}
	eachPlace(template, "", func(path string, set func(any)) {
		odd := oddValues()
		for _, v := range odd {
			set(v)
			require.NotPanics(t, func() { Transform(in) }, "%s = %v", path, v)
		}
		assert.Equal(t, oddValues(), odd, path)
	})
	assert.Equal(t, parse(t, everything), template)
}
