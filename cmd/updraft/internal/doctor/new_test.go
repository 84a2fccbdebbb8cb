package doctor

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/cmd/updraft/client"
	"updraft/infra/sandbox"
)

func TestTheTrialIsRepeatedWhileANewBucketSendsNoEvents(t *testing.T) {
	virtual, err := sandbox.NewVirtual()
	require.NoError(t, err)
	for silence, want := range map[time.Duration]Result{5 * time.Minute: Passed, time.Hour: Failed} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			box, err := sandbox.Start(t.Context(), sandbox.Config{Virtual: virtual, Deliver: func(rule string, _ []byte, deliver func()) {
				if rule != sandbox.UploadsRule || time.Since(began) > silence {
					deliver()
				}
			}})
			require.NoError(t, err)
			defer func() { assert.NoError(t, box.Close()) }()
			installation, err := client.New(t.Context(), box.AWSConfig(), sandbox.Bucket)
			require.NoError(t, err)
			found := map[string]Finding{}
			Examine(t.Context(), installation, func(f Finding) { found[f.Check] = f })
			assert.Contains(t, found["new installation"].Detail, "five minutes")
			assert.Equal(t, want, found["trial diff"].Result, found["trial diff"].Detail)
			assert.Less(t, time.Since(began), 15*time.Minute)
		})
	}
}
