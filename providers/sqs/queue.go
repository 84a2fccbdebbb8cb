package sqs

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type queueProperties struct {
	QueueName                     string `sdk:"-"`
	FifoQueue                     *bool  `default:"false"`
	ContentBasedDeduplication     *bool  `default:"false"`
	DeduplicationScope            string `default:"queue" oneof:"queue messageGroup"`
	FifoThroughputLimit           string `default:"perQueue" oneof:"perQueue perMessageGroupId"`
	DelaySeconds                  *int32 `default:"0" range:"0 900"`
	MaximumMessageSize            *int32 `default:"1048576"`
	MessageRetentionPeriod        *int32 `default:"345600" range:"60 1209600"`
	ReceiveMessageWaitTimeSeconds *int32 `default:"0" range:"0 20"`
	VisibilityTimeout             *int32 `default:"30" range:"0 43200"`
	KmsMasterKeyID                string `cfn:"KmsMasterKeyId" sdk:"KmsMasterKeyId"`
	KmsDataKeyReusePeriodSeconds  *int32 `default:"300" range:"60 86400"`
	SqsManagedSseEnabled          *bool  `default:"true"`
	RedrivePolicy                 kit.Document
	RedriveAllowPolicy            kit.Document
	Tags                          kit.Tags
}

type queueCall = kit.Call[*sqs.Client, queueProperties]

func queue() kit.Type[*sqs.Client, queueProperties] {
	return kit.Type[*sqs.Client, queueProperties]{
		Facts: kit.Facts{
			Creation: kit.Adopts,
			Eventual: true,
			Name:     &kit.Name{Property: "QueueName", Max: 80, Suffix: kit.FIFOSuffix("FifoQueue"), FromID: kit.After("/")},
		},
		Validate: func(p *queueProperties) error {
			if p.QueueName != "" && strings.HasSuffix(p.QueueName, ".fifo") != aws.ToBool(p.FifoQueue) {
				return errors.New("QueueName must end in .fifo if, and only if, FifoQueue is true")
			}
			return nil
		},
		Find: func(c *queueCall) (string, error) {
			out, err := c.Client.GetQueueUrl(c.Ctx, &sqs.GetQueueUrlInput{QueueName: &c.Name})
			if err != nil {
				return "", err
			}
			return aws.ToString(out.QueueUrl), nil
		},
		Describe: func(c *queueCall) {
			c.Attr("Arn", c.ARN("sqs", c.Name))
			c.Attr("QueueName", c.Name)
			c.Attr("QueueUrl", c.ID)
		},
		HoldsData: hasMessages,
		Create:    createQueue,
		Read:      readQueue,
		Update:    updateQueue,
		Delete:    deleteQueue,
		Tagging: kit.Tagging[*sqs.Client, queueProperties]{
			List: func(c *queueCall) (map[string]string, error) {
				out, err := c.Client.ListQueueTags(c.Ctx, &sqs.ListQueueTagsInput{QueueUrl: &c.ID})
				if err != nil {
					return nil, err
				}
				return out.Tags, nil
			},
			Add: func(c *queueCall, tags map[string]string) error {
				return kit.Err(c.Client.TagQueue(c.Ctx, &sqs.TagQueueInput{QueueUrl: &c.ID, Tags: tags}))
			},
			Remove: func(c *queueCall, keys []string) error {
				return kit.Err(c.Client.UntagQueue(c.Ctx, &sqs.UntagQueueInput{QueueUrl: &c.ID, TagKeys: keys}))
			},
		},
	}
}

func queueAttributes(p *queueProperties) map[string]string {
	attributes := kit.Strings(p)
	// A standard queue refuses these attributes even when they are false.
	if !aws.ToBool(p.FifoQueue) {
		maps.DeleteFunc(attributes, func(name, value string) bool {
			return value == "false" && (name == "FifoQueue" || name == "ContentBasedDeduplication")
		})
	}
	return attributes
}

func createQueue(c *queueCall) error {
	out, err := c.Client.CreateQueue(c.Ctx, &sqs.CreateQueueInput{
		QueueName: &c.Name, Attributes: queueAttributes(c.Props), Tags: c.Tags(),
	})
	if err == nil {
		c.Created(aws.ToString(out.QueueUrl))
	}
	return err
}

// deleteQueue waits for a queue with a given name to stop answering, which can take a minute (SQS API, DeleteQueue).
// Until then a create of that name would take it for someone else's.
func deleteQueue(c *queueCall) error {
	const sent, lingers = "deleted", 70 * time.Second
	if c.State[sent] == "" {
		if _, err := c.Client.DeleteQueue(c.Ctx, &sqs.DeleteQueueInput{QueueUrl: &c.ID}); err != nil || !c.Declares("QueueName") {
			return err
		}
		c.State[sent] = c.Request.Now.Format(time.RFC3339)
	}
	// What still answers after that is a new queue.
	if at, _ := time.Parse(time.RFC3339, c.State[sent]); c.Request.Now.Sub(at) > lingers {
		return nil
	}
	switch _, err := c.Client.GetQueueUrl(c.Ctx, &sqs.GetQueueUrlInput{QueueName: &c.Name}); {
	case kit.IsNotFound(err), err != nil && kit.Classify(err, nil).Class == providers.Denied:
		return nil
	default:
		return kit.ErrPending
	}
}

func readQueue(c *queueCall) (*queueProperties, error) {
	out, err := c.Client.GetQueueAttributes(c.Ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &c.ID, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	if err != nil {
		return nil, err
	}
	p := kit.FromStrings[queueProperties](out.Attributes)
	if c.Props.SqsManagedSseEnabled == nil && p.KmsMasterKeyID != "" {
		p.SqsManagedSseEnabled = nil // A KMS key turns it off.
	}
	if c.Props.MaximumMessageSize == nil && aws.ToInt32(p.MaximumMessageSize) == 256<<10 {
		p.MaximumMessageSize = nil // The default until August 2025, which older queues keep.
	}
	return p, nil
}

func updateQueue(c *queueCall) error {
	attributes := queueAttributes(c.Props)
	delete(attributes, "FifoQueue")
	for _, name := range []string{"KmsMasterKeyId", "RedrivePolicy", "RedriveAllowPolicy"} {
		if c.Changed(name) && attributes[name] == "" {
			attributes[name] = "" // The empty string removes it.
		}
	}
	// A queue has one kind of encryption. Without a key, it goes back to SQS's own, as a new queue has.
	if !c.Declares("SqsManagedSseEnabled") {
		if c.Props.KmsMasterKeyID != "" {
			delete(attributes, "SqsManagedSseEnabled")
		} else if c.Changed("KmsMasterKeyId") {
			attributes["SqsManagedSseEnabled"] = "true"
		}
	}
	if len(attributes) == 0 {
		return nil
	}
	return kit.Err(c.Client.SetQueueAttributes(c.Ctx, &sqs.SetQueueAttributesInput{QueueUrl: &c.ID, Attributes: attributes}))
}

func hasMessages(c *queueCall) (bool, error) {
	counts := []types.QueueAttributeName{
		types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible, types.QueueAttributeNameApproximateNumberOfMessagesDelayed,
	}
	out, err := c.Client.GetQueueAttributes(c.Ctx, &sqs.GetQueueAttributesInput{QueueUrl: &c.ID, AttributeNames: counts})
	return err == nil && slices.ContainsFunc(counts, func(name types.QueueAttributeName) bool { return strings.Trim(out.Attributes[string(name)], "0") != "" }), err
}
