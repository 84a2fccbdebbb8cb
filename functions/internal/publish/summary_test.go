package publish

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
)

func TestASummaryIsPrintableAndFitsInAPayload(t *testing.T) {
	report := &events.Report{Action: events.Deploy, Status: events.Failed}
	for range 2000 {
		id := strings.Repeat("x", 255)
		report.Errors = append(report.Errors, events.Problem{Code: "BAD", LogicalID: id, Message: "\x1b[2J" + strings.Repeat("y", 5000)})
		report.Resources = append(report.Resources, events.Resource{LogicalID: id, Action: events.ActionCreate, Status: events.ResourceFailed, Reason: "\x1b[2J"})
	}
	summary := Summary(report, "key")
	text, err := json.Marshal(summary)
	require.NoError(t, err)
	assert.NotContains(t, string(text), `\u001b`)
	assert.Less(t, len(text), 128<<10)
	assert.Less(t, len(summary.Cause), 32768)
	assert.Contains(t, summary.Cause, "and 1990 more")
	assert.Equal(t, 2000, len(summary.Failures)+summary.Omitted)
}
