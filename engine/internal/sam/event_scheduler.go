package sam

const schedulerShape = `DeadLetterConfig Description EndDate FlexibleTimeWindow GroupName Input KmsKeyArn Name OmitName:=bool
	PermissionsBoundary RetryPolicy RoleArn ScheduleExpression:string! ScheduleExpressionTimezone StartDate State`

// expandSchedulerEvent is ScheduleV2, a schedule of EventBridge Scheduler.
func expandSchedulerEvent(e event) {
	schedule := e.pick("Description EndDate GroupName KmsKeyArn ScheduleExpression ScheduleExpressionTimezone StartDate State")
	schedule["FlexibleTimeWindow"] = firstSet(e.get("FlexibleTimeWindow"), object{"Mode": "OFF"})
	if e.is("OmitName") {
		e.exclusive("OmitName", "Name")
	} else {
		schedule["Name"] = firstSet(e.get("Name"), e.id)
	}
	entry, p := e.pick("Input RetryPolicy RoleArn"), e.r.newRole()
	entry["Arn"], schedule["Target"] = e.target.arn, entry
	if e.target.isFunction() {
		p.allowSending(e.id, "Lambda", e.target.arn)
	} else {
		p.grant(inlinePolicy(e.id+"StartExecutionPolicy", allow("states:StartExecution", e.target.arn)))
	}
	if arn := e.deadLetterQueue(); arn != nil {
		entry["DeadLetterConfig"] = object{"Arn": arn}
		p.allowSending(e.id, "SQS", arn)
	}
	if !e.has("RoleArn") {
		boundary := firstSet(e.get("PermissionsBoundary"), e.r.properties.get("PermissionsBoundary"))
		entry["RoleArn"] = e.r.addServiceRole(e.id+"Role", "scheduler", object{"Policies": p.inline, "PermissionsBoundary": boundary})
	}
	e.r.add(e.id, "AWS::Scheduler::Schedule", schedule)
}
