package exports

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/events"
	"updraft/internal/s3test"
)

// exporting is a stack whose export "queue" has a value. With nil it has no export.
func exporting(v any) state.Contents {
	if v == nil {
		return state.Contents{}
	}
	return state.Contents{Outputs: map[string]state.Output{"Queue": {Export: "queue", Value: v, Source: v}}}
}

func planOf(stack string, before, goal state.Contents) *plan.Plan {
	return &plan.Plan{Header: plan.Header{Context: plan.Context{Stack: stack}, Before: before, Goal: goal}}
}

// commit takes a plan through its claim and its commit.
func commit(t *testing.T, bucket *state.Bucket, decided *plan.Plan) {
	refusals, err := Claim(t.Context(), bucket, decided, nil)
	require.NoError(t, err)
	require.Empty(t, refusals)
	names := []string{"queue"}
	require.NoError(t, Tidy(t.Context(), bucket, decided.Header.Stack, &state.Lock{Exports: names, Imports: names}, decided.Header.Goal))
}

func codes(problems []events.Problem) (codes []string) {
	for _, problem := range problems {
		codes = append(codes, problem.Code)
	}
	return codes
}

func TestCheckAndClaimRefuseTheSame(t *testing.T) {
	for _, c := range []struct {
		reason   string
		imported bool
		plan     *plan.Plan
		want     []string
	}{
		{"the name is another stack's", false, planOf("Other", exporting(nil), exporting("b")), []string{"EXPORT_TAKEN"}},
		{"a value that is imported changes", true, planOf("Base", exporting("a"), exporting("b")), []string{"EXPORT_IN_USE"}},
		{"a value that is imported goes", true, planOf("Base", exporting("a"), exporting(nil)), []string{"EXPORT_IN_USE"}},
		{"a value that is imported stays", true, planOf("Base", exporting("a"), exporting("a")), nil},
		{"nobody imports it", false, planOf("Base", exporting("a"), exporting("b")), nil},
	} {
		bucket := s3test.Bucket(t)
		commit(t, bucket, planOf("Base", exporting(nil), exporting("a")))
		if c.imported {
			commit(t, bucket, planOf("Site", state.Contents{}, state.Contents{Imports: []string{"queue"}}))
		}
		checked, err := Check(t.Context(), bucket, c.plan, nil)
		require.NoError(t, err)
		claimed, err := Claim(t.Context(), bucket, c.plan, nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, codes(checked), c.reason)
		assert.Equal(t, c.want, codes(claimed), c.reason)
	}
}

func TestAnImporterThatComesSecondSeesTheExporter(t *testing.T) {
	bucket := s3test.Bucket(t)
	commit(t, bucket, planOf("Base", exporting(nil), exporting("a")))
	_, err := Claim(t.Context(), bucket, planOf("Base", exporting("a"), exporting("b")), nil)
	require.NoError(t, err)

	refusals, err := Claim(t.Context(), bucket, planOf("Site", state.Contents{}, state.Contents{Imports: []string{"queue"}}), map[string]any{"queue": "a"})
	require.NoError(t, err)
	assert.Equal(t, []string{"EXPORT_CHANGING"}, codes(refusals))
}

func TestACommitFreesWhatTheStackNoLongerHas(t *testing.T) {
	bucket, importing := s3test.Bucket(t), state.Contents{Imports: []string{"queue"}}
	commit(t, bucket, planOf("Base", exporting(nil), exporting("a")))
	commit(t, bucket, planOf("Site", state.Contents{}, importing))
	removal := planOf("Base", exporting("a"), exporting(nil))
	refusals, err := Check(t.Context(), bucket, removal, []string{"Site"})
	require.NoError(t, err)
	assert.Empty(t, refusals, "an importer that goes first is not in the way")

	commit(t, bucket, planOf("Site", importing, state.Contents{}))
	commit(t, bucket, removal)
	commit(t, bucket, planOf("Other", exporting(nil), exporting("b")))
	export, err := state.ReadExport(t.Context(), bucket, "queue")
	require.NoError(t, err)
	assert.Equal(t, &state.Export{Stack: "Other", Value: "b"}, export)
}
