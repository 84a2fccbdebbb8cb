package logs_test

import (
	"testing"

	"updraft/providers/internal/conformance"
	"updraft/providers/internal/conformance/kmskey"
	"updraft/providers/logs"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: logs.Types(), Fixtures: kmskey.Fixtures()}.Run(t)
}
