package stepfunctions_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
	"updraft/providers/stepfunctions"
)

func TestConformance(t *testing.T) {
	fixtures := map[string]func(*testing.T, aws.Config) map[string]string{"definition-file": definitionFile}
	conformance.Suite{Types: stepfunctions.Types(), Using: iam.Types(), Fixtures: fixtures}.Run(t)
}
