package state_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/state"
	"updraft/internal/s3test"
)

func TestAnExportNameStaysWithItsFirstClaimant(t *testing.T) {
	b := s3test.Bucket(t)
	for _, stack := range []string{"first", "second", "first"} {
		holder, err := state.ClaimExport(t.Context(), b, "Vpc", stack)
		require.NoError(t, err)
		assert.Equal(t, "first", holder)
	}
}

func TestAnImporterAndAnExporterNeverMissEachOther(t *testing.T) {
	type side func(*testing.T, *state.Bucket) (sawOther bool)
	importer := func(t *testing.T, b *state.Bucket) bool {
		export, err := state.Register(t.Context(), b, "Vpc", "app")
		require.NoError(t, err)
		return export != nil && export.Leaving
	}
	exporter := func(t *testing.T, b *state.Bucket) bool {
		importers, err := state.MarkLeaving(t.Context(), b, "Vpc", "network", "vpc-1")
		require.NoError(t, err)
		return len(importers) > 0
	}
	for _, c := range []struct {
		reason       string
		outer, inner side
	}{
		{"the exporter runs between the importer's two calls", importer, exporter},
		{"the importer runs between the exporter's two calls", exporter, importer},
	} {
		b, innerSaw := s3test.Bucket(t), false
		outerSaw := c.outer(t, interrupted(b, 2, func() { innerSaw = c.inner(t, b) }))
		assert.True(t, outerSaw && innerSaw, "each writes before it reads: %s", c.reason)
	}
}

func TestTidyExport(t *testing.T) {
	for _, c := range []struct {
		reason, stack string
		outputs       map[string]state.Output
		want          *state.Export
	}{
		{"a kept export opens again with its value", "network", map[string]state.Output{"Id": {Export: "Vpc", Value: "new"}}, &state.Export{Stack: "network", Value: "new"}},
		{"a dropped one frees its name", "network", map[string]state.Output{"Vpc": {Value: "new"}}, nil},
		{"another stack's is left alone", "other", nil, &state.Export{Stack: "network", Value: "old", Leaving: true}},
	} {
		b, ctx := s3test.Bucket(t), t.Context()
		_, err := state.MarkLeaving(ctx, b, "Vpc", "network", "old")
		require.NoError(t, err)
		require.NoError(t, state.TidyExport(ctx, b, "Vpc", c.stack, state.Contents{Outputs: c.outputs}))
		export, err := state.ReadExport(ctx, b, "Vpc")
		require.NoError(t, err)
		assert.Equal(t, c.want, export, c.reason)
	}
}

func TestTidyImportDropsOnlyWhatIsNoLongerImported(t *testing.T) {
	b, ctx := s3test.Bucket(t), t.Context()
	for stack, imports := range map[string][]string{"keeps": {"Vpc"}, "drops": {"Other"}} {
		_, err := state.Register(ctx, b, "Vpc", stack)
		require.NoError(t, err)
		require.NoError(t, state.TidyImport(ctx, b, "Vpc", stack, state.Contents{Imports: imports}))
	}
	importers, err := state.Importers(ctx, b, "Vpc")
	require.NoError(t, err)
	assert.Equal(t, []string{"keeps"}, importers)
}
