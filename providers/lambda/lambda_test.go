package lambda_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
	"updraft/providers/lambda"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: lambda.Types(), Using: iam.Types(), Fixtures: map[string]func(*testing.T, aws.Config) map[string]string{"function-code": functionCode}}.Run(t)
}
