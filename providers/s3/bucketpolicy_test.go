package s3_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/s3"
)

func TestBucketPolicyIsTakenOverOnlyFromItsOwnStack(t *testing.T) {
	account := conformance.Moto(t)
	bucket := account.Drive(t, s3.Types(), "AWS::S3::Bucket").Create(nil).PhysicalID
	d := account.Drive(t, s3.Types(), "AWS::S3::BucketPolicy")
	policy := func(prefix string) providers.Properties {
		return conformance.Properties(t, `{"Bucket": "`+bucket+`", "PolicyDocument": {"Version": "2012-10-17", "Statement": [{"Effect": "Deny",
			"Principal": "*", "Action": "s3:PutObject", "Resource": "arn:`+account.Scope.Partition+`:s3:::`+bucket+`/`+prefix+`"}]}}`)
	}
	old := d.Create(policy("old"))
	create := d.Request(providers.Create, policy("new"), nil)
	_, err := d.Do(create)
	assert.Equal(t, providers.AlreadyExists, providers.ClassOf(err))
	assert.ErrorContains(t, err, "the bucket already has a policy")

	create.Held = []string{old.PhysicalID}
	result, err := d.Do(create)
	require.NoError(t, err)
	remove := d.Request(providers.Delete, nil, old)
	remove.Held = []string{result.PhysicalID}
	_, err = d.Do(remove)
	require.NoError(t, err)
	observed, err := d.Read(d.Record(create, result.Identity))
	require.NoError(t, err)
	assert.Empty(t, observed.Differences)
}
