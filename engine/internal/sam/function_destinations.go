package sam

// addInvokeConfig generates the settings for asynchronous calls, with any queue or topic that they leave to SAM.
func (own *target) addInvokeConfig() {
	config := own.properties.filled("EventInvokeConfig").open("EventInvokeConfig", "DestinationConfig MaximumEventAgeInSeconds MaximumRetryAttempts")
	if len(config.m) == 0 {
		return
	}
	id := own.id + "EventInvokeConfig"
	properties := config.pick("MaximumEventAgeInSeconds MaximumRetryAttempts")
	properties["FunctionName"], properties["Qualifier"] = ref(own.id), firstSet(own.alias, "$LATEST")
	destinations := config.open("DestinationConfig", "OnSuccess OnFailure")
	if destinations.exists() {
		properties["DestinationConfig"] = object{}
	}
	for _, outcome := range []string{"OnSuccess", "OnFailure"} {
		if to := destinations.open(outcome, "Type! Destination"); to.exists() {
			child(properties, "DestinationConfig")[outcome] = object{"Destination": own.destination(id, id+outcome, to)}
		}
	}
	if made := own.add(id, "AWS::Lambda::EventInvokeConfig", properties); own.alias != "" {
		dependOn(made, own.variable)
	}
}

// destination returns the ARN to send to, and lets the function do so.
func (own *target) destination(configID, id string, to fields) any {
	kind, arn := to.oneOf("Type", "SQS", "SNS", "Lambda", "EventBridge", "S3", "S3Bucket"), to.get("Destination")
	to.wellFormedIf("Destination", arn)
	condition, yes, no, _ := branches(arn)
	switch generates := kind == "SQS" || kind == "SNS"; {
	case arn == nil && !generates:
		to.fail("Destination", "is required unless Type is SQS or SNS, for which SAM can generate one; add it")
	case !generates:
	case arn == nil:
		arn = own.addDestination(id, kind, "")
	case isNoValue(yes):
		arn = ifElse(condition, own.addDestination(id, kind, condition), no)
	case isNoValue(no):
		condition = own.negate(hashed("NOT"+condition, configID), condition)
		arn = ifElse(condition, own.addDestination(id, kind, condition), yes)
	}
	own.role.allowSending(id, kind, arn)
	return arn
}

func (own *target) addDestination(id, kind, condition string) (arn any) {
	name, resourceType, arn := "Queue", "AWS::SQS::Queue", any(getAtt(id+"Queue", "Arn"))
	if kind == "SNS" {
		name, resourceType, arn = "Topic", "AWS::SNS::Topic", ref(id+"Topic")
	}
	if made := own.add(id+name, resourceType, object{}); condition != "" {
		setCondition(made, own.alsoIf(condition))
	}
	own.expose("Destination"+name, id+name)
	return arn
}

// allowSending lets a role deliver to a destination of some kind.
func (p *role) allowSending(prefix, kind string, arn any) {
	actions := map[string]string{"SQS": "sqs:SendMessage", "SNS": "sns:publish", "Lambda": "lambda:InvokeFunction", "EventBridge": "events:PutEvents"}
	if action, is := actions[kind]; is {
		p.grant(inlinePolicy(prefix+kind+"Policy", allow(action, arn)))
	} else if kind == "S3" || kind == "S3Bucket" {
		p.grant(inlinePolicy(prefix+"S3Policy", allow("s3:PutObject", join("/", arn, "*")), allow("s3:ListBucket", arn)))
	}
}
