package s3_test

import (
	"testing"

	"updraft/providers/internal/conformance"
	"updraft/providers/s3"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: s3.Types(), Mend: keepCreateTags}.Run(t)
}
