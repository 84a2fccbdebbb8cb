package sam

func expandLogsEvent(e event) {
	group := subWith(regionalARN(e.r.in.Partition, "logs")+"log-group:${__LogGroupName__}:*", e.pick("LogGroupName>__LogGroupName__"))
	e.target.permit(e.id+"Permission", "logs.amazonaws.com", object{"SourceArn": group})
	properties := e.pick("FilterPattern LogGroupName")
	properties["DestinationArn"] = e.target.arn
	dependOn(e.r.add(e.id, "AWS::Logs::SubscriptionFilter", properties), e.id+"Permission")
}
