package registry_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/providers/registry"
	"updraft/schema"
)

func TestEveryTypeDeclaresItsRateBuckets(t *testing.T) {
	for _, row := range registry.Coverage() {
		_, found := schema.DemandOf(row.Name, "create")
		assert.True(t, found, "%s needs a line in schema/calls.go", row.Name)
	}
}
