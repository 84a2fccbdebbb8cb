package plan_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/providers"
)

// reviewed gives the report of a diff against some records.
func reviewed(t *testing.T, records map[string]*state.Record, source string) (*plan.Plan, *events.Report) {
	t.Helper()
	scope := providers.Scope{Partition: "aws", Region: "us-east-1", Account: "123456789012"}
	document, problems := template.Read([]byte(source))
	require.Empty(t, problems)
	loaded, problems := template.Load(t.Context(), template.Input{Document: document, Stack: "Shop", Scope: scope})
	require.Empty(t, problems)
	decided := plan.Deploy(plan.Request{
		Context: plan.Context{Stack: "Shop", Action: events.Diff, Scope: scope}, Template: loaded,
		Contents: state.Contents{Exists: len(records) > 0, Resources: records}.Clone(),
	})
	require.Empty(t, decided.Errors)
	return decided, (&journal.Run{Header: &decided.Header}).Report()
}

func securityLines(report *events.Report) []string {
	var lines []string
	for _, c := range report.Security {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", c.LogicalID, c.Change, c.Kind, c.Summary))
	}
	return lines
}

func recorded(t *testing.T, typeName, properties string) *state.Record {
	record := &state.Record{Type: typeName, PhysicalID: "id", Instance: "i"}
	require.NoError(t, json.Unmarshal([]byte(properties), &record.Properties))
	return record
}

func TestSecurityNamesTheSourceOfWhatIsNotKnownYet(t *testing.T) {
	decided, report := reviewed(t, nil, `
Parameters: {Token: {Type: String, NoEcho: true, Default: hunter22}}
Resources:
  Files: {Type: AWS::S3::Bucket}
  Read:
    Type: AWS::IAM::RolePolicy
    Properties:
      RoleName: app
      PolicyName: read
      PolicyDocument:
        Statement:
          - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Files.Arn}/*"}
          - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${Files.Arn}/${Token}"}
          - {Effect: Allow, Action: s3:ListBucket, Resource: !Select [5, !Split [":", !GetAtt Files.Arn]]}
  Open:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Files
      PolicyDocument: !Sub '{"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": "${Files.Arn}"}]}'
`)
	assert.Equal(t, []string{
		"Open added public: allow s3:* on ${Files.Arn} by anyone, for ${Files}",
		"Read added iam: allow s3:GetObject on ${Files.Arn}/*, for role app",
		"Read added iam: allow s3:PutObject on ****, for role app",
		"Read added iam: allow s3:ListBucket on ${Fn::Select of Files}, for role app",
	}, securityLines(report))
	assert.True(t, decided.Header.WidensAccess())
	assert.NotContains(t, report.Text(), "hunter22")
}

func TestSecurityOfWhatLeavesTheTemplate(t *testing.T) {
	const permission = `{"Action": "lambda:InvokeFunction", "FunctionName": "f", "Principal": "111122223333"}`
	gone, kept := recorded(t, "AWS::Lambda::Permission", permission), recorded(t, "AWS::Lambda::Permission", permission)
	gone.Path, kept.DeletionPolicy = "Shop/Api/Invoke", template.Retain
	decided, report := reviewed(t, map[string]*state.Record{"Gone": gone, "Kept": kept, "Jobs": recorded(t, "AWS::SQS::Queue", `{}`)},
		`Resources: {Jobs: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: 1}, Metadata: {"aws:cdk:path": Shop/Jobs/Resource}}}`)
	assert.Equal(t, []string{"Gone removed iam: allow lambda:InvokeFunction on f by 111122223333"}, securityLines(report))
	assert.False(t, decided.Header.WidensAccess())
	assert.Contains(t, report.Text(), "[-] Gone  AWS::Lambda::Permission  [from Shop/Api/Invoke]")
	assert.Contains(t, report.Text(), "[~] Jobs  AWS::SQS::Queue  [from Shop/Jobs/Resource]")
	assert.Equal(t, "Shop/Jobs/Resource", plan.Declare(&decided.First.Steps[0]).Path)
}

func TestAValueThatBecomesSecretIsHiddenOnTheOldSideToo(t *testing.T) {
	old := recorded(t, "AWS::Lambda::Permission", `{"Action": "lambda:InvokeFunction", "FunctionName": "f", "Principal": "alexa-appkit.amazon.com", "EventSourceToken": "hunter22"}`)
	_, report := reviewed(t, map[string]*state.Record{"Skill": old}, `
Parameters: {Token: {Type: String, NoEcho: true, Default: hunter22}}
Resources:
  Skill: {Type: AWS::Lambda::Permission, Properties: {Action: "lambda:InvokeFunction", FunctionName: g, Principal: alexa-appkit.amazon.com, EventSourceToken: !Ref Token}}`)
	require.Len(t, report.Security, 2)
	assert.NotContains(t, report.SecurityText(), "hunter22")
}

func TestADefinitionThatReadsANewResourceShowsItsChange(t *testing.T) {
	old := &state.Record{Type: "AWS::StepFunctions::StateMachine", PhysicalID: "arn", Instance: "i",
		Properties: value.Map{"RoleArn": "arn:aws:iam::123456789012:role/r", "DefinitionString": `{"StartAt":"A","States":{"A":{"Type":"Pass","End":true}}}`}}
	_, report := reviewed(t, map[string]*state.Record{"Flow": old}, `
Resources:
  Jobs: {Type: AWS::SQS::Queue}
  Flow:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      RoleArn: arn:aws:iam::123456789012:role/r
      DefinitionString: !Sub '{"StartAt":"A","States":{"A":{"Type":"Pass","Result":"${Jobs.Arn}","End":true}}}'`)
	assert.Contains(t, report.Text(), `DefinitionString.States.A.Result: (none) → "${Jobs.Arn}"`)
	data, err := json.Marshal(report)
	require.NoError(t, err)
	assert.Contains(t, string(data), `"after":"(known after deploy)"`)
	assert.Contains(t, string(data), `"security":[]`)
}
