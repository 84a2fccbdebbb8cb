package lambda_test

import (
	"testing"

	"updraft/providers/internal/conformance"
	"updraft/providers/lambda"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: lambda.Types()}.Run(t)
}
