package audit

import (
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/infra/sandbox"
)

func TestEachFaultIsFoundAndNamesItsRemedy(t *testing.T) {
	put := func(bucket, key string, checksOwner bool) func(*sandbox.Sandbox, aws.Config) error {
		return func(box *sandbox.Sandbox, cfg aws.Config) error {
			in := &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader("{}")}
			if checksOwner {
				in.ExpectedBucketOwner = new(box.AccountID())
			}
			_, err := s3.NewFromConfig(cfg).PutObject(t.Context(), in)
			return err
		}
	}
	for _, c := range []struct {
		accessKey string
		call      func(*sandbox.Sandbox, aws.Config) error
		fault     string
		refused   bool
	}{
		{"updraft.sweep.", put(sandbox.StateBucket, "locks/Shop/run", true), "", false},
		{"updraft.sweep.", put(sandbox.StateBucket, "stacks/Shop/state.json", true), "Grant sweep s3:PutObject on arn:aws:s3:::updraft-111122223333-us-east-1-state/stacks/Shop/state.json in infra/grants.go", false},
		{"updraft.sweep.", put(sandbox.StateBucket, "locks/Shop/run", false), "Set ExpectedBucketOwner", false},
		{"updraft.plan.", put(sandbox.Bucket, "drift/", true), "writing drift/ starts a run", false},
		{"updraft.resource.provisioning", put(sandbox.Bucket, "deploy/", true), "UploadBucketPolicy denies provisioning s3:PutObject", false},
		{Deployer, put(sandbox.Bucket, "deploy/", true), "", false},
		{Deployer, put(sandbox.Bucket, "reports/Shop/deploy.json", true), "Grant deployer s3:PutObject", true},
		{Reader, put(sandbox.Bucket, "deploy/", true), "", true},
		{"updraft.plan.", func(_ *sandbox.Sandbox, cfg aws.Config) error {
			_, err := sqs.NewFromConfig(cfg).ListQueues(t.Context(), &sqs.ListQueuesInput{})
			return err
		}, "Grant plan sqs:ListQueues", false},
		{"updraft.plan.", func(box *sandbox.Sandbox, cfg aws.Config) error {
			_, err := sts.NewFromConfig(cfg).AssumeRole(t.Context(), &sts.AssumeRoleInput{
				RoleArn: new(box.Wiring().Settings.ProvisioningRole), RoleSessionName: new("Shop-diff-4f1c07a9be52d8e3610c"),
			})
			return err
		}, "may only read", false},
	} {
		box, err := sandbox.Start(t.Context(), sandbox.Config{})
		require.NoError(t, err)
		calls, cfg := Watch(box), box.AWSConfig()
		cfg.Credentials = credentials.NewStaticCredentialsProvider(c.accessKey, "test", "")
		assert.Equal(t, c.refused, c.call(box, cfg) != nil, "%s: %s", c.accessKey, c.fault)
		require.NoError(t, box.Close())
		if c.fault != "" {
			assert.ErrorContains(t, calls.Faults(), c.fault)
			continue
		}
		require.NoError(t, calls.Faults())

		var usage Usage
		usage.Add(calls)
		unused := usage.Unused().Error()
		assert.Equal(t, c.accessKey != "updraft.sweep.", regexp.MustCompile(`sweep never needed s3:PutObject on \S+/locks/`).MatchString(unused))
		assert.NotContains(t, unused, "kms:")
	}
}
