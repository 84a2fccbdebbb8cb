package sam

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The tests in this file are of what SAM's specification allows and its examples do not show.

const (
	eitherSecret = `[{"Fn::If": ["C", {"Type": "BASIC_AUTH", "URI": "a"}, {"Type": "BASIC_AUTH", "URI": "b"}]}]`
	yesIfC       = `{"Fn::If": ["C", true, false]}`
)

func restAPI(properties string) string {
	return `"A": {"Type": "AWS::Serverless::Api", "Properties": {"StageName": "s", ` + properties + `}}`
}

func withRoleAndEvent(kind, properties string) string {
	return function(`"Role": "arn", "Events": {"E": {"Type": "` + kind + `", "Properties": {` + properties + `}}}`)
}

func expandWithSwitches(t *testing.T, resources string, everywhere bool) Result {
	t.Helper()
	return Transform(Input{
		Template: parse(t, `{`+globals+`, "Resources": {`+resources+`}}`), Region: "eu-west-1", Partition: "aws",
		Parameters: object{"On": "true", "Off": "false", "Age": "300", "Word": "soon"}, FillParameters: everywhere,
	})
}

func TestDocumentedUsesAreAccepted(t *testing.T) {
	for reason, c := range map[string]struct{ resources, id, want string }{
		"a destination of Type S3": {
			function(`"EventInvokeConfig": {"DestinationConfig": {"OnFailure": {"Type": "S3", "Destination": "arn"}}}`), "FRole", "s3:PutObject"},
		"an empty Path and Method are the default route": {withEvent("HttpApi", `"Path": "", "Method": ""`), "ServerlessHttpApi", `"isDefaultRoute":true`},
		"a version's policy may be computed": {
			function(`"AutoPublishAlias": "a", "AutoPublishCodeSha256": "0123456789", "VersionDeletionPolicy": {"Fn::If": ["C", "Retain", "Delete"]}`),
			"FVersion0123456789", `"DeletionPolicy":{"Fn::If"`},
		"a parameter turns PropagateTags on": {
			function(`"PropagateTags": {"Ref": "On"}, "Tags": {"a": "b"}, "Events": {"E": {"Type": "SNS", "Properties": {"Topic": "t", "SqsSubscription": true}}}`),
			"FEQueue", `"Key":"a"`},
		"a second user pool gets its own permission": {
			`"P": {"Type": "AWS::Cognito::UserPool"}, "Q": {"Type": "AWS::Cognito::UserPool"},` + function(`"Events": {
				"A": {"Type": "Cognito", "Properties": {"UserPool": {"Ref": "P"}, "Trigger": "PreSignUp"}},
				"B": {"Type": "Cognito", "Properties": {"UserPool": {"Ref": "Q"}, "Trigger": "PreSignUp"}}}`),
			"FCognitoPermissionQ", `["Q","Arn"]`},
		"a broker's secret may be chosen, given a role": {
			withRoleAndEvent("MQ", `"Broker": "b", "Queues": ["q"], "SourceAccessConfigurations": `+eitherSecret), "FE", "Fn::If"},
		"so may a cluster's": {
			withRoleAndEvent("DocumentDB", `"Cluster": "c", "DatabaseName": "d", "SourceAccessConfigurations": `+eitherSecret), "FE", "Fn::If"},
		"and Kafka's whole list": {
			withRoleAndEvent("SelfManagedKafka", `"KafkaBootstrapServers": ["s"], "Topics": ["t"], "SourceAccessConfigurations": {"Fn::If": ["C", [], []]}`), "FE", "Fn::If"},
	} {
		t.Run(reason, func(t *testing.T) {
			result := expandWithSwitches(t, c.resources, false)
			require.Empty(t, result.Errors)
			assert.Empty(t, result.Warnings)
			assert.Contains(t, canonical(asObject(result.Template["Resources"])[c.id], ""), c.want)
		})
	}
}

