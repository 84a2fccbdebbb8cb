package sqs_test

import (
	"testing"

	"updraft/providers/internal/conformance"
	"updraft/providers/sqs"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: sqs.Types()}.Run(t)
}
