package main

import (
	_ "embed"
	"fmt"
	"strings"

	"updraft/engine/template"
)

var (
	//go:embed templates/serverless.yaml
	serverlessApp string
	//go:embed templates/vpc.yaml
	vpcApp string
	//go:embed templates/cdk-app.yaml
	cdkApp string
)

// scenario is a stack to create and destroy.
type scenario struct {
	name string
	// yaml has {stack} for the stack's name, and {days} for the one value that changes.
	yaml string
	// updates is set if the stack is also deployed unchanged, and changed in one place.
	updates bool
	// stacks is how many go at once, if more than one.
	stacks int
	// app is set if the stack goes in a cloud assembly.
	app bool
	// chain is set if each resource needs the one before, so that a hop can be timed.
	chain bool
	// needsMoto is set where the embedded account lacks calls.
	needsMoto bool
	// oursOnly is set where the peer would take another route, and so do other work.
	oursOnly bool
	// lead and slowLead are how many times as fast as the peer Updraft must be, under each model.
	lead, slowLead leads
}

type leads map[operation]float64

func (s scenario) operations() []operation {
	if s.updates {
		return operations()
	}
	return []operation{create, destroy}
}

func scenarios() []scenario {
	level := leads{create: 1, destroy: 1}
	return []scenario{
		{name: "wide-48", yaml: wide(48), updates: true, lead: leads{create: 1.3, noChange: 2.5, oneChange: 2}},
		{name: "wide-480", yaml: wide(480), lead: leads{create: 3, destroy: 3}, slowLead: level},
		{name: "serverless", yaml: serverlessApp, lead: level},
		{name: "vpc", yaml: vpcApp, needsMoto: true, lead: level},
		{name: "chain-20", yaml: chain(20), chain: true},
		{name: "rest-api-40", yaml: restAPI(10, "GET", "PUT", "POST", "DELETE")},
		{name: "cdk-app", yaml: cdkApp, app: true},
		{name: "ten-stacks", yaml: wide(48), stacks: 10},
		// These kinds of wide have a property that sends them through Cloud Control. The other three have none.
		{name: "wide-48-cc", oursOnly: true, yaml: repeat(48,
			`{Type: AWS::Logs::LogGroup, Properties: {RetentionInDays: {days}, BearerTokenAuthenticationEnabled: false}}`,
			`{Type: AWS::S3::Bucket, Properties: {MetricsConfigurations: [{Id: all}]}}`,
			`{Type: AWS::DynamoDB::Table, Properties: {`+onDemandTable+`, ContributorInsightsSpecification: {Enabled: false}}}`)},
		// Neither deployer has an SDK provider for this type.
		{name: "no-provider-48", yaml: repeat(48,
			`{Type: AWS::Athena::WorkGroup, Properties: {Name: "{stack}-{n}", Description: "{days} days"}}`)},
	}
}

const onDemandTable = `BillingMode: PAY_PER_REQUEST, AttributeDefinitions: [{AttributeName: id, AttributeType: S}], KeySchema: [{AttributeName: id, KeyType: HASH}]`

// wide has equal numbers of six kinds, with no dependencies.
func wide(resources int) string {
	return repeat(resources,
		`{Type: AWS::SSM::Parameter, Properties: {Type: String, Value: "{days} days"}}`,
		`{Type: AWS::S3::Bucket}`,
		`{Type: AWS::DynamoDB::Table, Properties: {`+onDemandTable+`}}`,
		`{Type: AWS::SQS::Queue}`,
		`{Type: AWS::SNS::Topic}`,
		`{Type: AWS::Logs::LogGroup, Properties: {RetentionInDays: 7}}`)
}

// repeat takes the kinds in turn. Only the first resource changes.
func repeat(resources int, kinds ...string) string {
	var out strings.Builder
	out.WriteString("Resources:\n")
	for i := range resources {
		kind := strings.ReplaceAll(kinds[i%len(kinds)], "{n}", fmt.Sprint(i))
		if i > 0 {
			kind = strings.ReplaceAll(kind, "{days}", "7")
		}
		fmt.Fprintf(&out, "  R%04d: %s\n", i, kind)
	}
	return out.String()
}

// chain has parameters that each hold the name of the one before. Only the last changes.
func chain(resources int) string {
	var out strings.Builder
	out.WriteString("Resources:\n")
	for i := range resources {
		properties := fmt.Sprintf("Value: !Ref R%04d", i-1)
		switch i {
		case 0:
			properties = "Value: first"
		case resources - 1:
			properties += `, Description: "{days} days"`
		}
		fmt.Fprintf(&out, "  R%04d: {Type: AWS::SSM::Parameter, Properties: {Type: String, %s}}\n", i, properties)
	}
	return out.String()
}

// restAPI has paths that each take the same methods, and a stage of them all.
func restAPI(paths int, methods ...string) string {
	var out strings.Builder
	var all []string
	out.WriteString("Resources:\n  Api: {Type: AWS::ApiGateway::RestApi, Properties: {Name: '{stack}', Description: '{days} days'}}\n")
	for i := range paths {
		fmt.Fprintf(&out, "  Path%d: {Type: AWS::ApiGateway::Resource, Properties: {RestApiId: !Ref Api , ParentId: !GetAtt Api.RootResourceId , PathPart: p%[1]d}}\n", i)
		for _, method := range methods {
			all = append(all, fmt.Sprint(method, i))
			fmt.Fprintf(&out, "  %s%d: {Type: AWS::ApiGateway::Method, Properties: {RestApiId: !Ref Api , ResourceId: !Ref Path%[2]d , HttpMethod: %[1]s, "+
				"AuthorizationType: NONE, Integration: {Type: HTTP_PROXY, IntegrationHttpMethod: %[1]s, Uri: 'https://example.com/'}}}\n", method, i)
		}
	}
	fmt.Fprintf(&out, "  Release: {Type: AWS::ApiGateway::Deployment, DependsOn: [%s], Properties: {RestApiId: !Ref Api }}\n", strings.Join(all, ", "))
	out.WriteString("  Live: {Type: AWS::ApiGateway::Stage, Properties: {RestApiId: !Ref Api , DeploymentId: !Ref Release , StageName: live}}\n")
	return out.String()
}

// template gives JSON, which is what CDK writes and all that the peer reads.
func (s scenario) template(stack string, changed bool) ([]byte, error) {
	days := "7"
	if changed {
		days = "14"
	}
	document, problems := template.Read([]byte(strings.NewReplacer("{stack}", strings.ToLower(stack), "{days}", days).Replace(s.yaml)))
	if len(problems) > 0 {
		return nil, fmt.Errorf("read the template: %s", problems[0])
	}
	return document.MarshalJSON()
}
