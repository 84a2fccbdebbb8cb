package simulation

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/infra/sandbox"
)

func TestAWarmUpThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	simulate(t, setup{}, func(w *world) {
		w.set(hooks{payload: func(_, id string, payload []byte) []byte {
			if strings.HasPrefix(id, "warm ") {
				return []byte("not an event")
			}
			return payload
		}})
		w.converge("Shop", everyKind())
		w.rest()
		functions := w.box.Counts().Functions
		assert.Equal(w.t, []int{1, 1}, []int{functions[sandbox.Resource].Errors, functions[sandbox.Advance].Errors})
	})
}
