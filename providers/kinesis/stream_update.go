package kinesis

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"updraft/providers/internal/kit"
)

const defaultRetention = 24

// idleStream returns what the stream has, once it can take a change.
func idleStream(c *streamCall) (*streamProperties, error) {
	live, err := describeStream(c)
	if err != nil {
		return nil, err
	}
	if statusOf(live) != kit.Ready {
		return nil, kit.ErrPending
	}
	return streamFrom(live), nil
}

// current is idleStream, but makes no call for a stream that this create has just made.
func current(c *streamCall) (*streamProperties, error) {
	if c.Creating() && !c.Request.Resumed {
		return &streamProperties{}, nil
	}
	return idleStream(c)
}

// converge makes one change each time that the stream is idle, until step has none left to make.
func converge(step func(c *streamCall, live *streamProperties) (done bool, err error)) func(*streamCall) error {
	return func(c *streamCall) error {
		live, err := idleStream(c)
		if err != nil {
			return err
		}
		if done, err := step(c, live); done || err != nil {
			return err
		}
		return kit.ErrPending
	}
}

func stepCapacity(c *streamCall, live *streamProperties) (bool, error) {
	if mode := c.Props.mode(); mode != live.mode() {
		return false, kit.Err(c.Client.UpdateStreamMode(c.Ctx, &kinesis.UpdateStreamModeInput{
			StreamARN: streamARN(c), StreamModeDetails: &types.StreamModeDetails{StreamMode: mode},
		}))
	}
	have := aws.ToInt32(live.ShardCount)
	wanted := kit.Or(c.Props.ShardCount, have)
	if wanted == have {
		return true, nil
	}
	// One call can at most double or halve the count.
	return false, kit.Err(c.Client.UpdateShardCount(c.Ctx, &kinesis.UpdateShardCountInput{
		StreamName: &c.ID, ScalingType: types.ScalingTypeUniformScaling, TargetShardCount: new(min(max(wanted, (have+1)/2), have*2)),
	}))
}

func stepMetrics(c *streamCall, live *streamProperties) (bool, error) {
	less := func(names, others []types.MetricsName) []types.MetricsName {
		return slices.DeleteFunc(names, func(name types.MetricsName) bool { return slices.Contains(others, name) })
	}
	if add := less(c.Props.metrics(), live.metrics()); len(add) > 0 {
		return false, kit.Err(c.Client.EnableEnhancedMonitoring(c.Ctx, &kinesis.EnableEnhancedMonitoringInput{StreamName: &c.ID, ShardLevelMetrics: add}))
	}
	if remove := less(live.metrics(), c.Props.metrics()); len(remove) > 0 {
		return false, kit.Err(c.Client.DisableEnhancedMonitoring(c.Ctx, &kinesis.DisableEnhancedMonitoringInput{StreamName: &c.ID, ShardLevelMetrics: remove}))
	}
	return true, nil
}

func putRecordSize(c *streamCall) error {
	return kit.Err(c.Client.UpdateMaxRecordSize(c.Ctx, &kinesis.UpdateMaxRecordSizeInput{
		StreamARN: streamARN(c), MaxRecordSizeInKiB: c.Props.MaxRecordSizeInKiB,
	}))
}

func putRetention(c *streamCall) error {
	live, err := current(c)
	if err != nil {
		return err
	}
	switch wanted, have := kit.Or(c.Props.RetentionPeriodHours, defaultRetention), kit.Or(live.RetentionPeriodHours, defaultRetention); {
	case wanted > have:
		return kit.Err(c.Client.IncreaseStreamRetentionPeriod(c.Ctx, &kinesis.IncreaseStreamRetentionPeriodInput{StreamName: &c.ID, RetentionPeriodHours: &wanted}))
	case wanted < have:
		return kit.Err(c.Client.DecreaseStreamRetentionPeriod(c.Ctx, &kinesis.DecreaseStreamRetentionPeriodInput{StreamName: &c.ID, RetentionPeriodHours: &wanted}))
	}
	c.Settled()
	return nil
}

// putEncryption reads first: stopping needs the key in use, and Kinesis allows 25 changes a day.
func putEncryption(c *streamCall) error {
	live, err := current(c)
	if err != nil {
		return err
	}
	switch wanted, have := kit.Or(c.Props.StreamEncryption, encryption{}), kit.Or(live.StreamEncryption, encryption{}); {
	case wanted == have:
		c.Settled()
		return nil
	case wanted == encryption{}:
		return kit.Err(c.Client.StopStreamEncryption(c.Ctx, &kinesis.StopStreamEncryptionInput{
			StreamName: &c.ID, EncryptionType: have.EncryptionType, KeyId: &have.KeyID,
		}))
	default:
		return kit.Err(c.Client.StartStreamEncryption(c.Ctx, &kinesis.StartStreamEncryptionInput{
			StreamName: &c.ID, EncryptionType: wanted.EncryptionType, KeyId: &wanted.KeyID,
		}))
	}
}
