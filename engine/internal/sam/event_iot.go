package sam

func expandIoTEvent(e event) {
	payload := e.pick("AwsIotSqlVersion Sql")
	payload["RuleDisabled"], payload["Actions"] = false, []any{object{"Lambda": object{"FunctionArn": e.target.arn}}}
	e.r.add(e.id, "AWS::IoT::TopicRule", object{"TopicRulePayload": payload})
	e.target.permit(e.id+"Permission", "iot.amazonaws.com", object{
		"SourceAccount": sub("${AWS::AccountId}"),
		"SourceArn":     subWith(regionalARN(e.r.in.Partition, "iot")+"rule/${RuleName}", object{"RuleName": ref(e.id)}),
	})
}
