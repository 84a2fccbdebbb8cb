package retain

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/cfnstack"
)

// standIn is CloudFormation with a stack Root, which has a nested stack Child.
type standIn struct {
	templates map[string]string
	// changes are those of each stack's change set, and outcome is Root's status after it.
	changes   map[string]string
	outcome   string
	writes    []string
	proposed  url.Values
	published []string
}

func newStandIn() *standIn {
	return &standIn{outcome: "UPDATE_COMPLETE", templates: map[string]string{
		"Root": `Resources:
  Jobs: &queue {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Delay}}
  Skipped: *queue
  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: old}}`,
		"Child": "Resources: {Jobs: {Type: AWS::SQS::Queue, DeletionPolicy: Delete}}",
	}, changes: map[string]string{
		"Root": change("Child", "Modify", "<ResourceType>AWS::CloudFormation::Stack</ResourceType><ChangeSetId>Child</ChangeSetId>"+
			detail("Properties", "TemplateURL", "Static", "DirectModification")) +
			change("Jobs", "Modify", detail("Properties", "DelaySeconds", "Dynamic", "ResourceAttribute")),
		"Child": change("Jobs", "Modify", detail("DeletionPolicy", "", "Static", "DirectModification")),
	}}
}

func change(id, action, more string) string {
	return "<member><ResourceChange><LogicalResourceId>" + id + "</LogicalResourceId><Action>" + action + "</Action>" + more + "</ResourceChange></member>"
}

func detail(attribute, name, evaluation, source string) string {
	return fmt.Sprintf("<Details><member><Target><Attribute>%s</Attribute><Name>%s</Name></Target><Evaluation>%s</Evaluation><ChangeSource>%s</ChangeSource></member></Details>",
		attribute, name, evaluation, source)
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	action, stack, result := r.FormValue("Action"), r.FormValue("StackName"), ""
	status, execution := "CREATE_COMPLETE", "AVAILABLE"
	if len(s.writes) > 1 {
		status, execution = s.outcome, "EXECUTE_COMPLETE"
	}
	switch action {
	case "DescribeStacks":
		result = fmt.Sprintf("<Stacks><member><StackName>%s</StackName><StackId>%[1]s</StackId><StackStatus>%s</StackStatus>"+
			"<Parameters><member><ParameterKey>Delay</ParameterKey><ParameterValue>****</ParameterValue></member></Parameters></member></Stacks>", stack, status)
	case "GetTemplate":
		result = "<TemplateBody>" + html.EscapeString(s.templates[stack]) + "</TemplateBody>"
	case "ListStackResources":
		const member = "<member><LogicalResourceId>%s</LogicalResourceId><PhysicalResourceId>%[1]s</PhysicalResourceId><ResourceType>%s</ResourceType></member>"
		if result = fmt.Sprintf(member, "Jobs", "AWS::SQS::Queue"); stack == "Root" {
			result += fmt.Sprintf(member, "Child", "AWS::CloudFormation::Stack")
		}
		result = "<StackResourceSummaries>" + result + "</StackResourceSummaries>"
	case "DescribeChangeSet":
		result = "<Status>CREATE_COMPLETE</Status><ExecutionStatus>" + execution + "</ExecutionStatus><Changes>" + s.changes[r.FormValue("ChangeSetName")] + "</Changes>"
	case "CreateChangeSet":
		s.proposed, result = r.Form, "<Id>Root</Id>"
		fallthrough
	default:
		s.writes = append(s.writes, action)
	}
	fmt.Fprintf(w, "<%sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, result)
}

func (s *standIn) apply(t *testing.T) error {
	server := httptest.NewServer(s)
	defer server.Close()
	return Change{
		Reader: cfnstack.NewReader(aws.Config{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}),
		Say:    t.Logf,
		Publish: func(_ context.Context, body []byte) (string, error) {
			s.published = append(s.published, string(body))
			return "new", nil
		},
	}.Apply(t.Context(), "Root")
}

func TestEveryResourceIsRetainedAtEveryDepth(t *testing.T) {
	s := newStandIn()
	require.NoError(t, s.apply(t))
	assert.Equal(t, []string{"CreateChangeSet", "ExecuteChangeSet"}, s.writes)
	assert.JSONEq(t, `{"Resources": {
		"Jobs": {"Type": "AWS::SQS::Queue", "Properties": {"DelaySeconds": {"Ref": "Delay"}}, "DeletionPolicy": "Retain"},
		"Skipped": {"Type": "AWS::SQS::Queue", "Properties": {"DelaySeconds": {"Ref": "Delay"}}},
		"Child": {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": "new"}}}}`, s.proposed.Get("TemplateBody"))
	assert.Equal(t, []string{`{"Resources":{"Jobs":{"Type":"AWS::SQS::Queue","DeletionPolicy":"Retain"}}}`}, s.published)
	assert.Equal(t, "true", s.proposed.Get("Parameters.member.1.UsePreviousValue"))
	assert.False(t, s.proposed.Has("Parameters.member.1.ParameterValue"))

	again := &standIn{templates: map[string]string{"Root": s.proposed.Get("TemplateBody"), "Child": s.published[0]}}
	require.NoError(t, again.apply(t))
	assert.Empty(t, again.writes)
}

func TestAnUpdateThatWouldDoMoreIsNotMade(t *testing.T) {
	for want, nested := range map[string]string{
		"change Properties.Description of Child/Jobs": change("Jobs", "Modify", detail("Properties", "Description", "Static", "DirectModification")),
		"change Properties.ImageId of Child/Jobs":     change("Jobs", "Modify", detail("Properties", "ImageId", "Static", "ParameterReference")),
		"replace Child/Jobs":                          change("Jobs", "Modify", "<Replacement>True</Replacement>"),
		"remove Child/Jobs":                           change("Jobs", "Remove", ""),
	} {
		s := newStandIn()
		s.changes["Child"] = nested
		require.ErrorContains(t, s.apply(t), "Root is unchanged: the update would also "+want)
		assert.Equal(t, []string{"CreateChangeSet", "DeleteChangeSet"}, s.writes)
	}
}

func TestAnUpdateThatRollsBackIsAnError(t *testing.T) {
	s := newStandIn()
	s.outcome = "UPDATE_ROLLBACK_COMPLETE"
	require.ErrorContains(t, s.apply(t), "ended in UPDATE_ROLLBACK_COMPLETE")
}
