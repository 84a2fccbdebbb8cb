package infra

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/jsii-runtime-go"
)

// addAlerts adds the topic, the dead-letter queue and the alarms.
func (s *stack) addAlerts() []awscdk.CfnResource {
	// The topic has no key: CloudWatch cannot publish under the one that AWS manages, and messages hold no secrets.
	awssns.NewCfnTopic(s.Stack, jsii.String("Topic"), &awssns.CfnTopicProps{TopicName: sub(localName("alerts"))})
	topicPolicy := document(
		allow("sns:Publish", topic).named("Alarms").to("cloudwatch.amazonaws.com").
			where("aws:SourceArn", "ArnLike", "arn:${AWS::Partition}:cloudwatch"+here+"alarm:"+localName("*")),
		tlsOnly("sns:Publish", topic).named("TLSOnly"),
	)
	awssns.NewCfnTopicPolicy(s.Stack, jsii.String("TopicPolicy"), &awssns.CfnTopicPolicyProps{
		Topics: &[]*string{sub(topic)}, PolicyDocument: topicPolicy,
	})

	queue := awssqs.NewCfnQueue(s.Stack, jsii.String("DeadLetters"), &awssqs.CfnQueueProps{
		QueueName:              sub(localName("dead-letters")),
		MessageRetentionPeriod: jsii.Number((14 * 24 * time.Hour).Seconds()),
		SqsManagedSseEnabled:   true,
	})
	queuePolicy := awssqs.NewCfnQueuePolicy(s.Stack, jsii.String("DeadLettersPolicy"), &awssqs.CfnQueuePolicyProps{
		Queues: &[]*string{queue.Ref()},
		PolicyDocument: document(
			allow("sqs:SendMessage", deadLetters).named("Rules").to("events.amazonaws.com").
				where("aws:SourceArn", "ArnEquals", each(ruleNames(), ruleARN)...),
			tlsOnly("sqs:*", deadLetters).named("TLSOnly"),
		),
	})

	alarm := func(name, description, namespace, metric, dimension string, of *string, above float64) {
		awscloudwatch.NewCfnAlarm(s.Stack, jsii.String(logicalID(name, "Alarm")), &awscloudwatch.CfnAlarmProps{
			AlarmName: sub(localName(name)), AlarmDescription: &description, AlarmActions: &[]any{sub(topic)},
			Namespace: &namespace, MetricName: &metric,
			Dimensions: []any{&awscloudwatch.CfnAlarm_DimensionProperty{Name: &dimension, Value: of}},
			Statistic:  jsii.String("Maximum"), Period: jsii.Number(300), EvaluationPeriods: jsii.Number(1),
			ComparisonOperator: jsii.String("GreaterThanThreshold"), Threshold: &above, TreatMissingData: jsii.String("notBreaching"),
		})
	}
	alarm("dead-letters", "An event could not be handled, so an upload may have no report. "+
		"Read the dead-letter queue and the function's log, upload again, and empty the queue.",
		"AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", queue.AttrQueueName(), 0)
	alarm("uploads-waiting", "An upload has waited over 15 minutes to start. Check the account's Lambda concurrency.",
		"AWS/Lambda", "AsyncEventAge", "FunctionName", sub(localName("trigger")), float64((15 * time.Minute).Milliseconds()))
	return []awscdk.CfnResource{queuePolicy}
}
