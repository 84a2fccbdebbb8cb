package kinesis_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/kinesis"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: kinesis.Types()}.Run(t)
}

func summary(status types.StreamStatus, shards int32) *sdk.DescribeStreamSummaryOutput {
	return &sdk.DescribeStreamSummaryOutput{StreamDescriptionSummary: &types.StreamDescriptionSummary{
		StreamStatus: status, OpenShardCount: &shards, ConsumerCount: new(int32(1)),
	}}
}

func TestStreamAgainstScriptedReplies(t *testing.T) {
	script := conformance.NewScript(t)
	d := script.Account().Drive(t, kinesis.Types(), "AWS::Kinesis::Stream")
	req := d.Request(providers.Create, providers.Properties{"Name": "orders", "ShardCount": "1"}, nil)
	owner := &sdk.ListTagsForStreamOutput{Tags: []types.Tag{{Key: new(providers.OwnerTag), Value: &req.Owner}}}
	script.Refuse("CreateStream", "InternalFailure", "")
	_, err := d.Do(req)
	require.Equal(t, providers.Unclear, providers.ClassOf(err))
	assert.Equal(t, req.Owner, conformance.Sent[sdk.CreateStreamInput](script)[0].Tags[providers.OwnerTag])

	script.Reply(owner, summary("CREATING", 0), summary("ACTIVE", 1), summary("ACTIVE", 1))
	req.Resumed = true
	result, err := d.Do(req)
	require.NoError(t, err, "a create whose reply was lost is found by its tag")

	record, resharding := d.Record(req, result.Identity), &sdk.UpdateShardCountOutput{}
	script.Reply(owner, summary("ACTIVE", 1), resharding, summary("UPDATING", 1), summary("ACTIVE", 2), resharding, summary("ACTIVE", 3))
	d.Update(record, providers.Properties{"Name": "orders", "ShardCount": "3"})
	sent := conformance.Sent[sdk.UpdateShardCountInput](script)
	assert.Equal(t, []int32{2, 3}, []int32{*sent[0].TargetShardCount, *sent[1].TargetShardCount})

	script.Reply(owner).Refuse("DeleteStream", "ResourceInUseException", "").Reply(summary("ACTIVE", 3))
	_, err = d.Provider.Delete(t.Context(), d.Request(providers.Delete, nil, record))
	assert.ErrorContains(t, err, "registered consumers")
}
