package lambda

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type mappingProperties struct {
	FunctionName                   string   `cfn:",required"`
	EventSourceArn                 string   `cfn:",required"`
	Enabled                        *bool    `default:"true"`
	StartingPosition               string   `oneof:"TRIM_HORIZON LATEST AT_TIMESTAMP"`
	StartingPositionTimestamp      *float64 `sdk:"-"`
	BatchSize                      *int32   `range:"1 10000"`
	MaximumBatchingWindowInSeconds *int32   `default:"0" range:"0 300"`
	BisectBatchOnFunctionError     *bool    `default:"false"`
	MaximumRecordAgeInSeconds      *int32   `default:"-1" range:"-1 604800"`
	MaximumRetryAttempts           *int32   `default:"-1" range:"-1 10000"`
	ParallelizationFactor          *int32   `default:"1" range:"1 10"`
	TumblingWindowInSeconds        *int32   `default:"0" range:"0 900"`
	KmsKeyArn                      *string  `default:""`
	FunctionResponseTypes          []string `default:"[]"`
	DestinationConfig              *struct{ OnFailure *destination }
	FilterCriteria                 *types.FilterCriteria
	MetricsConfig                  *struct {
		Metrics []string `cfn:",unordered" default:"[]"`
	}
	ScalingConfig *types.ScalingConfig
	Tags          kit.Tags
}

type mappingCall = kit.Call[*lambda.Client, mappingProperties]

// mapping is an event source mapping from SQS, Kinesis or DynamoDB.
func mapping() kit.Type[*lambda.Client, mappingProperties] {
	byDesign := map[string]string{}
	for _, name := range []string{
		"AmazonManagedKafkaEventSourceConfig", "DocumentDBEventSourceConfig", "LoggingConfig", "ProvisionedPollerConfig", "Queues",
		"SelfManagedEventSource", "SelfManagedKafkaEventSourceConfig", "SourceAccessConfigurations", "Topics",
	} {
		byDesign[name] = "Brokers and provisioned pollers take minutes on either route, and have settings that no call resets."
	}
	return kit.Type[*lambda.Client, mappingProperties]{
		Facts: kit.Facts{
			Creation: kit.Mints, Errors: conflicts(), Poll: kit.Poll{First: time.Second}, ByDesign: byDesign,
			Taken: "the function already has a mapping from this source",
		},
		Find: findMapping,
		Describe: func(c *mappingCall) {
			c.Attr("Id", c.ID)
			c.Attr("EventSourceMappingArn", mappingARN(c, c.ID))
		},
		Create: createMapping,
		Read:   readMapping,
		Update: updateMapping,
		Delete: func(c *mappingCall) error {
			return unlessBusy(kit.Err(c.Client.DeleteEventSourceMapping(c.Ctx, &lambda.DeleteEventSourceMappingInput{UUID: &c.ID})))
		},
		Status: mappingStatus,
		Tagging: kit.Tagging[*lambda.Client, mappingProperties]{
			List: func(c *mappingCall) (map[string]string, error) { return mappingTags(c, c.ID) },
			Add: func(c *mappingCall, tags map[string]string) error {
				return kit.Err(c.Client.TagResource(c.Ctx, &lambda.TagResourceInput{Resource: mappingARN(c, c.ID), Tags: tags}))
			},
			Remove: func(c *mappingCall, keys []string) error {
				return kit.Err(c.Client.UntagResource(c.Ctx, &lambda.UntagResourceInput{Resource: mappingARN(c, c.ID), TagKeys: keys}))
			},
		},
	}
}

func mappingARN(c *mappingCall, id string) *string {
	return new(c.ARN("lambda", "event-source-mapping:"+id))
}

func mappingTags(c *mappingCall, id string) (map[string]string, error) {
	out, err := c.Client.ListTags(c.Ctx, &lambda.ListTagsInput{Resource: mappingARN(c, id)})
	return kit.TagsIn(out), err
}

// unlessBusy waits for a mapping that is between states, which can take minutes.
func unlessBusy(err error) error {
	if kit.Code(err) == "ResourceInUseException" {
		return kit.ErrPending
	}
	return err
}

// settleMapping skips the wait unless the run asks for it: nothing in a stack needs the polling to have begun.
func settleMapping(c *mappingCall) {
	if c.Request.Wait != providers.FullWait {
		c.Settled()
	}
}

