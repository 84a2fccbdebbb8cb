package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	sfntypes "github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/infra/sandbox"
)

// stopwatchTemplate has a workflow of its own, since Updraft's avoids the width that is to be measured. Its input
// is groups of calls, which all run at once; or calls to make in turn, of which one may be a child's input.
const stopwatchTemplate = `
Resources:
  ClockRole: {Type: AWS::IAM::Role, Properties: {` + lambdaTrust + `}}
  Warm:
    Type: AWS::Lambda::Function
    Properties: &clock
      Runtime: python3.13
      Handler: index.handler
      Timeout: 30
      Role: !GetAtt ClockRole.Arn
      Code:
        ZipFile: |
          import time
          def handler(event, context):
              start = time.time()
              time.sleep(event["sleep"])
              return {"start": start, "end": time.time()}
  Cold: {Type: AWS::Lambda::Function, Properties: *clock}
  MachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: states.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: run
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "lambda:InvokeFunction", Resource: [!GetAtt Warm.Arn, !GetAtt Cold.Arn]}
              - Effect: Allow
                Action: ["states:StartExecution", "states:DescribeExecution", "states:StopExecution"]
                Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:*:{name}-stopwatch*"
              - Effect: Allow
                Action: ["events:PutRule", "events:PutTargets", "events:DescribeRule"]
                Resource: !Sub "arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/StepFunctionsGetEventsForStepFunctionsExecutionRule"
  Machine:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      StateMachineName: "{name}-stopwatch"
      RoleArn: !GetAtt MachineRole.Arn
      Definition:
        StartAt: Shape
        States:
          Shape: {Type: Choice, Default: InTurn, Choices: [{Variable: $.groups, IsPresent: true, Next: AtOnce}]}
          AtOnce:
            Type: Map
            ItemsPath: $.groups
            OutputPath: $[*][*]
            End: true
            ItemProcessor:
              StartAt: Group
              States:
                Group:
                  Type: Map
                  End: true
                  ItemProcessor:
                    StartAt: Branch
                    States:
                      Branch: &call
                        Type: Task
                        Resource: !Sub "arn:${AWS::Partition}:states:::lambda:invoke"
                        Parameters: {FunctionName.$: $.function, Payload.$: $}
                        OutputPath: $.Payload
                        End: true
          InTurn:
            Type: Map
            ItemsPath: $.calls
            MaxConcurrency: 1
            End: true
            ItemProcessor:
              StartAt: Kind
              States:
                Kind: {Type: Choice, Default: Call, Choices: [{Variable: $.calls, IsPresent: true, Next: Child}]}
                Call: *call
                Child:
                  Type: Task
                  Resource: !Sub "arn:${AWS::Partition}:states:::states:startExecution.sync:2"
                  Parameters: {StateMachineArn.$: $$.StateMachine.Id, Input.$: $}
                  OutputPath: $.Output[0]
                  End: true
Outputs:
  Machine: {Value: !Ref Machine}
  Warm: {Value: !Ref Warm}
  Cold: {Value: !Ref Cold}
`

// stamp is when a handler ran, in seconds.
type stamp struct{ Start, End float64 }

type stopwatchInput struct {
	Function string             `json:"function,omitempty"`
	Sleep    int                `json:"sleep"`
	Calls    []stopwatchInput   `json:"calls,omitempty"`
	Groups   [][]stopwatchInput `json:"groups,omitempty"`
}

func inSeconds(s float64) time.Duration {
	return time.Duration(s * float64(time.Second)).Round(time.Millisecond)
}

// medianGap is the time from one handler's end to the next one's start, summed over so many in a row.
func medianGap(stamps []stamp, inARow int) time.Duration {
	sums := make([]float64, (len(stamps)-1)/inARow)
	for i := range len(sums) * inARow {
		sums[i/inARow] += stamps[i+1].Start - stamps[i].End
	}
	slices.Sort(sums)
	return inSeconds(sums[len(sums)/2])
}

// startSpread is the time from the first handler's start to the last one's.
func startSpread(stamps []stamp) time.Duration {
	first, last := stamps[0].Start, stamps[0].Start
	for _, s := range stamps {
		first, last = min(first, s.Start), max(last, s.Start)
	}
	return inSeconds(last - first)
}

