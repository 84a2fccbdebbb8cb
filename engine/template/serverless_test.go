package template_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
)

// serverless takes two lines, and gives every function its code.
const serverless = `Transform: AWS::Serverless-2016-10-31
Globals: {Function: {Runtime: python3.13, Handler: index.handler, CodeUri: s3://code/app.zip}}
`

func startingWith(loaded *template.Template, prefix string) []string {
	return slices.DeleteFunc(addresses(loaded), func(address string) bool { return !strings.HasPrefix(address, prefix) })
}

func TestSAMResourcesKeepTheirLinesAndNameTheirMaker(t *testing.T) {
	loaded := load(t, serverless+`Resources:
  Api:
    Type: AWS::Serverless::Function
    Properties:
      AutoPublishAlias: live
      Events:
        Get: {Type: Api, Properties: {Path: "/items/{id}", Method: get}}
  Jobs: {Type: AWS::SQS::Queue}
Outputs:
  Alias: {Value: !Sub "${Api.Alias}"}`)
	permission := resource(t, loaded, "ApiGetPermissionProd")
	assert.Equal(t, "Api", permission.Path)
	assert.Equal(t, 9, permission.Line)
	assert.JSONEq(t, `{"Action": "lambda:InvokeFunction", "FunctionName": "<ApiAliaslive>", "Principal": "apigateway.amazonaws.com",
		"SourceArn": "arn:aws:execute-api:eu-west-1:111122223333:<ServerlessRestApi>/*/GET/items/*"}`, finished(t, permission, nil))
	assert.Equal(t, 4, resource(t, loaded, "ApiRole").Line)
	assert.Equal(t, "ServerlessRestApi", resource(t, loaded, "ServerlessRestApiProdStage").Path)
	assert.Empty(t, resource(t, loaded, "Jobs").Path)
	assert.Contains(t, toJSON(t, loaded.Outputs[0].Value), "ApiAliaslive")
}

func TestAnErrorInAGeneratedResourceNamesWhatWasWritten(t *testing.T) {
	problem := refused(t, serverless+`Resources:
  Api:
    Type: AWS::Serverless::Function
    Properties:
      Policies:
        - SQSPollerPolicy:
            QueueName: !Ref Missing`, events.CodeUnknownReference, "in ApiRole")
	assert.Equal(t, "Api", problem.LogicalID)
	assert.Equal(t, 9, problem.Line)
}

func TestSAMReportsAllErrorsAtOnce(t *testing.T) {
	_, problems := try(t, `Transform: AWS::Serverless-2016-10-31
Globals:
  Function:
    Handler: index.handler
    Tracing: [Active]
Resources:
  A:
    Type: AWS::Serverless::Function
    Properties:
      InlineCode: pass
      Runtime: python3.13
      Events:
        Tick: {Type: Schedule, Properties: {Schedule: rate(1 day), Enable: false}}
  B: {Type: AWS::Serverless::Functiom}`)
	var got []string
	for _, p := range problems {
		got = append(got, fmt.Sprint(p.LogicalID, " ", p.Line, " ", p.Message))
	}
	assert.Equal(t, []string{
		"A 5 Tracing must be a string, but is a list; check its value and its indentation",
		"A 13 Events.Tick.Properties.Enable is not something that SAM knows here; did you mean Enabled?",
		"B 14 Type is not a type of SAM; did you mean AWS::Serverless::Function?",
	}, got)
}

func TestSAMNeverCopiesASecret(t *testing.T) {
	const parameters = "Parameters: {Hidden: {Type: String, NoEcho: true}}\n"
	loaded := load(t, serverless+parameters+`Resources:
  Layer: {Type: AWS::Serverless::LayerVersion, Properties: {ContentUri: s3://code/layer.zip, Description: !Sub "a ${Hidden}"}}`, given("Hidden", canary))
	assert.True(t, value.HasSecret(loaded.Resources[0].Properties["Description"]))

	problem := refused(t, serverless+parameters+`Resources:
  F: {Type: AWS::Serverless::Function, Properties: {AutoPublishAlias: !Ref Hidden}}`, events.CodeInvalidProperty, "NoEcho", given("Hidden", canary))
	assert.NotContains(t, problem.Message, canary)
}

func TestSAMSeesWhatLanguageExtensionsComputes(t *testing.T) {
	const text = `Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Parameters: {Stage: {Type: String}}
Conditions: {Live: !Equals [!Ref Stage, live]}
Resources:
  Jobs: {Type: AWS::SQS::Queue}
  Fn::ForEach::Each:
    - Name
    - [A, B]
    - ${Name}:
        Type: AWS::Serverless::Function
        Properties:
          Runtime: python3.13
          Handler: index.handler
          CodeUri: !Sub s3://code/${Name}.zip
          AutoPublishAlias: !If [Live, live, !Ref AWS::NoValue]
          Environment: {Variables: {QUEUE: !Sub "${Jobs}-${Stage}"}}`
	live := load(t, text, given("Stage", "live"))
	assert.Contains(t, addresses(live), "BAliaslive")
	assert.Contains(t, finished(t, resource(t, live, "B"), nil), `"S3Key":"B.zip"`)
	assert.Contains(t, finished(t, resource(t, live, "B"), nil), `"\u003cJobs\u003e-live"`)
	assert.ElementsMatch(t, []string{"Jobs", "A", "ARole", "B", "BRole"}, addresses(load(t, text, given("Stage", "test"))))

	document, _ := template.Read([]byte(text))
	expanded, _, problems := template.Expand(t.Context(), input(document, given("Stage", "live")))
	require.Empty(t, problems)
	assert.Nil(t, expanded.Get("Transform"))
	for _, address := range addresses(live) {
		assert.NotNil(t, expanded.Get("Resources").Get(address), "%s has the same id offline", address)
	}
}

