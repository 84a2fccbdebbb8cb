package sns_test

import (
	"slices"
	"testing"

	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
	"updraft/providers/sns"
	"updraft/providers/sqs"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: sns.Types(), Using: slices.Concat(iam.Types(), sqs.Types())}.Run(t)
}
