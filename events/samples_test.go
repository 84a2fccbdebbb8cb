package events

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sample decodes a sample, and shows that the type has all of its fields and adds none.
func sample[T any](t *testing.T, name string) T {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("samples", name+".json"))
	require.NoError(t, err)
	var v T
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&v), name)
	again, err := json.Marshal(v)
	require.NoError(t, err)
	assert.JSONEq(t, string(data), string(again), name)
	return v
}

type emitted[T any] struct {
	Envelope
	Detail T `json:"detail"`
}

func TestSamplesAreBoundToTheTypes(t *testing.T) {
	created := sample[ObjectCreated](t, "object-created")
	assert.Equal(t, S3Source+ObjectCreatedType, created.Source+created.DetailType)
	changed := sample[ExecutionStatusChange](t, "execution-status-change")
	assert.Equal(t, StatesSource+ExecutionStatusChangeType, changed.Source+changed.DetailType)
	assert.Equal(t, Task{SettleTask}, sample[Task](t, "task-settle"))
	assert.Equal(t, Task{DriftTask}, sample[Task](t, "task-drift"))

	deploy, finished := sample[Report](t, "report-deploy"), sample[emitted[RunFinished]](t, "run-finished")
	assert.Equal(t, Source+RunFinishedType, finished.Source+finished.DetailType)
	assert.Equal(t, finished.Detail, NewRunFinished(&deploy, RunReportKey("Shop", deploy.Upload.VersionID)))
	drift, found := sample[Report](t, "report-drift"), sample[emitted[DriftFound]](t, "drift-found")
	assert.Equal(t, Source+DriftFoundType, found.Source+found.DetailType)
	assert.Equal(t, found.Detail, NewDriftFound(&drift, RunReportKey("Shop", drift.Run)))

	files, err := os.ReadDir("samples")
	require.NoError(t, err)
	assert.Len(t, files, 8, "a new sample needs its line above")
}

func TestEmittedEventsAreBoundedAndHoldNoValues(t *testing.T) {
	report := &Report{Action: Drift, Outputs: map[string]string{"Out": "canary"}, Errors: []Problem{{Code: "X", Message: "canary"}}}
	for i := range 2000 {
		resource := Resource{LogicalID: fmt.Sprint(i, strings.Repeat("A", 2000)), Type: strings.Repeat("T", 2000), Drift: Modified, Reason: "canary"}
		for range 12 {
			resource.Differences = append(resource.Differences, Difference{Path: strings.Repeat("<", 500), Expected: "canary", Actual: "canary"})
		}
		report.Resources = append(report.Resources, resource)
	}
	found := NewDriftFound(report, "key")
	assert.Equal(t, 2000, found.Modified)
	assert.True(t, found.Truncated)
	data, err := json.Marshal([]any{found, NewRunFinished(report, "key")})
	require.NoError(t, err)
	assert.Less(t, len(data), 250_000)
	assert.NotContains(t, string(data), "canary")
}
