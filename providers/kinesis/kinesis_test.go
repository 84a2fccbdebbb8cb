package kinesis_test

import (
	"testing"

	"updraft/providers/internal/conformance"
	"updraft/providers/kinesis"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: kinesis.Types()}.Run(t)
}
