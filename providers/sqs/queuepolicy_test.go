package sqs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/sqs"
)

func TestQueuePolicyLeavesWhatIsAnothers(t *testing.T) {
	account := conformance.Moto(t)
	queues, d := account.Drive(t, sqs.Types(), "AWS::SQS::Queue"), account.Drive(t, sqs.Types(), "AWS::SQS::QueuePolicy")
	policy := func(action string, urls ...any) providers.Properties {
		properties := conformance.Properties(t, `{"PolicyDocument": {"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Principal": {"Service": "sns.amazonaws.com"}, "Action": "`+action+`", "Resource": "*"}]}}`)
		properties["Queues"] = urls
		return properties
	}
	hasPolicy := func(url string) bool {
		_, err := d.Read(&providers.Record{PhysicalID: "any", Properties: policy("sqs:*", url)})
		if err != nil {
			require.Equal(t, providers.NotFound, providers.ClassOf(err), err)
		}
		return err == nil
	}
	queue := func() string { return queues.Create(nil).PhysicalID }

	t.Run("a rename", func(t *testing.T) {
		shared, left := queue(), queue()
		old := d.Create(policy("sqs:SendMessage", shared, left))
		d.Calls()
		renamed, err := d.Read(d.Create(policy("sqs:SendMessage", shared)))
		require.NoError(t, err)
		assert.Equal(t, []string{"SetQueueAttributes", "GetQueueAttributes"}, d.Calls())
		req := d.Request(providers.Delete, nil, old)
		req.Held = renamed.Claims
		_, err = d.Do(req)
		require.NoError(t, err)
		assert.True(t, hasPolicy(shared))
		assert.False(t, hasPolicy(left))
	})
	t.Run("a queue that leaves the list", func(t *testing.T) {
		kept, moved, left := queue(), queue(), queue()
		old := d.Create(policy("sqs:SendMessage", kept, moved, left))
		d.Create(policy("sqs:GetQueueUrl", moved))
		result, err := d.Do(d.Request(providers.Update, policy("sqs:SendMessage", kept), old))
		require.NoError(t, err)
		assert.Len(t, result.Warnings, 1)
		assert.Equal(t, []bool{true, true, false}, []bool{hasPolicy(kept), hasPolicy(moved), hasPolicy(left)})
	})
}
