package route53_test

import (
	"slices"
	"testing"

	"updraft/providers/ec2"
	"updraft/providers/internal/conformance"
	"updraft/providers/logs"
	"updraft/providers/route53"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: route53.Types(), Using: slices.Concat(ec2.Types(), logs.Types())}.Run(t)
}
