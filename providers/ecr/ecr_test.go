package ecr_test

import (
	"testing"

	"updraft/providers/ecr"
	"updraft/providers/internal/conformance"
	"updraft/providers/internal/conformance/kmskey"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: ecr.Types(), Fixtures: kmskey.Fixtures()}.Run(t)
}
