package sam

import (
	"encoding/json"
	"strings"
)

const snsShape = "FilterPolicy FilterPolicyScope RedrivePolicy Region SqsSubscription:=bool|map Topic:string!"

// expandSNSEvent subscribes the function to a topic, directly or through a queue.
func expandSNSEvent(e event) {
	subscription := e.pick("FilterPolicy FilterPolicyScope RedrivePolicy Region Topic>TopicArn")
	if isSet(e.get("SqsSubscription")) && !e.isOff("SqsSubscription") {
		subscription["Protocol"], subscription["Endpoint"] = "sqs", subscribeQueue(e)
	} else {
		subscription["Protocol"], subscription["Endpoint"] = "lambda", e.target.arn
		e.target.permit(e.id+"Permission", "sns.amazonaws.com", e.pick("Topic>SourceArn"))
	}
	e.r.add(e.id, "AWS::SNS::Subscription", subscription)
}

// subscribeQueue makes the function read a queue that the topic may send to, and returns the queue's ARN.
func subscribeQueue(e event) any {
	queue := e.at("SqsSubscription").check("BatchSize Enabled QueueArn! QueuePolicyLogicalId:=string QueueUrl!")
	arn, url := queue.get("QueueArn"), queue.get("QueueUrl")
	if !queue.exists() {
		topic := asObject(asObject(e.r.written[refName(e.get("Topic"))])["Properties"])
		fifo := firstSet(topic["FifoTopic"], strings.HasSuffix(e.text("Topic"), ".fifo"))
		e.r.add(e.id+"Queue", "AWS::SQS::Queue", object{"FifoQueue": fifo})
		arn, url = getAtt(e.id+"Queue", "Arn"), ref(e.id+"Queue")
	}
	e.r.addQueuePolicy(asString(firstSet(queue.text("QueuePolicyLogicalId"), e.id+"QueuePolicy")), arn, url, "*", e.get("Topic"))
	mapping := object{"EventSourceArn": arn, "FunctionName": e.target.name, "BatchSize": firstSet(queue.get("BatchSize"), json.Number("10")), "Enabled": true}
	if queue.has("Enabled") {
		mapping["Enabled"] = queue.get("Enabled")
	}
	e.r.add(e.id+"EventSourceMapping", "AWS::Lambda::EventSourceMapping", mapping)
	e.target.role.attachAWS("service-role/AWSLambdaSQSQueueExecutionRole")
	return arn
}
