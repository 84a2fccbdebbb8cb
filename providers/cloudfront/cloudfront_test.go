package cloudfront_test

import (
	"testing"

	"updraft/providers/cloudfront"
	"updraft/providers/internal/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: cloudfront.Types()}.Run(t)
}
