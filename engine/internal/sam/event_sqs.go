package sam

const sqsShape = mappingShape + "Queue:string!"

func expandSQSEvent(e event) {
	e.addMapping(e.pick("Queue>EventSourceArn"))
	e.target.role.attachAWS("service-role/AWSLambdaSQSQueueExecutionRole")
}
