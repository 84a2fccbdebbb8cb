package sns_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/sns"
)

func TestWhatSNSAddsToADeliveryPolicyIsNoDrift(t *testing.T) {
	const topic = "arn:aws:sns:us-east-1:123456789012:t"
	for declared, differences := range map[string]int{``: 0, `, "backoffFunction": "LINEAR"`: 0, `, "backoffFunction": "geometric"`: 1} {
		script := conformance.NewScript(t).Reply(&sdk.GetSubscriptionAttributesOutput{Attributes: map[string]string{
			"TopicArn": topic, "Protocol": "https",
			"DeliveryPolicy": `{"healthyRetryPolicy": {"numRetries": 5, "numNoDelayRetries": 0, "backoffFunction": "linear"},
				"sicklyRetryPolicy": null, "throttlePolicy": null, "guaranteed": false}`,
		}})
		observed, err := script.Account().Drive(t, sns.Types(), "AWS::SNS::Subscription").Read(&providers.Record{
			PhysicalID: topic + ":1", Properties: conformance.Properties(t, `{"TopicArn": "`+topic+`", "Protocol": "https",
				"DeliveryPolicy": {"healthyRetryPolicy": {"numRetries": 5`+declared+`}}}`),
		})
		require.NoError(t, err)
		assert.Len(t, observed.Differences, differences, declared)
	}
}
