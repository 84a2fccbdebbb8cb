package kinesis

import (
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type streamProperties struct {
	Name              string `sdk:"StreamName"`
	ShardCount        *int32 `range:"1 2147483647"`
	StreamModeDetails *struct {
		StreamMode types.StreamMode `cfn:",required" oneof:"ON_DEMAND PROVISIONED"`
	}
	RetentionPeriodHours     *int32 `default:"24" range:"24 8760"`
	MaxRecordSizeInKiB       *int32 `default:"1024" range:"1024 10240"`
	StreamEncryption         *encryption
	DesiredShardLevelMetrics []types.MetricsName `cfn:",unordered"`
	Tags                     kit.Tags
}

type encryption struct {
	EncryptionType types.EncryptionType `cfn:",required" oneof:"KMS"`
	KeyID          string               `cfn:"KeyId,required"`
}

type streamCall = kit.Call[*kinesis.Client, streamProperties]

func stream() kit.Type[*kinesis.Client, streamProperties] {
	return kit.Type[*kinesis.Client, streamProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses,
			Name:     &kit.Name{Property: "Name", Max: 128},
			// Resharding a large stream takes hours.
			Poll: kit.Poll{First: time.Second, Timeout: 4 * time.Hour},
			// It mostly means too many calls a second, or more than five streams being created.
			Errors:   map[string]providers.Class{"LimitExceededException": providers.Transient},
			ByDesign: map[string]string{"WarmThroughputMiBps": "It needs an account-wide billing commitment, and has no documented reset."},
		},
		Validate: validateStream,
		Describe: func(c *streamCall) { c.Attr("Arn", streamARN(c)) },
		Create: func(c *streamCall) error {
			_, err := c.Client.CreateStream(c.Ctx, kit.To[*kinesis.CreateStreamInput](c.Props))
			if kit.Code(err) == "ResourceInUseException" {
				return &providers.Error{Class: providers.AlreadyExists, Err: err}
			}
			return err
		},
		Read:   readStream,
		Delete: deleteStream,
		Status: streamStatus,
		// A stream takes one change at a time.
		Settings: []kit.Setting[*kinesis.Client, streamProperties]{
			{On: []string{"StreamModeDetails", "ShardCount"}, InCreate: true, Put: converge(stepCapacity)},
			{On: []string{"MaxRecordSizeInKiB"}, InCreate: true, Put: putRecordSize, Wait: true},
			{On: []string{"RetentionPeriodHours"}, Put: putRetention, Wait: true},
			{On: []string{"StreamEncryption"}, Put: putEncryption, Wait: true},
			{On: []string{"DesiredShardLevelMetrics"}, Put: converge(stepMetrics)},
		},
		Tagging: kit.Tagging[*kinesis.Client, streamProperties]{
			List: listStreamTags,
			Add: func(c *streamCall, tags map[string]string) error {
				return kit.Err(c.Client.AddTagsToStream(c.Ctx, &kinesis.AddTagsToStreamInput{StreamName: &c.ID, Tags: tags}))
			},
			Remove: func(c *streamCall, keys []string) error {
				return kit.Err(c.Client.RemoveTagsFromStream(c.Ctx, &kinesis.RemoveTagsFromStreamInput{StreamName: &c.ID, TagKeys: keys}))
			},
		},
	}
}

func streamARN(c *streamCall) *string { return new(c.ARN("kinesis", "stream/"+c.ID)) }

// mode is the declared one, or else the one that CreateStream infers.
func (p *streamProperties) mode() types.StreamMode {
	switch {
	case p.StreamModeDetails != nil:
		return p.StreamModeDetails.StreamMode
	case p.ShardCount != nil:
		return types.StreamModeProvisioned
	}
	return types.StreamModeOnDemand
}