func TestApplicationsAreNestedStacks(t *testing.T) {
	const id = "arn:aws:serverlessrepo:us-east-1:111122223333:applications/hello"
	const child = serverless + "Resources: {F: {Type: AWS::Serverless::Function}}\nOutputs: {Role: {Value: !Ref FRole}}"
	loaded := load(t, serverless+`Conditions: {Never: !Equals [a, b]}
Resources:
  Own: {Type: AWS::Serverless::Application, Properties: {Location: "https://b.s3.amazonaws.com/own.yaml"}}
  Public: {Type: AWS::Serverless::Application, Properties: {Location: {ApplicationId: "`+id+`", SemanticVersion: 1.0.0}}}
  Unread: {Type: AWS::Serverless::Application, Condition: Never, Properties: {Location: {ApplicationId: gone, SemanticVersion: 1.0.0}}}
Outputs: {Role: {Value: !GetAtt Public.Outputs.Role}}`,
		files(map[string]string{"https://b.s3.amazonaws.com/own.yaml": child, "https://serverlessrepo.invalid/" + id + "/1.0.0": child}))
	assert.Equal(t, "Own/F", resource(t, loaded, "Own/FRole").Path)
	assert.Contains(t, finished(t, resource(t, loaded, "Public/F"), nil), "serverlessrepo:semanticVersion")
}

func TestSAMWritesIntoAnIncludedDocument(t *testing.T) {
	loaded := load(t, serverless+`Resources:
  Api:
    Type: AWS::Serverless::Api
    Properties:
      StageName: v1
      Auth: {DefaultAuthorizer: AWS_IAM}
      DefinitionBody: {Fn::Transform: {Name: AWS::Include, Parameters: {Location: "s3://b/api.yaml"}}}`,
		files(map[string]string{"s3://b/api.yaml": "{swagger: '2.0', paths: {/: {get: {}}}}"}))
	assert.Contains(t, finished(t, resource(t, loaded, "Api"), nil), `"get":{"security":[{"AWS_IAM":[]}]}`)
}

func TestGeneratedConditionsAreDecided(t *testing.T) {
	text := serverless + `Parameters: {Last: {Type: String}}
Conditions:
  Given: !Equals [a, b]
`
	resources := "Resources:\n"
	for i := range 25 {
		text += fmt.Sprintf("  C%d: !Equals [!Ref Last, '%d']\n", i, i)
		resources += fmt.Sprintf(`  F%d:
    Type: AWS::Serverless::Function
    Condition: C%[1]d
    Properties:
      EventInvokeConfig: {DestinationConfig: {OnFailure: {Type: SQS, Destination: !If [Given, arn, !Ref AWS::NoValue]}}}
      Events: {Get: {Type: HttpApi, Properties: {Path: /f%[1]d, Method: get}}}
`, i)
	}
	for i := range 25 {
		loaded := load(t, text+resources, given("Last", fmt.Sprint(i)))
		assert.Contains(t, addresses(loaded), fmt.Sprintf("F%dEventInvokeConfigOnFailureQueue", i))
		assert.Equal(t, 1, strings.Count(finished(t, resource(t, loaded, "ServerlessHttpApi"), nil), `"/f`))
	}
	assert.Empty(t, addresses(load(t, text+resources, given("Last", "none"))))
}

func TestADeploymentIsRenewedOnlyWhenItMustBe(t *testing.T) {
	deployment := func(path, settings, revision string) []string {
		return startingWith(load(t, serverless+`Resources:
  Api: {Type: AWS::Serverless::Api, Properties: {StageName: v1, `+settings+`}}
  F:
    Type: AWS::Serverless::Function
    Properties: {Events: {Get: {Type: Api, Properties: {RestApiId: !Ref Api, Method: get, Path: `+path+`}}}}`,
			func(in *template.Input) { in.Revision = revision }), "ApiDeployment")
	}
	first := deployment("/a", "", "1")
	require.Len(t, first, 1)
	assert.Equal(t, first, deployment("/a", "TracingEnabled: true", "2"))
	assert.NotEqual(t, first, deployment("/b", "", "1"))
	assert.Equal(t, deployment("/a", "AlwaysDeploy: true", "1"), deployment("/a", "AlwaysDeploy: true", "1"))
	assert.NotEqual(t, deployment("/a", "AlwaysDeploy: true", "1"), deployment("/a", "AlwaysDeploy: true", "2"))
}

// BenchmarkExpand goes from a file's bytes to the JSON of its expansion.
func BenchmarkExpand(b *testing.B) {
	for _, count := range []int{100, 1000} {
		var text strings.Builder
		text.WriteString(`Transform: AWS::Serverless-2016-10-31
Globals:
  Function: {Runtime: python3.13, Handler: index.handler}
  Api: {Cors: "'*'", Auth: {DefaultAuthorizer: AWS_IAM}}
Resources:
  Table: {Type: AWS::Serverless::SimpleTable}
`)
		for i := range count {
			fmt.Fprintf(&text, `  F%d:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: s3://code/%[1]d.zip
      Policies: [DynamoDBCrudPolicy: {TableName: !Ref Table}]
      Events:
        Get: {Type: Api, Properties: {Path: "/f%[1]d/{id}", Method: get}}
        Put: {Type: Api, Properties: {Path: "/f%[1]d/{id}", Method: put}}
`, i)
		}
		b.Run(fmt.Sprint(count, "functions"), func(b *testing.B) {
			for b.Loop() {
				document, _ := template.Read([]byte(text.String()))
				expanded, _, problems := template.Expand(b.Context(), input(document))
				require.Empty(b, problems)
				_, err := expanded.MarshalJSON()
				require.NoError(b, err)
			}
		})
	}
}
