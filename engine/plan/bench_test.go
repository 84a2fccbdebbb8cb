//go:build unix

package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/providers"
)

// workers is a JSON template of queues that each have a role, a log group, a function and its event source.
func workers(b *testing.B, resources int) []byte {
	var out strings.Builder
	out.WriteString("Resources:\n")
	for i := range resources / 5 {
		fmt.Fprintf(&out, `  Queue%[1]d: {Type: AWS::SQS::Queue, Properties: {VisibilityTimeout: 60}}
  Logs%[1]d: {Type: AWS::Logs::LogGroup, Properties: {RetentionInDays: 7}}
  Role%[1]d:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]}
      Policies: [{PolicyName: work, PolicyDocument: {Statement: [{Effect: Allow, Action: "sqs:*", Resource: !GetAtt Queue%[1]d.Arn}]}}]
  Function%[1]d:
    Type: AWS::Lambda::Function
    Properties:
      Role: !GetAtt Role%[1]d.Arn
      Runtime: provided.al2023
      Handler: bootstrap
      Code: {S3Bucket: !Sub "code-${AWS::AccountId}", S3Key: f%[1]d.zip}
      LoggingConfig: {LogGroup: !Ref Logs%[1]d}
      Environment: {Variables: {QUEUE: !Ref Queue%[1]d}}
  Source%[1]d: {Type: AWS::Lambda::EventSourceMapping, Properties: {FunctionName: !Ref Function%[1]d, EventSourceArn: !GetAtt Queue%[1]d.Arn}}
`, i)
	}
	document, problems := template.Read([]byte(out.String()))
	require.Empty(b, problems)
	text, err := document.MarshalJSON()
	require.NoError(b, err)
	return text
}

// decide goes from the bytes of a template and of a state to a plan with its hash.
func decide(b *testing.B, source, stored []byte) *plan.Plan {
	current, err := state.Decode(stored)
	require.NoError(b, err)
	req := plan.Request{Contents: current.Contents, Context: plan.Context{
		Run: "Shop-deploy-1", Stack: "Shop", StackID: "arn:aws:cloudformation:us-east-1:123456789012:stack/Shop/1", Action: events.Deploy,
		Scope: providers.Scope{Partition: "aws", Region: "us-east-1", Account: "123456789012", URLSuffix: "amazonaws.com"},
	}}
	document, problems := template.Read(source)
	require.Empty(b, problems)
	req.Template, problems = template.Load(b.Context(), template.Input{Document: document, Stack: req.Stack, StackID: req.StackID, Scope: req.Scope})
	require.Empty(b, problems)
	decided := plan.Deploy(req)
	require.Empty(b, decided.Errors)
	decided.Header.PlanHash = plan.Hash(req, decided, document.Value(), nil, nil)
	return decided
}

// stateAfter is the state that some steps leave.
func stateAfter(b *testing.B, c *plan.Context, steps []plan.Step) []byte {
	records := map[string]*state.Record{}
	for i := range steps {
		step, address := &steps[i], steps[i].Resource.Address
		properties, err := plan.Resolve(step, plan.Records{ByAddress: records}, plan.World{})
		require.NoError(b, err)
		verdict := plan.Judge(c, step, nil, properties, "")
		records[address] = &state.Record{
			Type: step.Resource.Type, PhysicalID: address, Ref: address, Instance: fmt.Sprintf("%032x", i), ProvisionedBy: verdict.Route.Route,
			Properties: verdict.Recorded, Attributes: value.Map{"Arn": "arn:aws:service:us-east-1:123456789012:" + address}, Declaration: plan.Declare(step),
		}
	}
	stored, err := json.Marshal(state.State{FormatVersion: state.FormatVersion, Stack: "Shop", Serial: 1, Contents: state.Contents{Exists: true, Resources: records}})
	require.NoError(b, err)
	return stored
}

// cpu is the process's CPU time, the garbage collector's included.
func cpu(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkPlan(b *testing.B) {
	for _, resources := range []int{500, 2000} {
		source, empty := workers(b, resources), stateAfter(b, nil, nil)
		first := decide(b, source, empty)
		for _, c := range []struct {
			name   string
			stored []byte
			steps  int
		}{{"Create", empty, resources}, {"NoChange", stateAfter(b, &first.Header.Context, first.First.Steps), 0}} {
			b.Run(fmt.Sprint(c.name, "/", resources), func(b *testing.B) {
				b.ReportAllocs()
				before := cpu(b)
				for b.Loop() {
					require.Len(b, decide(b, source, c.stored).First.Steps, c.steps)
				}
				b.ReportMetric((cpu(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
			})
		}
	}
}
