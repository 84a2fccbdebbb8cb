package cloudcontrol_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
)

func TestAPollSaysThatItWasThrottledAndKeepsToRetryAfter(t *testing.T) {
	onBench(t, func(b *bench) {
		b.duration = time.Hour
		req := b.prepared(b.request(providers.Create, queue, nil, `{}`))
		poll := func() providers.Result {
			result, err := b.call(req)
			require.NoError(b, err)
			require.True(b, result.Pending)
			return result
		}
		assert.False(b, poll().Throttled)
		b.refuseNext("GetResourceRequestStatus", "ThrottlingException", "")
		assert.True(b, poll().Throttled)
		b.next("GetResourceRequestStatus", func(reply func() object) object {
			answer := reply()
			answer["ProgressEvent"].(object)["RetryAfter"] = time.Now().Add(20 * time.Second).Unix()
			return answer
		})
		result := poll()
		assert.False(b, result.Throttled)
		assert.Equal(b, 20*time.Second, result.RetryAfter)
	})
}

func TestHandlerFailuresThatPass(t *testing.T) {
	for _, message := range []string{
		"DB Subnet Group db-subnets does not exist", "Schema is currently being altered, please wait until that is complete",
		"There is an operation running on the Cluster", "HostedZone Z1 is marked disabled for mutation",
		"Caught ServiceAccessDeniedException for ECSInfrastructureRole", "Verify that the role has it as a Trusted Entity",
	} {
		onBench(t, func(b *bench) {
			b.failNext("CreateResource", "InvalidRequest", message, "")
			_, err := b.run(b.prepared(b.request(providers.Create, queue, nil, `{}`)))
			b.requireClass(providers.Transient, err)
		})
	}
}
