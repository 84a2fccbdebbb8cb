package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/template"
	"updraft/events"
	"updraft/providers"
)

func TestASAMStackMovesInWithNoChangeButItsDeployment(t *testing.T) {
	t.Parallel()
	// moto takes neither Swagger 2 nor a policy without a Version.
	const source = `Transform: AWS::Serverless-2016-10-31
Globals: {Api: {OpenApiVersion: 3.0.1}}
Resources:
  Items: {Type: AWS::Serverless::SimpleTable}
  Hello:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      Handler: index.handler
      InlineCode: pass
      Policies: [{Version: 2012-10-17, Statement: [{Effect: Allow, Action: 'dynamodb:GetItem', Resource: !GetAtt Items.Arn}]}]
      Events:
        Get: {Type: Api, Properties: {Path: /hello, Method: get}}
`
	site := siteOnMoto(t)
	maker := watchStack(site.stack(site.name))
	for _, row := range maker.deploy(source).ok().Resources {
		assert.True(t, row.Path != "" && strings.HasPrefix(row.LogicalID, row.Path), row.LogicalID)
	}
	assert.Empty(t, maker.diff(source).ok().actions())
	made := maker.state().Resources
	maker.run(events.Forget, "").ok()

	// CloudFormation's processed template is ours, but for the hash of the deployment.
	document, _ := template.Read([]byte(source))
	expanded, _, problems := template.Expand(t.Context(), template.Input{Document: document, Scope: providers.Scope{Partition: "aws"}})
	require.Empty(t, problems)
	const theirs = "ServerlessRestApiDeployment0123456789"
	old, ours := &oldStack{name: site.name, resources: map[string]string{}}, ""
	for _, entry := range expanded.Get("Resources").Entries {
		entry.Value.Entries = append(entry.Value.Entries, template.Entry{Key: "DeletionPolicy", Value: &template.Node{Kind: template.StringNode, Text: "Retain"}})
		id, record := entry.Key, made[entry.Key]
		if record.Type == "AWS::ApiGateway::Deployment" {
			id, ours = theirs, id
		}
		old.resources[id] = fmt.Sprint(record.Type, " ", record.RefValue())
	}
	processed, err := expanded.MarshalJSON()
	require.NoError(t, err)
	old.template = strings.ReplaceAll(string(processed), ours, theirs)
	deleteOld := site.withOldStacks(old)

	maker.run(events.Import, "", "from-stack="+old.name).ok()
	deleteOld()
	assert.Equal(t, plannedActions{ours: events.ActionCreate, theirs: events.ActionRetain, "ServerlessRestApiProdStage": events.ActionUpdate},
		maker.diff(source).ok().actions())
}
