package behaviour

import (
	"math"
	"time"
)

// reads are the operations that change nothing.
const reads = "Get* List* Describe* Head*"

// Sources that several rows have. A title in quotes is a page of AWS's documentation, and "the SDK" is the comments
// and error types of aws-sdk-go-v2.
const (
	apiQuotas   = `"Amazon API Gateway quotas"`
	ssmQuotas   = `"AWS Systems Manager endpoints and quotas"`
	snsQuotas   = `"Amazon SNS endpoints and quotas"`
	ec2Quotas   = `"Request throttling for the Amazon EC2 API"`
	elbQuotas   = `"Request throttling for the ELB API"`
	ecsQuotas   = `"Request throttling for the Amazon ECS API"`
	kmsQuotas   = `KMS "Request quotas"`
	sfnQuotas   = `"Step Functions service quotas"`
	dnsQuotas   = `"Throttling for Amazon Route 53 API requests"`
	newRole     = "go-to-k/cdkd issue 2018: 7 to 12 s; the rare minute is a guess"
	newPolicy   = "go-to-k/cdkd issues 755 and 1674; the time is that of a role"
	stackEvents = "CloudFormation events in six public repositories, 2025-26"
	peerBench   = "go-to-k/cdkd-bench-terraform RESULTS.md"
	halfCreate  = "a guess: half of the create"
)

