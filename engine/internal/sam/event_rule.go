package sam

const (
	ruleShape     = "DeadLetterConfig Enabled:bool|string Input RetryPolicy State Target "
	patternShape  = ruleShape + "EventBusName InputPath InputTransformer Pattern:map! RuleName"
	scheduleShape = ruleShape + "Description Name Schedule:string!"
)

// expandPatternEvent is EventBridgeRule, and CloudWatchEvent, its older name.
func expandPatternEvent(e event) {
	e.addRule(e.pick("EventBusName Pattern>EventPattern RuleName>Name State"))
}

func expandScheduleEvent(e event) {
	e.addRule(e.pick("Description Name Schedule>ScheduleExpression State"))
}

func (e event) addRule(rule object) {
	if e.exclusive("State", "Enabled"); e.has("Enabled") {
		if rule["State"] = "ENABLED"; e.get("Enabled") == false {
			rule["State"] = "DISABLED"
		} else {
			e.takenForTrue("Enabled")
		}
	}
	entry, suffix := e.pick("Input InputPath InputTransformer RetryPolicy RoleArn"), "StepFunctionsTarget"
	if e.target.isFunction() {
		suffix = "LambdaTarget"
		e.target.permit(e.id+"Permission", "events.amazonaws.com", object{"SourceArn": getAtt(e.id, "Arn")})
	} else if !e.has("RoleArn") {
		entry["RoleArn"] = e.addStarterRole("events")
	}
	// A target's id has at most 64 characters.
	id := e.id[:min(len(e.id), 64-len(suffix))] + suffix
	entry["Arn"], entry["Id"] = e.target.arn, firstSet(e.open("Target", "Id!").get("Id"), id)
	if arn := e.deadLetterQueue(); arn != nil {
		entry["DeadLetterConfig"] = object{"Arn": arn}
	}
	rule["Targets"] = []any{entry}
	e.r.add(e.id, "AWS::Events::Rule", rule)
}

// deadLetterQueue returns the ARN of the queue for what cannot be delivered, which it generates if asked to, or nil.
func (e event) deadLetterQueue() any {
	config := e.open("DeadLetterConfig", "Arn QueueLogicalId:=string Type")
	if config.either("Arn", "Type"); config.oneOf("Type", "SQS") == "" {
		config.ignore("QueueLogicalId", "no queue is generated without Type: SQS; remove it")
		return config.get("Arn")
	}
	id := asString(firstSet(config.text("QueueLogicalId"), e.id+"Queue"))
	e.r.add(id, "AWS::SQS::Queue", object{})
	e.r.addQueuePolicy(e.id+"QueuePolicy", getAtt(id, "Arn"), ref(id), object{"Service": "events.amazonaws.com"}, getAtt(e.id, "Arn"))
	return getAtt(id, "Arn")
}
