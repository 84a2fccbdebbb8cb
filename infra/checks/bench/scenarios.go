package main

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	"updraft/engine/template"
)

var (
	//go:embed templates/serverless.yaml
	serverlessApp string
	//go:embed templates/vpc.yaml
	vpcApp string
)

// scenario is a stack to create, deploy unchanged, change in one place and destroy.
type scenario struct {
	name string
	// yaml has {stack} for the stack's name, and {days} for the one value that changes.
	yaml string
	// slow says how long AWS is taken to need for a type. Any other is ready at once.
	slow map[string]durations
	// chain is set if each resource needs the one before, so that a hop can be timed.
	chain bool
	// needsMoto is set where the embedded account lacks calls.
	needsMoto bool
	// oursOnly is set where the peer would take another route, and so do other work.
	oursOnly bool
}

type durations struct{ create, delete time.Duration }

func scenarios() []scenario {
	return []scenario{
		{name: "wide-48", yaml: wide(48)},
		{name: "wide-480", yaml: wide(480)},
		{name: "serverless", yaml: serverlessApp},
		{name: "chain-20", yaml: chain(20), chain: true},
		{name: "vpc", yaml: vpcApp, needsMoto: true, slow: map[string]durations{
			natGateway:                          {90 * time.Second, 45 * time.Second},
			"AWS::ElastiCache::ServerlessCache": {60 * time.Second, 30 * time.Second},
		}},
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