func TestTheStopwatchDeploysAndReadsItsStamps(t *testing.T) {
	assert.Len(t, newPortable(t).stack("Stopwatch").deploy(stopwatchTemplate).ok().Outputs, 3)
	stamps := []stamp{{1, 2}, {2.1, 3}, {3.2, 4}, {9, 10}, {10.15, 11}}
	assert.Equal(t, 200*time.Millisecond, medianGap(stamps, 1))
	assert.Equal(t, 300*time.Millisecond, medianGap(stamps[:4], 2))
	assert.Equal(t, 9150*time.Millisecond, startSpread(stamps))
}

func TestOpenQuestionWhatTheLatencyModelAssumes(t *testing.T) {
	p := newQuestion(t)
	if p.cfg.BaseEndpoint != nil {
		t.Skip("an emulator's times say nothing of AWS")
	}
	outputs := p.stack("Stopwatch").deploy(stopwatchTemplate).ok().Outputs
	time.Sleep(20 * time.Second) // for the machine's policy to reach Lambda
	found := func(what string, measured time.Duration, modelled func(sandbox.Latency) time.Duration) {
		t.Logf("FOUND: %s takes %s. The model has %s as typical, and %s as slow.", what, measured,
			modelled(sandbox.Typical.Latency()).Round(time.Millisecond), modelled(sandbox.Slow.Latency()).Round(time.Millisecond))
	}
	inTurn := func(calls ...stopwatchInput) []stamp {
		stamps, err := p.clock(outputs["Machine"], stopwatchInput{Calls: calls})
		require.NoError(t, err)
		require.Len(t, stamps, len(calls))
		return stamps
	}
	warm := stopwatchInput{Function: outputs["Warm"]}

	hop := medianGap(inTurn(slices.Repeat([]stopwatchInput{warm}, 22)...), 1)
	found("a hop from handler to handler", hop, sandbox.Latency.Hop)

	cold := medianGap(inTurn(warm, stopwatchInput{Function: outputs["Cold"]}), 1)
	found("a cold start of a small Python function, beyond the hop,", cold-hop, func(l sandbox.Latency) time.Duration { return l.ColdStart })

	intoChildren := append(slices.Repeat([]stopwatchInput{warm, {Calls: []stopwatchInput{warm}}}, 5), warm)
	found("a child execution, beyond the hops into it and out,", medianGap(inTurn(intoChildren...), 2)-2*hop,
		func(l sandbox.Latency) time.Duration { return l.Child + 2*l.Edge })

	// The first round leaves instances warm for the second.
	wide := stopwatchInput{Groups: slices.Repeat([][]stopwatchInput{slices.Repeat([]stopwatchInput{{Function: warm.Function, Sleep: 5}}, 40)}, 5)}
	for _, round := range []string{"cold", "warm"} {
		stamps, err := p.clock(outputs["Machine"], wide)
		if err != nil && strings.Contains(err.Error(), "TooManyRequests") {
			t.Skip("200 branches cannot be measured: the account allows too few Lambda calls at once")
		}
		require.NoError(t, err)
		require.Len(t, stamps, 200)
		found("starting 200 "+round+" branches of one execution", startSpread(stamps), func(l sandbox.Latency) (sum time.Duration) {
			for k := 2; k <= len(stamps); k++ {
				sum += l.Gap(k)
			}
			return sum
		})
	}
}

// clock runs the stopwatch once.
func (p *portable) clock(machine string, input stopwatchInput) (stamps []stamp, err error) {
	client := sfn.NewFromConfig(p.cfg)
	text, _ := json.Marshal(input) // plain data
	started, err := client.StartExecution(p.t.Context(), &sfn.StartExecutionInput{StateMachineArn: &machine, Input: new(string(text))})
	require.NoError(p.t, err)
	for {
		time.Sleep(3 * time.Second)
		out, err := client.DescribeExecution(p.t.Context(), &sfn.DescribeExecutionInput{ExecutionArn: started.ExecutionArn})
		require.NoError(p.t, err)
		if out.Status == sfntypes.ExecutionStatusSucceeded {
			err = json.Unmarshal([]byte(aws.ToString(out.Output)), &stamps)
			return stamps, err
		}
		if out.Status != sfntypes.ExecutionStatusRunning {
			return nil, fmt.Errorf("the stopwatch ended as %s: %s: %s", out.Status, aws.ToString(out.Error), aws.ToString(out.Cause))
		}
	}
}