func TestAFilledParameterStandsForABooleanOrANumber(t *testing.T) {
	result := expandWithSwitches(t, restAPI(`"DisableExecuteApiEndpoint": {"Ref": "On"}, "Auth": {"ApiKeyRequired": true}`)+`,`+function(`
		"FunctionUrlConfig": {"AuthType": "AWS_IAM", "Cors": {"MaxAge": {"Ref": "Age"}, "AllowCredentials": {"Ref": "On"}}},
		"Events": {
			"T": {"Type": "SNS", "Properties": {"Topic": "t", "SqsSubscription": {"Ref": "Off"}}},
			"E": {"Type": "Api", "Properties": {"RestApiId": {"Ref": "A"}, "Path": "/", "Method": "get", "Auth": {"ApiKeyRequired": {"Ref": "Off"}}}}}`), true)
	require.Empty(t, result.Errors)
	resources := asObject(result.Template["Resources"])
	assert.Contains(t, canonical(resources["FUrl"], ""), `"MaxAge":"300"`)
	assert.Contains(t, canonical(resources["FT"], ""), `"Protocol":"lambda"`)
	assert.Contains(t, canonical(resources["A"], ""), `"security":[]`)

	result = expandWithSwitches(t, restAPI(`"DisableExecuteApiEndpoint": {"Ref": "Word"}`), true)
	assert.Contains(t, fmt.Sprint(result.Errors), "must be a boolean")
}

func TestAnEventIsNeverDroppedOrHalfGranted(t *testing.T) {
	for resources, want := range map[string]string{
		withEvent("Api", `"Path": "", "Method": "get"`):                                                                          "Path is empty",
		withEvent("HttpApi", `"Path": "", "Method": "get"`):                                                                      "Path is required with a Method",
		withEvent("Kinesis", `"Stream": "s", "StartingPosition": "LATEST", "DestinationConfig": {"OnFailure": {"Type": "SQS"}}`): "works only with Destination",
		withEvent("MQ", `"Broker": "b", "Queues": ["q"], "SourceAccessConfigurations": {"Fn::If": ["C", [], []]}`):               "is a function",
	} {
		assert.Contains(t, fmt.Sprint(expand(t, resources).Errors), want)
	}
}

func TestWhatCannotBeReadInTimeIsWarnedAbout(t *testing.T) {
	domain := func(name, more string) string {
		return `"Domain": {"DomainName": "` + name + `", "CertificateArn": "c", "Route53": {"HostedZoneId": "Z"` + more + `}}`
	}
	for resources, want := range map[string]string{
		function(`"FunctionUrlConfig": {"AuthType": {"Ref": "Kind"}}`):                                                                                    "no permission for the public",
		function(`"PropagateTags": ` + yesIfC):                                                                                                            "PropagateTags is taken for false",
		function(`"Role": "arn", "PermissionsBoundary": "limit"`):                                                                                         "PermissionsBoundary has no effect",
		function(`"Policies": [{"Fn::If": ["C", "AmazonS3FullAccess", {"Ref": "AWS::NoValue"}]}]`):                                                        "name inside Fn::If",
		withEvent("Api", `"Path": "items", "Method": "get"`):                                                                                              "does not start with a slash",
		withEvent("Api", `"Path": "/", "Method": "get", "Auth": {"InvokeRole": "arn"}`):                                                                   "InvokeRole has no effect",
		withEvent("Api", `"Path": "/", "Method": "get", "RequestParameters": [{"method.request.header.A": {"Caching": "false"}}]`):                        "Caching is taken for true",
		withEvent("MSK", `"Stream": "s", "Topics": ["t"], "StartingPosition": "LATEST", "SourceAccessConfigurations": `+eitherSecret):                     "read a secret",
		restAPI(`"AlwaysDeploy": ` + yesIfC):                                                                                                              "AlwaysDeploy is taken for true",
		restAPI(`"Auth": {"AddDefaultAuthorizerToCorsPreflight": {"Ref": "Off"}}`):                                                                        "Preflight is taken for true",
		restAPI(domain("a", `, "IpV6": {"Ref": "Off"}`)):                                                                                                  "IpV6 is taken for true",
		restAPI(domain("a", "")) + `, "B": {"Type": "AWS::Serverless::Api", "Condition": "C", "Properties": {"StageName": "s", ` + domain("b", "") + `}}`: "whatever this one's Condition",
		`"M": {"Type": "AWS::Serverless::StateMachine", "Properties": {"DefinitionUri": "s3://b/k", "Tracing": {"Enabled": ` + yesIfC + `}}}`:             "send traces",
	} {
		result := expandWithSwitches(t, resources, false)
		assert.Empty(t, result.Errors, want)
		assert.Contains(t, fmt.Sprint(result.Warnings), want)
	}
}
