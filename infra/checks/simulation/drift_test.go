package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/state"
	"updraft/events"
	"updraft/infra/sandbox"
)

// copyStack records a stack's resources under another name, which costs far less than a deploy.
func (w *world) copyStack(from, to string) {
	copied := *w.state(from)
	copied.Stack = to
	body, err := json.Marshal(copied)
	require.NoError(w.t, err)
	_, err = w.user.S3.PutObject(w.t.Context(), &s3.PutObjectInput{Bucket: new(sandbox.StateBucket), Key: new(state.Key(to)), Body: bytes.NewReader(body)})
	require.NoError(w.t, err)
}

func TestScheduledDriftOf500StacksMakesNoBurst(t *testing.T) {
	t.Parallel()
	// Two lanes, each with up to ten steps a second of two calls. Wider runs, or two large ones at once, exceed it.
	const stacks, mostPerSecond = 500, 40
	simulate(t, setup{large: true}, func(w *world) {
		w.expect(w.deploy("Large", wide(40, generatedName)), events.Succeeded)
		w.expect(w.deploy("Small", wide(1, generatedName)), events.Succeeded)
		for i := range stacks - 2 {
			// The large ones are neighbours, so that each would run into the next if all had the same turn.
			if i < 3 {
				w.copyStack("Large", fmt.Sprint("Large", i))
			} else {
				w.copyStack("Small", fmt.Sprint("Small", i))
			}
		}
		w.rest()
		perSecond, began := map[int64]int{}, time.Now()
		w.set(hooks{intercept: func(c *sandbox.Call) *sandbox.Response {
			if !c.Own {
				perSecond[time.Now().Unix()]++
			}
			return nil
		}})
		require.NoError(w.t, w.box.Fire(w.t.Context(), sandbox.DriftRule))
		w.rest()

		inSync := map[string]bool{}
		for _, object := range w.box.Buckets().Versions(sandbox.Bucket, "reports/") {
			if strings.Contains(object.Key, "-drift-") {
				report := w.expect(object.Key, events.Succeeded)
				require.Equal(w.t, fmt.Sprint(len(report.Resources), " in sync"), report.Tally(), report.Text())
				inSync[report.Stack] = true
			}
		}
		assert.Len(w.t, inSync, stacks)
		peak := slices.Max(slices.Collect(maps.Values(perSecond)))
		assert.LessOrEqual(w.t, peak, mostPerSecond, "calls to the account in one second")
		assert.Less(w.t, time.Since(began), 15*time.Minute, "virtual time")
		w.t.Logf("at most %d calls in a second, over %s of virtual time", peak, time.Since(began).Round(time.Second))
	})
}

func TestAScheduleThatFiresAgainStartsNoSecondRunForAStackThatWaits(t *testing.T) {
	t.Parallel()
	simulate(t, setup{large: true}, func(w *world) {
		w.expect(w.deploy("A", wide(20, generatedName)), events.Succeeded)
		w.copyStack("A", "B")
		w.rest()
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1700 * time.Millisecond)))
		// The two calls fall in different seconds, and so would name different runs.
		for range 2 {
			require.NoError(w.t, w.box.Fire(w.t.Context(), sandbox.DriftRule))
			time.Sleep(300 * time.Millisecond)
		}
		w.rest()
		assert.Len(w.t, w.box.Workflow().Executions(), 3, "the deploy, and a drift run for each stack")
		require.NoError(w.t, w.box.Fire(w.t.Context(), sandbox.DriftRule))
		assert.Len(w.t, w.box.Workflow().Executions(), 5)
	})
}

func TestAQueueDeletedJustAfterItsDeployIsFoundDeleted(t *testing.T) {
	t.Parallel()
	simulate(t, setup{large: true}, func(w *world) {
		id := w.expect(w.deploy("Shop", wide(1, generatedName)), events.Succeeded).Resources[0].PhysicalID
		w.locked(func() { w.account.remove(w.account.things[id]) })
		assert.Equal(w.t, events.Deleted, w.expect(w.upload("drift/Shop", nil), events.Succeeded).Resources[0].Drift)
	})
}

// Settling an open intent can change the account, so it is not for a run that anyone who may read can start.
func TestADriftRunLeavesADeadDeployToSweep(t *testing.T) {
	t.Parallel()
	simulate(t, setup{slow: 30 * time.Second}, func(w *world) {
		w.expect(w.deploy("Shop", wide(1, generatedName)), events.Succeeded)
		w.set(hooks{
			// Sweep hears of it only from its schedule, long after the drift run could have taken over.
			deliveries: func(rule, _ string) []time.Duration {
				if rule == sandbox.DeadRunsRule {
					return nil
				}
				return []time.Duration{0}
			},
			intercept: func(c *sandbox.Call) *sandbox.Response {
				if c.Key == state.Key("Shop") && bytes.Contains(c.Body, []byte("Shop-drift-")) {
					w.violate("a drift run took the lock")
				}
				return nil
			},
		})
		deploy := w.deploy("Shop", wide(2, generatedName, cloudControl))
		time.Sleep(5 * time.Second)
		stopped := time.Now()
		w.stopAll()
		report := w.expect(w.upload("drift/Shop", nil), events.Succeeded)
		assert.Equal(w.t, "2 in sync", report.Tally())
		assert.True(w.t, w.expect(deploy, events.Succeeded).FinishedAt.After(stopped.Add(time.Minute)), "the deploy was settled")
	})
}
