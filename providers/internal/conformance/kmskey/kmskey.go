// Package kmskey is the conformance suite's fixture for a KMS key.
package kmskey

import (
	"context"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/stretchr/testify/require"
)

// Fixtures has the fixture kms-key, whose Ref is the key's id, and which has an Arn.
func Fixtures() map[string]func(*testing.T, aws.Config) map[string]string {
	return map[string]func(*testing.T, aws.Config) map[string]string{"kms-key": create}
}

func create(t *testing.T, cfg aws.Config) map[string]string {
	t.Helper()
	client := kms.NewFromConfig(cfg)
	out, err := client.CreateKey(t.Context(), &kms.CreateKeyInput{Description: new("Updraft's conformance suite")})
	require.NoError(t, err)
	key := out.KeyMetadata
	t.Cleanup(func() {
		_, err := client.ScheduleKeyDeletion(context.WithoutCancel(t.Context()), &kms.ScheduleKeyDeletionInput{
			KeyId: key.KeyId, PendingWindowInDays: new(int32(7)),
		})
		require.NoError(t, err)
	})
	return map[string]string{"": aws.ToString(key.KeyId), "Arn": aws.ToString(key.Arn)}
}
