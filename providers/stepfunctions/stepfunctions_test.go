package stepfunctions_test

import (
	"testing"

	"updraft/providers/internal/conformance"
	"updraft/providers/stepfunctions"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: stepfunctions.Types()}.Run(t)
}
