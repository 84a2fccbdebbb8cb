package ssm_test

import (
	"testing"

	"updraft/providers/internal/conformance"
	"updraft/providers/ssm"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: ssm.Types()}.Run(t)
}
