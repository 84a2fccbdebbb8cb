package iam_test

import (
	"testing"

	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: iam.Types()}.Run(t)
}
