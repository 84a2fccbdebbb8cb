package dynamodb_test

import (
	"testing"

	"updraft/providers/dynamodb"
	"updraft/providers/internal/conformance"
	"updraft/providers/internal/conformance/kmskey"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: dynamodb.Types(), Fixtures: kmskey.Fixtures()}.Run(t)
}
