package journal_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/internal/s3test"
)

func TestAHandlerGetsWhatItsStepSharesWithOthers(t *testing.T) {
	const users = 40
	contents := state.Contents{Resources: map[string]*state.Record{"Hub": queue("hub")}}
	for i := range users {
		record := queue(fmt.Sprint(i))
		record.Needs = []string{"Hub"}
		contents.Resources[fmt.Sprint("User", i)] = record
	}
	phase := plan.Cleanup(contents, contents.Addresses())
	store, ref := &journal.Store{Bucket: s3test.Bucket(t)}, journal.Ref{Run: "run", Phase: 1}
	head, err := store.Stage(t.Context(), ref, &plan.Context{}, phase)
	require.NoError(t, err)

	for i := range users {
		require.Empty(t, phase.Steps[i].Dependents[0].Others, "the plan has no list in each step")
		_, step, err := store.Step(t.Context(), ref, head.Plan, i)
		require.NoError(t, err)
		assert.ElementsMatch(t, phase.Steps[users].Needs, append(step.Dependents[0].Others, i), "the hub waits for all its users")
	}
}