// table is all that a harsh account does. Where no burst is published, it is one second's worth.
func table() []Row {
	tooFast := func(status int, code string) Refusal { return Refusal{status, code, "Rate exceeded"} }
	throttling, plain, tooMany := tooFast(400, "ThrottlingException"), tooFast(400, "Throttling"), tooFast(429, "TooManyRequestsException")
	ec2, sns := Refusal{503, "RequestLimitExceeded", "Request limit exceeded."}, tooFast(429, "Throttled")
	iam, slowIAM := seconds(8), Figure{Time: 12 * time.Second, Rarely: time.Minute}
	late := func(effect Effect, service, calls string, refusal Refusal, source string) Row {
		return Row{Effect: effect, Service: service, Calls: calls, Except: reads, Refusal: refusal, Typical: iam, Slow: slowIAM, Source: source}
	}
	return []Row{
		each("ssm", "PutParameter DeleteParameter DescribeParameters", burst(3, 20), throttling, ssmQuotas+"; the burst is from sudolabs-io/aws-ssm-cli issue 503").slow(rate(3)),
		shared("ssm", "GetParameter*", rate(40), throttling, ssmQuotas),
		shared("apigateway", "*", burst(10, 40), tooMany, apiQuotas),
		each("apigateway", "CreateDeployment", rate(1.0/5), tooMany, apiQuotas),
		each("apigateway", "CreateRestApi", burst(1.0/3, 3), tooMany, apiQuotas+"; the burst is from LocalStack's tests on AWS").slow(rate(1.0 / 3)),
		each("apigateway", "CreateEdgeRestApi", burst(1.0/30, 3), tooMany, apiQuotas+"; the burst is from LocalStack's tests on AWS").slow(rate(1.0 / 30)),
		each("apigateway", "DeleteRestApi", rate(1.0/30), tooMany, apiQuotas),
		each("apigateway", "CreateResource DeleteResource", rate(5), tooMany, apiQuotas),
		each("apigateway", "GetResources", rate(2.5), tooMany, apiQuotas),
		each("apigateway", "PutRestApi", rate(1), tooMany, apiQuotas),
		each("apigateway", "UpdateAccount", rate(1.0/20), tooMany, apiQuotas),
		each("logs", "CreateLogGroup DeleteLogGroup DescribeLogGroups", rate(10), throttling, `"CloudWatch Logs quotas"`),
		each("logs", "PutRetentionPolicy TagResource ListTagsForResource", rate(5), throttling, `"CloudWatch Logs quotas"`),
		shared("lambda", "*", rate(15), tooMany, `"Lambda quotas"`).except("GetFunction GetPolicy Invoke"),
		each("lambda", "GetFunction", rate(100), tooMany, `"Lambda quotas"`),
		each("lambda", "GetPolicy", rate(15), tooMany, `"Lambda quotas"`),
		shared("route53", "*", burst(10, 50), plain, dnsQuotas),
		each("route53", "CreateHostedZone", burst(2, 40), plain, dnsQuotas),
		shared("iam", "*", rate(10), plain, "a guess; AWS publishes none").slow(rate(5)),
		each("sns", "CreateTopic DeleteTopic ?etTopicAttributes", rate(3000), sns, snsQuotas).slow(rate(30)),
		each("sns", "Subscribe Unsubscribe", rate(100), sns, snsQuotas),
		each("sns", "TagResource ListTagsForResource", rate(10), sns, snsQuotas),
		shared("events", "*", rate(50), throttling, `"Amazon EventBridge quotas"`).except("PutEvents"),
		each("dynamodb", "DescribeTimeToLive", rate(10), throttling, `"Constraints in Amazon DynamoDB"`),
		each("kms", "CreateKey CreateAlias", rate(5), throttling, kmsQuotas),
		each("kms", "TagResource", rate(10), throttling, kmsQuotas),
		each("kms", "PutKeyPolicy EnableKeyRotation ScheduleKeyDeletion DeleteAlias", rate(15), throttling, kmsQuotas),
		each("secretsmanager", "CreateSecret DeleteSecret UpdateSecret *agResource GetRandomPassword", rate(50), throttling, `"AWS Secrets Manager quotas"`),
		each("ec2", "*", burst(5, 50), ec2, ec2Quotas).except(reads + " *NatGateway CreateTags"),
		each("ec2", reads, burst(20, 100), ec2, ec2Quotas),
		each("ec2", "*NatGateway", burst(1, 10), ec2, ec2Quotas),
		each("ec2", "CreateTags", burst(10, 100), ec2, ec2Quotas),
		shared("elasticloadbalancing", "*", burst(10, 40), throttling, elbQuotas),
		shared("elasticloadbalancing", "Create* Delete* Modify* Set* Add* Remove*", burst(3, 20), throttling, elbQuotas),
		each("elasticloadbalancing", "CreateLoadBalancer", burst(0.2, 10), throttling, elbQuotas),
		shared("ecs", "*Cluster UpdateClusterSettings PutClusterCapacityProviders", burst(1, 20), throttling, ecsQuotas),
		shared("ecs", "*egisterTaskDefinition", burst(1, 20), throttling, ecsQuotas),
		shared("ecs", "*Service", burst(5, 50), throttling, ecsQuotas),
		each("ecs", reads, burst(20, 50), throttling, ecsQuotas),
		each("kinesis", "CreateStream DeleteStream", rate(5), tooFast(400, "LimitExceededException"), "the SDK"),
		each("kinesis", "DescribeStreamSummary", rate(20), tooFast(400, "LimitExceededException"), "the SDK"),
		each("monitoring", "PutMetricAlarm DeleteAlarms", rate(3), plain, `"CloudWatch service quotas"`),
		each("monitoring", "DescribeAlarms", rate(9), plain, `"CloudWatch service quotas"`),
		each("monitoring", "ListTagsForResource", rate(10), plain, `"CloudWatch service quotas"`),
		each("states", "CreateStateMachine DeleteStateMachine ListTagsForResource", burst(1, 100), throttling, sfnQuotas),
		each("states", "StartExecution", burst(300, 1300), throttling, sfnQuotas).slow(burst(150, 800)),
		each("states", "DescribeExecution", burst(15, 300), throttling, sfnQuotas).slow(burst(10, 250)),
		each("states", "GetExecutionHistory", burst(20, 400), throttling, sfnQuotas),
		shared("cloudcontrolapi", "*", rate(10), throttling, "a guess; pulumi/pulumi-aws-native issue 690 shows that it throttles").slow(rate(5)),

		conflict("s3", "*", Refusal{409, "OperationAborted", "A conflicting conditional operation is currently in progress against this resource. Please try again."},
			"hashicorp/terraform-provider-aws issue 7628").except(reads + " *Object *Objects *Part* *Upload"),
		conflict("lambda", "*", Refusal{409, "ResourceConflictException", "The function could not be updated due to a concurrent update operation."},
			"hashicorp/terraform-provider-aws issue 5154").except(reads + " Invoke *EventSourceMapping"),
		conflict("apigateway", "*", Refusal{409, "ConflictException", "Unable to complete operation due to concurrent modification. Please try again later."},
			"go-to-k/cdkd src/deployment/retryable-errors.ts"),
		conflict("iam", "*", Refusal{409, "ConcurrentModification", "Multiple requests to change this object were submitted simultaneously."}, "the SDK"),
		conflict("route53", "*", Refusal{400, "PriorRequestNotComplete", "The request was rejected because Route 53 was still processing a prior request."},
			`"ChangeResourceRecordSets"`),

		late(LateRole, "lambda", "*", Refusal{400, "InvalidParameterValueException", "The role defined for the function cannot be assumed by Lambda."}, newRole),
		late(LateRole, "s3", "PutBucketPolicy", Refusal{400, "MalformedPolicy", "Invalid principal in policy"}, newRole),
		late(LateRole, "sqs", "*Queue*", Refusal{400, "InvalidAttributeValue", "Invalid value for the parameter Policy."}, newRole),
		late(LateRole, "kms", "*", Refusal{400, "MalformedPolicyDocumentException", "Policy contains a statement with one or more invalid principals."}, newRole),
		late(LateRole, "iam", "CreateRole UpdateAssumeRolePolicy", Refusal{400, "MalformedPolicyDocument", "Invalid principal in policy"}, newRole),
		// Every service has a wording of its own, and no client knows them all.
		late(LateRole, "*", "Create* Update* Put* Set* Subscribe", Refusal{400, "ValidationException", "The role cannot be used."}, newRole),
		late(LatePolicy, "lambda", "CreateEventSourceMapping",
			Refusal{400, "InvalidParameterValueException", "The function execution role does not have permissions to call ReceiveMessage on SQS"}, newPolicy),
		// A custom resource's handler is denied, and fails with a reason that does not say so.
		late(LatePolicy, "lambda", "Invoke", Refusal{Message: "Command returned non-zero exit status 1."}, newPolicy),

		{Effect: Invisible, Service: "s3", Calls: "CreateBucket", Typical: seconds(1), Slow: seconds(5),
			Refusal: Refusal{404, "NoSuchBucket", "The specified bucket does not exist"}, Source: "hashicorp/terraform-provider-aws issue 10068; the times are guesses"},
		{Effect: Invisible, Service: "sqs", Calls: "CreateQueue", Typical: seconds(1), Slow: seconds(5),
			Refusal: Refusal{400, "QueueDoesNotExist", "The specified queue does not exist."}, Source: "the SDK; the slow time is a guess"},

		{Effect: Lingers, Service: "sqs", Calls: "DeleteQueue", Typical: seconds(60), Slow: seconds(60), Source: "the SDK",
			Refusal: Refusal{400, "QueueDeletedRecently", "You must wait 60 seconds after deleting a queue before you can create another with the same name."}},
		{Effect: Lingers, Service: "secretsmanager", Calls: "DeleteSecret", Typical: seconds(2), Slow: seconds(10), Source: "the SDK; the times are guesses",
			Refusal: Refusal{400, "InvalidRequestException", "You can't create this secret because a secret with this name is already scheduled for deletion."}},
		{Effect: Lingers, Service: "dynamodb", Calls: "DeleteTable", Typical: seconds(3.5), Slow: seconds(9), Source: halfCreate,
			Ready: `"ACTIVE"`, Unready: `"DELETING"`, Refusal: Refusal{400, "ResourceInUseException", "Table already exists"}},

		busy("dynamodb", "CreateTable", 7, 18, `"ACTIVE"`, `"CREATING"`, "LocalStack's tests on AWS; published logs of Terraform").
			refusing(Refusal{400, "ResourceInUseException", "Attempt to change a resource which is still in use: Table is being created"}),
		busy("kinesis", "CreateStream", 6, 7, `"ACTIVE"`, `"CREATING"`, "LocalStack's tests on AWS").
			refusing(Refusal{400, "ResourceInUseException", "The stream is not ACTIVE, instead in state CREATING"}),
		busy("ec2", "CreateNatGateway", 105, 135, "<state>available<", "<state>pending<", peerBench+"; published logs of Terraform"),
		busy("ec2", "DeleteNatGateway", 52.5, 67.5, "<state>deleted<", "<state>deleting<", halfCreate),
		busy("elasticloadbalancing", "CreateLoadBalancer", 156, 180, "<Code>active<", "<Code>provisioning<", peerBench),
		busy("cloudfront", "CreateDistribution UpdateDistribution", 170, 220, "<Status>Deployed<", "<Status>InProgress<", "go-to-k/cdkd docs/benchmarks.md"),

		handler("AWS::SQS::Queue", 63), handler("AWS::SNS::Topic", 1.7), handler("AWS::Logs::LogGroup", 9.9), handler("AWS::KMS::Key", 16.5),
		handler("AWS::S3::Bucket", 15), handler("AWS::DynamoDB::Table", 13).slow(seconds(25)), handler("AWS::Kinesis::Stream", 7),
		handler("AWS::IAM::Role", 17.6), handler("AWS::IAM::*Policy", 16.4), handler("AWS::Events::Rule", 62),
		handler("AWS::Lambda::Function", 8.2), handler("AWS::Lambda::Permission", 1.4), handler("AWS::Lambda::EventSourceMapping", 25),
		handler("AWS::ApiGateway::RestApi", 2.3), handler("AWS::ApiGateway::Deployment", 1.8), handler("AWS::ApiGateway::Stage", 3.1),
		handler("AWS::ApiGatewayV2::Api", 2.7), handler("AWS::ApiGatewayV2::Route AWS::ApiGatewayV2::Integration AWS::ApiGatewayV2::Stage", 1.3),
		handler("AWS::EC2::VPC", 13.7), handler("AWS::EC2::Subnet", 4.5), handler("AWS::EC2::InternetGateway", 16.8),
		handler("AWS::EC2::SecurityGroup", 8.9), handler("AWS::EC2::Route", 2),
		handler("AWS::EC2::EIP", 23).from(peerBench), handler("AWS::CloudFront::OriginAccessControl", 2.3).from(peerBench),
		handler("AWS::CloudFront::Distribution", 232).from("go-to-k/cdkd docs/benchmarks.md"),
		handler("*", 2).slow(seconds(10)).from("a guess"),
	}
}

