package registry

import (
	"slices"

	"updraft/providers/dynamodb"
	"updraft/providers/iam"
	"updraft/providers/internal/kit"
	"updraft/providers/sqs"
)

// entries has a line for each service, in alphabetical order.
func entries() []kit.Entry {
	return slices.Concat(
		dynamodb.Types(),
		iam.Types(),
		sqs.Types(),
	)
}
