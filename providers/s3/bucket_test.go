package s3_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/s3"
)

func TestABucketThatIsNotEmptyIsNeitherEmptiedNorDeleted(t *testing.T) {
	script := conformance.NewScript(t).
		Reply(&sdk.ListObjectVersionsOutput{DeleteMarkers: make([]types.DeleteMarkerEntry, 1)}).
		Refuse("DeleteBucket", "BucketNotEmpty", "")
	d := script.Account().Drive(t, s3.Types(), "AWS::S3::Bucket")
	req := d.Request(providers.Delete, nil, &providers.Record{PhysicalID: "receipts"})
	checker, ok := d.Provider.(providers.DeleteChecker)
	require.True(t, ok)
	obstacles, err := checker.Obstacles(t.Context(), req)
	require.NoError(t, err)
	require.Len(t, obstacles, 1)
	_, err = d.Do(req)
	assert.Equal(t, providers.Terminal, providers.ClassOf(err))
	assert.ErrorContains(t, err, obstacles[0])
}

func TestAnotherAccountsBucketNameIsTaken(t *testing.T) {
	d := conformance.NewScript(t).Refuse("GetBucketTagging", "AccessDenied", "").Account().Drive(t, s3.Types(), "AWS::S3::Bucket")
	_, err := d.Do(d.Request(providers.Create, providers.Properties{"BucketName": "receipts"}, nil))
	assert.Equal(t, providers.AlreadyExists, providers.ClassOf(err))
}

func TestAPlainBucketTakesOneCallInItsRegion(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.CreateBucketOutput{})
	account := script.Account()
	account.Scope.Region = "eu-central-1"
	d := account.Drive(t, s3.Types(), "AWS::S3::Bucket")
	result, err := d.Do(d.Request(providers.Create, providers.Properties{"AccessControl": "Private"}, nil))
	require.NoError(t, err)
	assert.EqualValues(t, "eu-central-1", conformance.Sent[sdk.CreateBucketInput](script)[0].CreateBucketConfiguration.LocationConstraint)
	assert.Equal(t, "http://"+result.PhysicalID+".s3-website.eu-central-1.amazonaws.com", result.Attributes["WebsiteURL"])
}

func TestOnlyARollbackBlocksPublicAccessAgain(t *testing.T) {
	script := conformance.NewScript(t)
	d := script.Account().Drive(t, s3.Types(), "AWS::S3::Bucket")
	removal := func() *providers.Request {
		public := conformance.Properties(t, `{"PublicAccessBlockConfiguration":{"BlockPublicPolicy":false}}`)
		return d.Request(providers.Update, providers.Properties{}, &providers.Record{PhysicalID: "site", Properties: public})
	}
	result := d.Apply(removal())
	assert.Len(t, result.Warnings, 1)
	assert.Equal(t, []string{"PublicAccessBlockConfiguration"}, result.Kept)

	script.Reply(&sdk.PutPublicAccessBlockOutput{})
	rollback := removal()
	rollback.Restoring = true
	assert.Empty(t, d.Apply(rollback).Kept)
	assert.True(t, *conformance.Sent[sdk.PutPublicAccessBlockInput](script)[0].PublicAccessBlockConfiguration.BlockPublicPolicy)
}
