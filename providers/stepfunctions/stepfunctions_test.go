package stepfunctions_test

import (
	"testing"

	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
	"updraft/providers/stepfunctions"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: stepfunctions.Types(), Using: iam.Types()}.Run(t)
}
