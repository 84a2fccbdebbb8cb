package registry

import (
	"slices"

	"updraft/providers/apigateway"
	"updraft/providers/apigatewayv2"
	"updraft/providers/dynamodb"
	"updraft/providers/ec2"
	"updraft/providers/ecs"
	"updraft/providers/elbv2"
	"updraft/providers/eventbridge"
	"updraft/providers/iam"
	"updraft/providers/internal/kit"
	"updraft/providers/kinesis"
	"updraft/providers/lambda"
	"updraft/providers/logs"
	"updraft/providers/s3"
	"updraft/providers/sns"
	"updraft/providers/sqs"
	"updraft/providers/ssm"
)

// entries has a line for each service, in alphabetical order.
func entries() []kit.Entry {
	return slices.Concat(
		apigateway.Types(),
		apigatewayv2.Types(),
		dynamodb.Types(),
		ec2.Types(),
		ecs.Types(),
		elbv2.Types(),
		eventbridge.Types(),
		iam.Types(),
		kinesis.Types(),
		lambda.Types(),
		logs.Types(),
		s3.Types(),
		sns.Types(),
		sqs.Types(),
		ssm.Types(),
	)
}
