package registry

import (
	"slices"

	"updraft/providers/dynamodb"
	"updraft/providers/eventbridge"
	"updraft/providers/iam"
	"updraft/providers/internal/kit"
	"updraft/providers/kinesis"
	"updraft/providers/sqs"
)

// entries has a line for each service, in alphabetical order.
func entries() []kit.Entry {
	return slices.Concat(
		dynamodb.Types(),
		eventbridge.Types(),
		iam.Types(),
		kinesis.Types(),
		sqs.Types(),
	)
}