func rate(perSecond float64) Figure { return burst(perSecond, int(max(1, math.Floor(perSecond)))) }

func burst(perSecond float64, atOnce int) Figure { return Figure{Rate: perSecond, Burst: atOnce} }

func seconds(s float64) Figure { return Figure{Time: time.Duration(s * float64(time.Second))} }

func shared(service, calls string, limit Figure, refusal Refusal, source string) Row {
	return Row{Effect: Throttles, Service: service, Calls: calls, Refusal: refusal, Typical: limit, Slow: limit, Source: source}
}

func each(service, calls string, limit Figure, refusal Refusal, source string) Row {
	row := shared(service, calls, limit, refusal, source)
	row.Each = true
	return row
}

func conflict(service, calls string, refusal Refusal, source string) Row {
	return Row{Effect: Conflicts, Service: service, Calls: calls, Except: reads, Refusal: refusal, Source: source}
}

func busy(service, calls string, typical, slow float64, ready, unready, source string) Row {
	return Row{Effect: Busy, Service: service, Calls: calls, Typical: seconds(typical), Slow: seconds(slow), Ready: ready, Unready: unready, Source: source}
}

func handler(types string, takes float64) Row {
	return Row{Effect: Handler, Service: "cloudcontrolapi", Calls: types, Typical: seconds(takes), Slow: seconds(takes), Source: stackEvents}
}

func (r Row) slow(f Figure) Row            { r.Slow = f; return r }
func (r Row) except(calls string) Row      { r.Except = calls; return r }
func (r Row) from(source string) Row       { r.Source = source; return r }
func (r Row) refusing(refusal Refusal) Row { r.Refusal = refusal; return r }
