package journal_test

import (
	"cmp"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/internal/s3test"
)

func firstPhase() journal.Ref { return journal.Ref{Run: "run", Phase: 1} }

// decide stages and decides a phase of so many steps, as a process of its own, and returns the one that stands.
func decide(t *testing.T, b *state.Bucket, ref journal.Ref, steps int) *journal.Log {
	t.Helper()
	store, phase := &journal.Store{Bucket: b}, &plan.Phase{Kind: plan.Applying}
	for i := range steps {
		phase.Steps = append(phase.Steps, plan.Step{Index: i})
	}
	head, err := store.Stage(t.Context(), ref, &plan.Context{}, phase)
	require.NoError(t, err)
	log, err := store.Decide(t.Context(), ref, head)
	require.NoError(t, err)
	return log
}

func TestTheFirstDecisionOfAPhaseStands(t *testing.T) {
	b := s3test.Bucket(t)
	first := decide(t, b, firstPhase(), 70)
	assert.Equal(t, first.Head, decide(t, b, firstPhase(), 1).Head)

	store := &journal.Store{Bucket: b}
	for i := range 70 {
		_, step, err := store.Step(t.Context(), firstPhase(), first.Plan, i)
		require.NoError(t, err, "the loser's parts are under another name")
		assert.Equal(t, i, step.Index)
	}
	for _, i := range []int{-1, 70, 1000} {
		_, _, err := store.Step(t.Context(), firstPhase(), first.Plan, i)
		assert.ErrorContains(t, err, "has no step")
	}
}

func TestEachEntryIsWrittenOnceAndTheLatestIsRead(t *testing.T) {
	b, ctx := s3test.Bucket(t), t.Context()
	decide(t, b, firstPhase(), 1)
	store := &journal.Store{Bucket: b}
	for _, c := range []struct {
		reason           string
		kind             journal.Kind
		sequence, latest int
		won              bool
	}{
		{"the first call writes the intent", journal.Intent, 9, 9, true},
		{"a second call at the same place loses", journal.Progress, 9, 9, false},
		{"ten comes after nine", journal.Progress, 10, 10, true},
		{"the result comes after all", journal.Result, 11, 11, true},
		{"there is only one result", journal.Result, 12, 11, false},
		{"late progress does not reopen the step", journal.Progress, 13, 11, true},
	} {
		won, err := store.Append(ctx, firstPhase(), 0, &journal.Entry{Kind: c.kind, Sequence: c.sequence})
		require.NoError(t, err)
		assert.Equal(t, c.won, won, c.reason)
		for _, reader := range []*journal.Store{store, {Bucket: b}} {
			latest, err := reader.Latest(ctx, firstPhase(), 0)
			require.NoError(t, err)
			assert.Equal(t, c.latest, latest.Sequence, c.reason)
			log, err := reader.Log(ctx, firstPhase())
			require.NoError(t, err)
			assert.Equal(t, latest, log.Entries[0], c.reason)
		}
	}
}

func TestRunReadsEveryPhaseHoweverManyAreKnown(t *testing.T) {
	store := &journal.Store{Bucket: s3test.Bucket(t)}
	for phases := range 4 {
		for known := range phases + 1 {
			run, err := store.Run(t.Context(), "run", known)
			require.NoError(t, err)
			assert.Equal(t, phases == 0, run == nil)
			assert.Len(t, cmp.Or(run, &journal.Run{}).Logs, phases)
		}
		decide(t, store.Bucket, journal.Ref{Run: "run", Phase: phases + 1}, 1)
	}
}

func TestANewerJournalIsRefused(t *testing.T) {
	store := &journal.Store{Bucket: s3test.Bucket(t)}
	_, err := store.Decide(t.Context(), firstPhase(), journal.Head{FormatVersion: state.FormatVersion + 1, Phase: &plan.Phase{}})
	require.NoError(t, err)
	_, err = store.Run(t.Context(), "run", 1)
	var format *state.FormatError
	require.ErrorAs(t, err, &format)
	assert.True(t, format.Newer)
}

func TestOneOfAStepsNeedsClaimsIt(t *testing.T) {
	// Step 30 needs 0 to 19, 31 needs 0 and 20, and 32 needs 0 and 21. Step 20 has failed, and 21 is still open.
	store, results := &journal.Store{Bucket: s3test.Bucket(t)}, map[int]*journal.Entry{20: failed(nil), 21: intent(nil)}
	var twenty []int
	for i := range 20 {
		results[i], twenty = done(nil), append(twenty, i)
	}
	for step, entry := range results {
		_, err := store.Append(t.Context(), firstPhase(), step, entry)
		require.NoError(t, err)
	}
	for _, c := range []struct {
		reason, pass    string
		step, dependent int
		others          []int
		want            bool
	}{
		{"a sole need has no rival", "p", 0, 29, nil, true},
		{"a step past the limit waits for the next pass", "p", 0, 40, nil, false},
		{"a failed need is not met", "p", 0, 31, []int{20}, false},
		{"nor is an open one", "p", 0, 32, []int{21}, false},
		{"however many others are", "p", 0, 33, append([]int{21}, twenty[1:]...), false},
		{"the first to see all needs met goes on", "p", 0, 30, twenty[1:], true},
		{"the second does not", "p", 19, 30, twenty[:19], false},
		{"a repeat of the first gets the same", "p", 0, 30, twenty[1:], true},
		{"a claim lasts for its pass alone", "q", 19, 30, twenty[:19], true},
	} {
		step := &plan.Step{Index: c.step, Dependents: []plan.Dependent{{Index: c.dependent, Others: c.others}}}
		claimed, err := store.Claim(t.Context(), firstPhase(), c.pass, step, 40)
		require.NoError(t, err)
		assert.Equal(t, c.want, len(claimed) == 1, c.reason)
	}
}

func TestAPassGivesOutEachTicketOnce(t *testing.T) {
	const tickets = 12 // past ten, listed order is not numeric order
	b := s3test.Bucket(t)
	draw := func(b *state.Bucket, pass string, tickets, step int) bool {
		won, err := (&journal.Store{Bucket: b}).Draw(t.Context(), firstPhase(), pass, tickets, step)
		require.NoError(t, err)
		return won
	}
	for step := range tickets + 2 {
		assert.Equal(t, step < tickets, draw(b, "p", tickets, step), "step %d", step)
	}
	outrun := func(pass string) *state.Bucket {
		rivalDrew := false
		return s3test.Intercept(b, func(r *http.Request, next aws.HTTPClient) (*http.Response, error) {
			if r.Method == http.MethodPut && !rivalDrew {
				rivalDrew = draw(b, pass, 1, 1)
			}
			return next.Do(r)
		})
	}
	assert.False(t, draw(outrun("q"), "q", 1, 0), "a rival took the last ticket after the listing")
	assert.True(t, draw(outrun("r"), "r", 2, 0), "a rival took one, and another is left")
}
