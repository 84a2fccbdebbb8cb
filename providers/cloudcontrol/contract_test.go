package cloudcontrol_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
)

// The corners of Cloud Control's protocol, beside the recurring bugs.

// amendNext changes the event of the next poll.
func (b *bench) amendNext(amend func(event, reply object)) {
	b.next("GetResourceRequestStatus", func(serve func() object) object {
		reply := serve()
		amend(reply["ProgressEvent"].(object), reply)
		return reply
	})
}

func TestOnlyRetryableHandlerCodesAreRetried(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(queue, `{}`)
		for class, codes := range map[providers.Class][]string{
			providers.Throttled: {"Throttling"},
			providers.Transient: {"NetworkFailure", "ServiceInternalError", "ResourceConflict"},
			providers.Denied:    {"AccessDenied", "InvalidCredentials", "UnauthorizedTaggingOperation"},
			providers.Terminal:  {"InvalidRequest", "ServiceLimitExceeded", "NotStabilized", "GeneralServiceException", "InternalFailure", "ServiceTimeout"},
		} {
			for _, code := range codes {
				for op, call := range map[providers.Op]string{providers.Update: "UpdateResource", providers.Delete: "DeleteResource"} {
					b.failNext(call, code, "no", record.PhysicalID)
					_, err := b.run(b.request(op, queue, record, `{"DelaySeconds":1}`))
					assert.True(b, b.requireClass(class, err).Spent, "%s: a retry needs a new token", code)
				}
			}
		}
	})
}

func TestRefusalsThatComeAtOnce(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(queue, `{}`)
		for _, c := range []struct {
			code, message  string
			class          providers.Class
			spent, patient bool
		}{
			{"ConcurrentOperationException", "", providers.Transient, true, true},
			{"ThrottlingException", "", providers.Throttled, false, false},
			{"NotUpdatableException", "", providers.NotUpdatable, false, false},
			{"UnsupportedActionException", "does not support UPDATE action", providers.NotUpdatable, false, false},
			{"ValidationException", "noSuchPath", providers.Terminal, false, false},
			{"ClientTokenConflictException", "with no request token to go on from", providers.Unclear, false, false},
		} {
			b.refuseNext("UpdateResource", c.code, c.message)
			_, err := b.run(b.request(providers.Update, queue, record, `{"DelaySeconds":1}`))
			failure := b.requireClass(c.class, err)
			assert.Equal(b, []bool{c.spent, c.patient}, []bool{failure.Spent, failure.Patient}, c.code)
		}
	})
}

func TestATokenConflictOnADeleteResumesPolling(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(queue, `{}`)
		b.next("DeleteResource", func(serve func() object) object {
			return object{"__type": "ClientTokenConflictException", "Message": "used by " + serve()["ProgressEvent"].(object)["RequestToken"].(string)}
		})
		b.calls = nil
		b.record(b.request(providers.Delete, queue, record, `{}`))
		assert.Equal(b, []string{"DeleteResource", "GetResourceRequestStatus"}, b.calls)
		assert.Nil(b, b.server.Written(queue, record.PhysicalID))
	})
}

func TestACancelledCreateUndoesNothing(t *testing.T) {
	onBench(t, func(b *bench) {
		b.amendNext(func(event, _ object) { event["OperationStatus"] = "CANCEL_IN_PROGRESS" })
		b.amendNext(func(event, _ object) { event["OperationStatus"] = "CANCEL_COMPLETE" })
		result, err := b.run(b.request(providers.Create, queue, nil, `{}`))
		assert.ErrorContains(b, b.requireClass(providers.Terminal, err).Err, "cancelled")
		assert.NotNil(b, b.server.Written(queue, result.PhysicalID), "what it made is ours to clean up")
	})
}

func TestAHookSaysWhyItStoppedAnOperation(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(queue, `{}`)
		b.amendNext(func(event, reply object) {
			event["OperationStatus"] = "FAILED"
			reply["HooksProgressEvent"] = []any{
				object{"HookTypeName": "Acme::Guard::Tags", "HookStatus": "HOOK_COMPLETE_SUCCEEDED", "HookStatusMessage": "fine"},
				object{"HookTypeName": "Acme::Guard::Keys", "HookStatus": "HOOK_COMPLETE_FAILED", "HookStatusMessage": "not encrypted"},
			}
		})
		_, err := b.run(b.request(providers.Update, queue, record, `{"DelaySeconds":1}`))
		assert.ErrorContains(b, err, "hook Acme::Guard::Keys: not encrypted")
		assert.NotContains(b, err.Error(), "fine")
	})
}

func TestPollingOutlastsWhatIsNotThereYet(t *testing.T) {
	onBench(t, func(b *bench) {
		b.refuseNext("GetResourceRequestStatus", "RequestTokenNotFoundException", "")
		b.amendNext(func(event, _ object) {
			event["OperationStatus"], event["RetryAfter"] = "PENDING", time.Now().Add(-time.Hour).Unix()
			delete(event, "Identifier")
		})
		req := b.prepared(b.request(providers.Create, queue, nil, `{}`))
		for range 3 {
			result, err := b.call(req)
			require.NoError(b, err)
			assert.True(b, result.Pending)
			assert.Positive(b, result.RetryAfter, "a RetryAfter in the past is no reason to spin")
		}
		assert.NotNil(b, b.server.Written(queue, b.record(req).PhysicalID))
	})
}

func TestAttributesComeFromAReadAndNotFromTheEvent(t *testing.T) {
	onBench(t, func(b *bench) {
		b.amendNext(func(event, _ object) { event["ResourceModel"] = `{"QueueName":"q"}` })
		assert.Equal(b, "arn:aws:sqs:us-east-1:111122223333:q", b.create(queue, `{"QueueName":"q"}`).Attributes["Arn"])

		b.amendNext(func(event, _ object) { delete(event, "Identifier") })
		_, err := b.run(b.request(providers.Create, queue, nil, `{}`))
		assert.ErrorContains(b, err, "may have been left")
	})
}

func TestADerivedTokenIsOneThatAWSTakes(t *testing.T) {
	onBench(t, func(b *bench) {
		b.failAfterEffect("Throttling")
		req := b.request(providers.Create, logGroup, nil, `{"LogGroupName":"g"}`)
		_, err := b.run(req)
		require.Error(b, err)
		assert.Regexp(b, `^[-A-Za-z0-9+/=]{1,128}$`, b.inputs["DeleteResource"]["ClientToken"])
		assert.NotEqual(b, req.Token, b.inputs["DeleteResource"]["ClientToken"], "another request may not use the create's token")
	})
}

func TestAPipeInsideAnIdentifierDoesNotCutTheRef(t *testing.T) {
	onBench(t, func(b *bench) {
		filter := b.create("AWS::Logs::MetricFilter", `{"LogGroupName":"g","FilterName":"a|b","FilterPattern":"",
			"MetricTransformations":[{"MetricName":"m","MetricNamespace":"n","MetricValue":"1"}]}`)
		assert.Equal(b, "a|b", filter.Ref)
	})
}