// metrics spells out ALL, as Kinesis does, and sorts.
func (p *streamProperties) metrics() []types.MetricsName {
	names := slices.Clone(p.DesiredShardLevelMetrics)
	if slices.Contains(names, types.MetricsNameAll) {
		names = slices.DeleteFunc(types.MetricsNameAll.Values(), func(name types.MetricsName) bool { return name == types.MetricsNameAll })
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func validateStream(p *streamProperties) error {
	if p.mode() == types.StreamModeOnDemand && p.ShardCount != nil {
		return errors.New("ShardCount cannot be set when StreamMode is ON_DEMAND: remove it")
	}
	return nil
}

func describeStream(c *streamCall) (*types.StreamDescriptionSummary, error) {
	out, err := c.Client.DescribeStreamSummary(c.Ctx, &kinesis.DescribeStreamSummaryInput{StreamName: &c.ID})
	if err != nil {
		return nil, err
	}
	if out.StreamDescriptionSummary == nil {
		return nil, kit.NotFound()
	}
	return out.StreamDescriptionSummary, nil
}

func statusOf(live *types.StreamDescriptionSummary) kit.Status {
	switch live.StreamStatus {
	case types.StreamStatusActive:
		return kit.Ready
	case types.StreamStatusDeleting:
		return kit.Deleting
	default:
		return kit.Busy
	}
}

func streamStatus(c *streamCall) (kit.Status, error) {
	live, err := describeStream(c)
	if err != nil {
		return 0, err
	}
	return statusOf(live), nil
}

func streamFrom(live *types.StreamDescriptionSummary) *streamProperties {
	p := kit.To[*streamProperties](live)
	p.ShardCount = live.OpenShardCount
	if live.EncryptionType == types.EncryptionTypeKms {
		p.StreamEncryption = &encryption{live.EncryptionType, aws.ToString(live.KeyId)}
	}
	for _, monitoring := range live.EnhancedMonitoring {
		p.DesiredShardLevelMetrics = append(p.DesiredShardLevelMetrics, monitoring.ShardLevelMetrics...)
	}
	return p
}

func readStream(c *streamCall) (*streamProperties, error) {
	live, err := describeStream(c)
	if err != nil {
		return nil, err
	}
	c.Attr("WarmThroughputObject", live.WarmThroughput)
	p := streamFrom(live)
	if p.mode() == types.StreamModeOnDemand {
		p.ShardCount = nil
	}
	if p.mode() == c.Props.mode() {
		p.StreamModeDetails = c.Props.StreamModeDetails
	}
	if slices.Equal(p.metrics(), c.Props.metrics()) {
		p.DesiredShardLevelMetrics = c.Props.DesiredShardLevelMetrics
	}
	if declared := c.Props.StreamEncryption; declared != nil && p.StreamEncryption != nil && kit.NamesKey(declared.KeyID, p.StreamEncryption.KeyID) {
		p.StreamEncryption = declared
	}
	return p, nil
}

// deleteStream never deregisters a consumer: one that the stack declares has gone before.
func deleteStream(c *streamCall) error {
	_, err := c.Client.DeleteStream(c.Ctx, &kinesis.DeleteStreamInput{StreamName: &c.ID})
	if kit.Code(err) != "ResourceInUseException" {
		return err
	}
	live, err := describeStream(c)
	switch {
	case err != nil:
		return err
	case statusOf(live) == kit.Ready && aws.ToInt32(live.ConsumerCount) > 0:
		return kit.Errorf(providers.Transient, "it has %d registered consumers: deregister them first", *live.ConsumerCount)
	}
	return kit.ErrPending
}

func listStreamTags(c *streamCall) (map[string]string, error) {
	tags := map[string]string{}
	for input := (&kinesis.ListTagsForStreamInput{StreamName: &c.ID}); ; {
		out, err := c.Client.ListTagsForStream(c.Ctx, input)
		if err != nil {
			return nil, err
		}
		for _, tag := range out.Tags {
			tags[aws.ToString(tag.Key)], input.ExclusiveStartTagKey = aws.ToString(tag.Value), tag.Key
		}
		if !aws.ToBool(out.HasMoreTags) || len(out.Tags) == 0 {
			return tags, nil
		}
	}
}
