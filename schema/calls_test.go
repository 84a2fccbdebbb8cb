package schema

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheTableOfCallsNamesOnlyWhatExists(t *testing.T) {
	for typeName := range callsByType {
		facts := Lookup(typeName)
		if !assert.NotNil(t, facts, typeName) {
			continue
		}
		for _, operation := range []string{"create", "update", "delete", "read"} {
			demand, _ := DemandOf(typeName, operation)
			assert.NotEmpty(t, demand.Draws, "%s lists no call for a %s", typeName, operation)
			paths := demand.Parents
			for _, draw := range demand.Draws {
				name, _, _ := strings.Cut(draw.Name, " ")
				assert.Contains(t, buckets, name, typeName)
				assert.Equal(t, draw.Rate > 0, draw.Burst > 0, "%s needs both a rate and a burst", name)
				if draw.Each != "" {
					paths = append(paths, draw.Each)
				}
			}
			for _, path := range paths {
				property, _, _ := strings.Cut(path, ".")
				assert.Contains(t, facts.Root.Properties, property, typeName)
			}
		}
	}
}

func TestCloudControlDrawsOnItsOwnBucketAndTheServices(t *testing.T) {
	var names []string
	for _, draw := range CloudControlDemandOf("AWS::SSM::Parameter", "delete", true).Draws {
		names = append(names, draw.Name)
	}
	assert.Subset(t, names, []string{"ssm:DeleteParameter", "cloudcontrol"})
}
