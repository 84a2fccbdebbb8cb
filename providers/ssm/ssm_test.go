package ssm_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ssm"

	"updraft/providers/internal/conformance"
	"updraft/providers/ssm"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: ssm.Types(), Configure: withoutPolicies}.Run(t)
}

func withoutPolicies(cfg *aws.Config) {
	conformance.Intercept(cfg, func(in *sdk.PutParameterInput, send func() (*sdk.PutParameterOutput, error)) (*sdk.PutParameterOutput, error) {
		in.Policies = nil
		return send()
	})
}
