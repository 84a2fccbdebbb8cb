package kms_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/providers/internal/conformance"
	"updraft/providers/kms"
)

func TestConformance(t *testing.T) {
	// A search for a lost key reads every key of the region, and other packages' tests leave many in theirs.
	conformance.Suite{Types: kms.Types(), Configure: func(cfg *aws.Config) { cfg.Region = "eu-west-3" }}.Run(t)
}
