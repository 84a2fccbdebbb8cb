package states

import (
	"context"
	"encoding/json"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The times are those that AWS staff published for Maps of tasks of 5 s, to which the gap was fitted.
func TestTheGapBetweenTaskStartsGrowsWithOpenBranches(t *testing.T) {
	const task = `{"StartAt": "T", "States": {"T": {"Type": "Task", "Resource": "arn:aws:states:::lambda:invoke",
		"Parameters": {"FunctionName": "f"}, "End": true}}}`
	over := func(name, inner string) string {
		return `{"StartAt": "` + name + `", "States": {"` + name + `": {"Type": "Map", "ItemProcessor": ` + inner + `, "End": true}}}`
	}
	for _, c := range []struct {
		definition string
		items      any
		seconds    float64
	}{
		{over("M", task), [1]int{}, 5.3},
		{over("M", task), [20]int{}, 6.1},
		{over("M", task), [100]int{}, 25.7},
		{over("M", task), [500]int{}, 132},
		{over("M", over("N", task)), [5][20]int{}, 33.6},
		{over("M", over("N", task)), [20][25]int{}, 391},
	} {
		synctest.Test(t, func(t *testing.T) {
			definition, err := Parse(c.definition)
			require.NoError(t, err)
			m, err := New(Config{
				ARN: "arn:aws:states:us-east-1:000000000000:stateMachine:m", Definition: definition,
				Invoke: func(context.Context, string, []byte) ([]byte, error) { time.Sleep(5 * time.Second); return nil, nil },
				Timing: Timing{Edge: 35 * time.Millisecond, BeforeTask: 75 * time.Millisecond, AfterTask: 25 * time.Millisecond, Gap: func(k int) time.Duration {
					if k <= 13 {
						return 10 * time.Millisecond
					}
					return time.Duration(29e6 * math.Pow(float64(k), 0.6))
				}},
			})
			require.NoError(t, err)
			defer m.Close()
			input, err := json.Marshal(c.items)
			require.NoError(t, err)
			_, err = m.Start("x", string(input))
			require.NoError(t, err)
			x, err := m.Wait(t.Context(), "x")
			require.NoError(t, err)
			require.Equal(t, Succeeded, x.Status, x.Cause)
			assert.InEpsilon(t, c.seconds, x.Stopped.Sub(x.Started).Seconds(), 0.1)
		})
	}
}