func (p *mappingProperties) defaultBatchSize() int32 {
	if strings.Contains(p.EventSourceArn, ":sqs:") {
		return 10
	}
	return 100
}

func findMapping(c *mappingCall) (string, error) {
	pages := lambda.NewListEventSourceMappingsPaginator(c.Client, kit.To[*lambda.ListEventSourceMappingsInput](c.Props))
	for pages.HasMorePages() {
		page, err := pages.NextPage(c.Ctx)
		if err != nil {
			return "", err
		}
		for _, found := range page.EventSourceMappings {
			tags, err := mappingTags(c, aws.ToString(found.UUID))
			if tags[providers.OwnerTag] == c.Owner || err != nil && !kit.IsNotFound(err) {
				return aws.ToString(found.UUID), err
			}
		}
	}
	return "", nil
}

func createMapping(c *mappingCall) error {
	input := kit.To[*lambda.CreateEventSourceMappingInput](c.Props)
	if seconds := c.Props.StartingPositionTimestamp; seconds != nil {
		input.StartingPositionTimestamp = new(time.UnixMilli(int64(math.Round(*seconds * 1000))).UTC())
	}
	out, err := c.Client.CreateEventSourceMapping(c.Ctx, input)
	if err == nil {
		c.Created(aws.ToString(out.UUID))
		settleMapping(c)
	}
	return unlessTaken(err)
}

func getMapping(c *mappingCall) (*lambda.GetEventSourceMappingOutput, error) {
	return c.Client.GetEventSourceMapping(c.Ctx, &lambda.GetEventSourceMappingInput{UUID: &c.ID})
}

func mappingStatus(c *mappingCall) (kit.Status, error) {
	live, err := getMapping(c)
	if err != nil {
		return 0, err
	}
	known := map[string]kit.Status{"Enabled": kit.Ready, "Disabled": kit.Ready, "Deleting": kit.Deleting}
	return cmp.Or(known[aws.ToString(live.State)], kit.Usable), nil
}

func readMapping(c *mappingCall) (*mappingProperties, error) {
	live, err := getMapping(c)
	if err != nil {
		return nil, err
	}
	p := kit.To[*mappingProperties](live)
	p.FunctionName = asDeclared(c.Operation, c.Props.FunctionName, aws.ToString(live.FunctionArn))
	switch aws.ToString(live.State) {
	case "Enabled", "Enabling":
		p.Enabled = new(true)
	case "Disabled", "Disabling":
		p.Enabled = new(false)
	default:
		p.Enabled = c.Props.Enabled // The other states do not tell.
	}
	if live.StartingPositionTimestamp != nil {
		p.StartingPositionTimestamp = new(float64(live.StartingPositionTimestamp.UnixMilli()) / 1000)
	}
	if c.Props.BatchSize == nil && aws.ToInt32(p.BatchSize) == p.defaultBatchSize() {
		p.BatchSize = nil
	}
	if failure := live.FilterCriteriaError; failure != nil {
		return nil, kit.Errorf(providers.Denied, "its FilterCriteria cannot be decrypted: %s", aws.ToString(failure.Message))
	}
	return p, nil
}

// updateMapping sends an empty object for one that was removed: Lambda keeps what it is not given.
func updateMapping(c *mappingCall) error {
	input := kit.To[*lambda.UpdateEventSourceMappingInput](c.Props)
	input.UUID = &c.ID
	removed := func(path string) bool { return c.Changed(path) && !c.Declares(path) }
	if removed("BatchSize") {
		input.BatchSize = new(c.Props.defaultBatchSize())
	}
	if removed("DestinationConfig.OnFailure.Destination") {
		input.DestinationConfig = &types.DestinationConfig{OnFailure: &types.OnFailure{Destination: new("")}} // Lambda refuses one with no Destination.
	}
	if removed("FilterCriteria") {
		input.FilterCriteria = &types.FilterCriteria{}
	}
	if removed("ScalingConfig") {
		input.ScalingConfig = &types.ScalingConfig{}
	}
	settleMapping(c)
	return unlessBusy(kit.Err(c.Client.UpdateEventSourceMapping(c.Ctx, input)))
}
