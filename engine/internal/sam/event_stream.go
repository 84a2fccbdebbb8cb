package sam

import "updraft/events"

const streamShape = mappingShape + "Stream:string!"

func expandKinesisEvent(e event)  { e.readStream("AWSLambdaKinesisExecutionRole", object{}) }
func expandDynamoDBEvent(e event) { e.readStream("AWSLambdaDynamoDBExecutionRole", object{}) }

func (e event) readStream(policy string, particular object) {
	if !e.has("StartingPosition") {
		e.report("StartingPosition", events.CodeMissingProperty, "is required for a stream; add LATEST or TRIM_HORIZON")
	}
	particular["EventSourceArn"] = e.get("Stream")
	e.addMapping(particular)
	e.target.role.attachAWS("service-role/" + policy)
}
