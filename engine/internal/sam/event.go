package sam

import (
	"cmp"
	"maps"
	"slices"
)

// target is a function or a state machine, as its events see it.
type target struct {
	*resource
	// name and arn are what an event calls: the resource or its alias. variable gives the ARN in a Fn::Sub.
	name, arn       any
	variable, alias string
	// role gathers what a function's events need it to be allowed. It is nil for a state machine.
	role *role
}

func (own *target) isFunction() bool { return own.role != nil }

// event is one of a target's Events.
type event struct {
	fields
	target *target
	// id starts the ids of what it generates.
	id string
}

// eventSource is a Type of event.
type eventSource struct {
	shape  string
	expand func(event)
}

func functionEvents() map[string]eventSource {
	return map[string]eventSource{
		"AlexaSkill":       {"SkillId", expandAlexaEvent},
		"Api":              {functionAPIEventShape, expandAPIEvent},
		"CloudWatchEvent":  {patternShape, expandPatternEvent},
		"CloudWatchLogs":   {"FilterPattern:string! LogGroupName:string!", expandLogsEvent},
		"Cognito":          {"Trigger:=string|list! UserPool!", expandCognitoEvent},
		"DocumentDB":       {documentDBShape, expandDocumentDBEvent},
		"DynamoDB":         {streamShape, expandDynamoDBEvent},
		"EventBridgeRule":  {patternShape, expandPatternEvent},
		"HttpApi":          {httpAPIEventShape, expandHTTPAPIEvent},
		"IoTRule":          {"AwsIotSqlVersion Sql:string!", expandIoTEvent},
		"Kinesis":          {streamShape, expandKinesisEvent},
		"MQ":               {mqShape, expandMQEvent},
		"MSK":              {mskShape, expandMSKEvent},
		"S3":               {"Bucket! Events:=string|list! Filter:map", expandS3Event},
		"Schedule":         {scheduleShape, expandScheduleEvent},
		"ScheduleV2":       {schedulerShape, expandSchedulerEvent},
		"SelfManagedKafka": {selfManagedKafkaShape, expandSelfManagedKafkaEvent},
		"SNS":              {snsShape, expandSNSEvent},
		"SQS":              {sqsShape, expandSQSEvent},
	}
}

func stateMachineEvents() map[string]eventSource {
	return map[string]eventSource{
		"Api":             {stateMachineAPIEventShape, expandAPIEvent},
		"CloudWatchEvent": {patternShape, expandPatternEvent},
		"EventBridgeRule": {patternShape, expandPatternEvent},
		"Schedule":        {scheduleShape + " RoleArn", expandScheduleEvent},
		"ScheduleV2":      {schedulerShape, expandSchedulerEvent},
	}
}

func (own *target) addEvents(sources map[string]eventSource) {
	all := own.properties.at("Events")
	// An HTTP API's default route goes first, since its permission covers the function's other routes.
	order := func(name string) string {
		path := all.at(name).at("Properties").text("Path")
		if all.at(name).text("Type") == "HttpApi" && (path == "" || path == defaultRoute) {
			return ""
		}
		return name
	}
	names := keys(all.m)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(order(a), order(b)) })
	for _, name := range names {
		written := all.entry(name, "Type:=string! Properties:=map")
		kind := written.text("Type")
		source, known := sources[kind]
		switch {
		case alphanumeric(name) != name:
			all.fail(name, "has a name that is not only letters and digits, and it goes into logical ids; rename it")
		case !written.exists() || own.exhausted():
		case !known:
			written.fail("Type", "is not a type of event for this resource%s", own.offer(kind, keys(sources)))
		case own.properties.has("TenancyConfig") && kind != "Api" && kind != "HttpApi":
			written.fail("Type", "cannot name a tenant, as a function with TenancyConfig needs; use an Api or HttpApi event")
		case written.has("Properties") && !written.at("Properties").exists():
		default:
			own.current = written.path
			source.expand(event{written.holding("Properties", copyOf(written.get("Properties"))).check(source.shape), own, own.id + name})
			own.current = nil
		}
	}
}

// permit generates a permission to call the function.
func (own *target) permit(id, principal string, more object) {
	own.addPermission(id, own.name, principal, more)
}

func (r *resource) addPermission(id string, function any, principal string, more object) {
	properties := object{"Action": "lambda:InvokeFunction", "FunctionName": function, "Principal": principal}
	maps.Copy(properties, more)
	r.add(id, "AWS::Lambda::Permission", properties)
}

// addStarterRole generates the role by which a service starts the state machine, and returns its ARN.
func (e event) addStarterRole(service string) object {
	properties := e.r.properties.pick("PermissionsBoundary")
	properties["Policies"] = []any{inlinePolicy(e.id+"RoleStartExecutionPolicy", allow("states:StartExecution", e.target.arn))}
	return e.r.addServiceRole(e.id+"Role", service, properties)
}

// regionalARN starts the ARN of something in the stack's account and region, for Fn::Sub.
func regionalARN(partition, service string) string {
	return "arn:" + partition + ":" + service + ":${AWS::Region}:${AWS::AccountId}:"
}

// anyPartition is the partition, for Fn::Sub. SAM's older features write the partition's name instead.
const anyPartition = "${AWS::Partition}"

// addQueuePolicy lets one source send to a queue.
func (r *resource) addQueuePolicy(id string, queueARN, queueURL, principal, source any) {
	statement := allow("sqs:SendMessage", queueARN)
	statement["Principal"], statement["Condition"] = principal, object{"ArnEquals": object{"aws:SourceArn": source}}
	r.add(id, "AWS::SQS::QueuePolicy", object{"Queues": []any{queueURL}, "PolicyDocument": policyDocument(statement)})
}
