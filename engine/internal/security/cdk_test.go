package security

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/value"
	"updraft/events"
)

// The file has what @aws-cdk/cloudformation-diff 2.187.8 reports for a pair of templates: a row for each combination of
// action, resource and principal, less those that it shows as both removed and added.
func TestNothingThatCDKShowsIsMissed(t *testing.T) {
	var recorded struct {
		Before, After map[string]struct {
			Type       string
			Properties value.Map
		}
		Shown []struct {
			Change events.Direction
			Words  []string
		}
	}
	data, err := os.ReadFile("testdata/cdk-diff.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &recorded))
	require.NotEmpty(t, recorded.Shown)
	var ours []events.SecurityChange
	for id, after := range recorded.After {
		before := recorded.Before[id]
		for _, change := range Compare(Resource{before.Type, before.Properties}, Resource{after.Type, after.Properties}) {
			// CDK spells out the resource that holds a policy or a rule, where we have its logical id.
			change.Summary += strings.ReplaceAll(" ${ID} ${ID.Arn} ${ID.GroupId}", "ID", id)
			ours = append(ours, change)
		}
	}
	for _, row := range recorded.Shown {
		assert.True(t, slices.ContainsFunc(ours, func(c events.SecurityChange) bool {
			return c.Change == row.Change && !slices.ContainsFunc(row.Words, func(word string) bool { return !strings.Contains(c.Summary, word) })
		}), "%v", row)
	}
}
