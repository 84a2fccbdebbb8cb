package s3_test

import (
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/s3"
)

func TestAPublicPolicyWaitsForTheBlockToLift(t *testing.T) {
	script := conformance.NewScript(t)
	d := script.Account().Drive(t, s3.Types(), "AWS::S3::BucketPolicy")
	req := d.Request(providers.Create, conformance.Properties(t, `{"Bucket": "b", "PolicyDocument": {}}`), nil)
	for _, want := range []providers.Class{providers.Transient, providers.Terminal} {
		script.Refuse("PutBucketPolicy", "AccessDenied", "public policies are blocked by the BlockPublicPolicy block public access setting.")
		_, err := d.Provider.Create(t.Context(), req)
		require.ErrorContains(t, err, "PublicAccessBlockConfiguration")
		assert.Equal(t, want, providers.ClassOf(err))
		req.Now = req.Now.Add(time.Minute)
	}
}

func TestTheOldSpellingOfGlacier(t *testing.T) {
	account := conformance.Moto(t)
	var sent types.LifecycleRule
	conformance.Intercept(&account.Config, func(input *sdk.PutBucketLifecycleConfigurationInput,
		send func() (*sdk.PutBucketLifecycleConfigurationOutput, error),
	) (*sdk.PutBucketLifecycleConfigurationOutput, error) {
		sent = input.LifecycleConfiguration.Rules[0]
		return send()
	})
	d := account.Drive(t, s3.Types(), "AWS::S3::Bucket")
	record := d.Create(conformance.Properties(t, `{"LifecycleConfiguration": {"Rules": [{"Status": "Enabled",
		"Transitions": [{"StorageClass": "Glacier", "TransitionInDays": 30}],
		"NoncurrentVersionTransitions": [{"StorageClass": "Glacier", "TransitionInDays": 30}]}]}}`))
	assert.Equal(t, types.TransitionStorageClassGlacier, sent.Transitions[0].StorageClass)
	assert.Equal(t, types.TransitionStorageClassGlacier, sent.NoncurrentVersionTransitions[0].StorageClass)
	observed, err := d.Read(record)
	require.NoError(t, err)
	assert.Empty(t, observed.Differences)
}
