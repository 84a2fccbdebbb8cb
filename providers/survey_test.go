package providers_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"updraft/providers"
)

func TestASurveyKeepsToARateAndAsksOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, began := providers.WithSurvey(t.Context()), time.Now()
		var asked atomic.Int32
		ask := func() int32 { time.Sleep(time.Second); return asked.Add(1) }
		var readers sync.WaitGroup
		for range 25 {
			readers.Go(func() {
				assert.EqualValues(t, 1, providers.Shared(ctx, "listing", ask))
				assert.NoError(t, providers.Pace(ctx, "logs:DescribeLogGroups"))
			})
		}
		readers.Wait()
		assert.InDelta(t, 3, time.Since(began).Seconds(), 0.01, "the listing, five at once, and then ten a second")
		assert.Zero(t, providers.Shared(t.Context(), "listing", ask), "outside a survey")
	})
}
