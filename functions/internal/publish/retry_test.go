package publish

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/plan"
	"updraft/events"
	"updraft/functions/internal/install/installtest"
	"updraft/internal/s3test"
)

func TestOnlyTheRunsOwnRunningReportShowsARetry(t *testing.T) {
	own, _ := installtest.New(s3test.Config(t), s3test.Account)
	p := &Publisher{Own: own}
	retry := func(run, message string) []events.Problem {
		warning := events.Problem{Code: events.CodeRetrying, LogicalID: "Queue", Message: message}
		require.NoError(t, p.Retrying(t.Context(), &plan.Context{Run: run, Stack: "Shop", Action: events.Deploy}, warning))
		shown, err := own.ReadReport(t.Context(), events.LatestReportKey("Shop", events.Deploy))
		require.NoError(t, err)
		return shown.Warnings
	}
	start, report := reportOf("a", events.Deploy, events.Running, 1)
	require.NoError(t, p.Running(t.Context(), report, 0))
	assert.Empty(t, retry("another", "first"))
	retry("a", "first")
	assert.Equal(t, []events.Problem{{Code: events.CodeRetrying, LogicalID: "Queue", Message: "second"}}, retry("a", "second"))

	report.Status = events.Succeeded
	_, err := p.Final(t.Context(), start, report)
	require.NoError(t, err)
	assert.Empty(t, retry("a", "late"))
}
