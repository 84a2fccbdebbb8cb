package infra

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/internal/stacktest"
)

const functionPrefix = "arn:aws:lambda:us-east-1:" + account + ":function:updraft-"

// targets returns the functions to which the rules send an event.
func targets(t *testing.T, stack stacktest.Stack, event any) []any {
	text, err := json.Marshal(event)
	require.NoError(t, err)
	var decoded any
	require.NoError(t, json.Unmarshal(text, &decoded))
	var arns []any
	for _, rule := range stack.OfType("AWS::Events::Rule") {
		if pattern := rule.Get("EventPattern"); pattern != nil && stacktest.Matches(pattern, decoded) {
			arns = append(arns, rule.Get("Targets.Arn"))
		}
	}
	return arns
}

func TestOnlyUploadsUnderAnActionReachTheTrigger(t *testing.T) {
	stack := install(t, nil)
	assert.Equal(t, true, stack["UploadBucket"].Get("NotificationConfiguration.EventBridgeConfiguration.EventBridgeEnabled"))
	assert.Nil(t, stack["StateBucket"].Get("NotificationConfiguration"))
	upload := func(bucket, key string) events.ObjectCreated {
		return events.ObjectCreated{
			Envelope: events.Envelope{Account: account, Source: "aws.s3", DetailType: "Object Created"},
			Detail:   events.ObjectCreatedDetail{Bucket: events.Bucket{Name: bucket}, Object: events.Object{Key: key}},
		}
	}
	for _, action := range events.Actions() {
		assert.Equal(t, []any{functionPrefix + "trigger"}, targets(t, stack, upload(bucket, string(action)+"/Shop")))
	}

	deleted := upload(bucket, "deploy/Shop.yaml")
	deleted.DetailType = "Object Deleted"
	for _, event := range []events.ObjectCreated{
		deleted, upload(bucket, "reports/Shop/deploy.json"), upload(bucket, "templates/deploy/a.yaml"),
		upload(bucket, "artifacts/a.zip"), upload(bucket, "deployed/Shop.yaml"), upload(bucket+"-state", "drift/Shop"),
	} {
		assert.Empty(t, targets(t, stack, event), "%+v", event)
	}
}

func TestOnlyOurDeadExecutionsReachTheSweep(t *testing.T) {
	stack := install(t, nil)
	change := func(machine, status string) events.ExecutionStatusChange {
		return events.ExecutionStatusChange{
			Envelope: events.Envelope{Account: account, Source: "aws.states", DetailType: "Step Functions Execution Status Change"},
			Detail:   events.ExecutionDetail{StateMachineARN: machine, Status: status},
		}
	}
	for _, status := range []string{"FAILED", "TIMED_OUT", "ABORTED"} {
		assert.Equal(t, []any{functionPrefix + "sweep"}, targets(t, stack, change(machineARN, status)))
		assert.Empty(t, targets(t, stack, change(machineARN+"-other", status)))
	}
	assert.Empty(t, targets(t, stack, change(machineARN, "SUCCEEDED")))
	assert.Empty(t, targets(t, stack, change(machineARN, "RUNNING")))
}

func TestRulesMatchTheSampleEvents(t *testing.T) {
	for file, function := range map[string]string{
		"object-created": "trigger", "execution-status-change": "sweep", "run-finished": "", "drift-found": "",
	} {
		sample, err := os.ReadFile("../events/samples/" + file + ".json")
		require.NoError(t, err)
		in := func(account string) []any {
			place := stacktest.Place{Partition: "aws", Account: account, Region: "eu-west-1"}
			return targets(t, stacktest.Install(t, synthesized(t).cdk.Template, place), json.RawMessage(sample))
		}
		var want []any
		if function != "" {
			want = append(want, "arn:aws:lambda:eu-west-1:123456789012:function:updraft-"+function)
		}
		assert.Equal(t, want, in("123456789012"), file)
		assert.Empty(t, in(account), "%s is of another account", file)
	}
}

func TestSchedules(t *testing.T) {
	stack := install(t, nil)
	for id, want := range map[string]string{"SettleRule": `rate(5 minutes) {"task":"settle"}`, "DriftRule": `rate(1 day) {"task":"drift"}`} {
		assert.Equal(t, want, fmt.Sprint(stack[id].Get("ScheduleExpression"), " ", stack[id].Get("Targets.Input")))
		sample, err := os.ReadFile("../events/samples/task-" + strings.ToLower(strings.TrimSuffix(id, "Rule")) + ".json")
		require.NoError(t, err)
		assert.JSONEq(t, string(sample), stack[id].Get("Targets.Input").(string))
		assert.Equal(t, functionPrefix+"sweep", stack[id].Get("Targets.Arn"))
	}
}

func TestNoEventIsLostUnheard(t *testing.T) {
	const queue = "arn:aws:sqs:us-east-1:" + account + ":updraft-dead-letters"
	stack := install(t, nil)
	require.Len(t, stack.OfType("AWS::Events::Rule"), 4)
	for id, rule := range stack.OfType("AWS::Events::Rule") {
		arn := fmt.Sprint("arn:aws:events:us-east-1:", account, ":rule/", rule.Get("Name"))
		permission := id[:len(id)-len("Rule")] + "Permission"
		assert.Subset(t, rule.DependsOn, []string{permission, "Workflow", "DeadLettersPolicy"})
		assert.Equal(t, arn, stack[permission].Get("SourceArn"))
		assert.Equal(t, rule.Get("Targets.Arn"), stack[permission].Get("FunctionName"))
		assert.Equal(t, queue, rule.Get("Targets.DeadLetterConfig.Arn"), id)
		assert.True(t, stack["DeadLettersPolicy"].Policy().Allows(stacktest.Request{
			Action: "sqs:SendMessage", Resource: queue, Context: settings{"aws:SourceArn": arn},
		}), id)
	}
	for _, name := range []string{"Trigger", "Sweep"} {
		assert.Equal(t, queue, stack[name+"Function"].Get("DeadLetterConfig.TargetArn"))
		assert.True(t, stack[name+"Role"].Policy().Allows(by("", "sqs:SendMessage", queue)))
	}

	ids := map[any]bool{nil: true}
	for _, statement := range stack["TopicPolicy"].Get("PolicyDocument.Statement").([]any) {
		id := statement.(map[string]any)["Sid"]
		assert.False(t, ids[id], "SNS wants a Sid of its own on each statement")
		ids[id] = true
	}
	assert.Equal(t, "updraft-dead-letters", stack["DeadLettersAlarm"].Get("Dimensions.Value"))
	for id, alarm := range stack.OfType("AWS::CloudWatch::Alarm") {
		assert.True(t, stack["TopicPolicy"].Policy().Allows(stacktest.Request{
			Action: "sns:Publish", Resource: alarm.Get("AlarmActions").([]any)[0].(string),
			Context: settings{"aws:SourceArn": fmt.Sprint("arn:aws:cloudwatch:us-east-1:", account, ":alarm:", alarm.Get("AlarmName"))},
		}), id)
	}
}
