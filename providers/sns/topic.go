package sns

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"

	"updraft/providers/coverage"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type topicProperties struct {
	TopicName                 string `sdk:"-"`
	DisplayName               string
	KmsMasterKeyID            string `cfn:"KmsMasterKeyId" sdk:"KmsMasterKeyId"`
	FifoTopic                 *bool  `default:"false"`
	ContentBasedDeduplication *bool  `default:"false"`
	FifoThroughputScope       string `default:"Topic"`
	TracingConfig             string `default:"PassThrough"`
	SignatureVersion          string `default:"1"`
	// An empty document removes the archive.
	ArchivePolicy         kit.Document      `default:"{}"`
	DataProtectionPolicy  kit.Document      `sdk:"-"`
	DeliveryStatusLogging []deliveryLogging `by:"Protocol" sdk:"-"`
	// Others subscribe to a topic as a matter of course, so the list is watched only if the template has one.
	Subscription []inlineSubscription `cfn:",computed,unordered" sdk:"-"`
	Tags         kit.Tags
}

type deliveryLogging struct {
	Protocol                  string `cfn:",required" oneof:"http/s sqs lambda firehose application" sdk:"-"`
	SuccessFeedbackRoleArn    string
	SuccessFeedbackSampleRate string `cfn:",computed"`
	FailureFeedbackRoleArn    string
}

type inlineSubscription struct {
	Protocol string `cfn:",required"`
	Endpoint string `cfn:",required"`
}

type topicCall = kit.Call[*sns.Client, topicProperties]

func topic() kit.Type[*sns.Client, topicProperties] {
	return kit.Type[*sns.Client, topicProperties]{
		Facts: kit.Facts{
			Creation: kit.Adopts,
			Exempt:   coverage.SDKCoverage,
			Name:     &kit.Name{Property: "TopicName", Max: 256, Suffix: kit.FIFOSuffix("FifoTopic"), FromID: kit.After(":")},
		},
		Validate: func(p *topicProperties) error {
			if p.TopicName != "" && strings.HasSuffix(p.TopicName, ".fifo") != aws.ToBool(p.FifoTopic) {
				return errors.New("TopicName must end in .fifo if, and only if, FifoTopic is true")
			}
			return nil
		},
		ID: func(c *topicCall) string { return c.ARN("sns", c.Name) },
		Describe: func(c *topicCall) {
			c.Attr("TopicArn", c.ID)
			c.Attr("TopicName", c.Name)
		},
		Create: createTopic,
		Read:   readTopic,
		Update: func(c *topicCall) error { return putTopicAttributes(c, topicAttributes) },
		Delete: func(c *topicCall) error {
			return kit.Err(c.Client.DeleteTopic(c.Ctx, &sns.DeleteTopicInput{TopicArn: &c.ID}))
		},
		Settings: []kit.Setting[*sns.Client, topicProperties]{
			{On: []string{"SignatureVersion", "DeliveryStatusLogging"}, Put: func(c *topicCall) error {
				return putTopicAttributes(c, laterTopicAttributes)
			}},
			{On: []string{"DataProtectionPolicy"}, InCreate: true, Put: putDataProtection, Read: readDataProtection},
			{On: []string{"Subscription"}, Put: putInlineSubscriptions, Read: readInlineSubscriptions},
		},
		Tagging: kit.Tagging[*sns.Client, topicProperties]{
			List: func(c *topicCall) (map[string]string, error) {
				out, err := c.Client.ListTagsForResource(c.Ctx, &sns.ListTagsForResourceInput{ResourceArn: &c.ID})
				return kit.TagsIn(out), err
			},
			Add: func(c *topicCall, tags map[string]string) error {
				return kit.Err(c.Client.TagResource(c.Ctx, &sns.TagResourceInput{ResourceArn: &c.ID, Tags: kit.To[[]types.Tag](tags)}))
			},
			Remove: func(c *topicCall, keys []string) error {
				return kit.Err(c.Client.UntagResource(c.Ctx, &sns.UntagResourceInput{ResourceArn: &c.ID, TagKeys: keys}))
			},
		},
		Obstacles: topicObstacles,
	}
}

// topicAttributes are those that CreateTopic takes.
func topicAttributes(p *topicProperties) map[string]string {
	attributes := kit.Strings(p)
	delete(attributes, "SignatureVersion")
	// A standard topic refuses these attributes even when they are false.
	if !aws.ToBool(p.FifoTopic) {
		maps.DeleteFunc(attributes, func(name, value string) bool {
			return value == "false" && (name == "FifoTopic" || name == "ContentBasedDeduplication")
		})
	}
	return attributes
}

// loggingPrefixes gives what the names of each protocol's delivery status attributes start with.
func loggingPrefixes() map[string]string {
	return map[string]string{"http/s": "HTTP", "sqs": "SQS", "lambda": "Lambda", "firehose": "Firehose", "application": "Application"}
}

// laterTopicAttributes are those that only SetTopicAttributes is documented to take.
func laterTopicAttributes(p *topicProperties) map[string]string {
	attributes := map[string]string{}
	if p.SignatureVersion != "" {
		attributes["SignatureVersion"] = p.SignatureVersion
	}
	for _, logging := range p.DeliveryStatusLogging {
		for name, value := range kit.Strings(logging) {
			attributes[loggingPrefixes()[logging.Protocol]+name] = value
		}
	}
	return attributes
}

func createTopic(c *topicCall) error {
	input := &sns.CreateTopicInput{
		Name: &c.Name, Tags: kit.To[[]types.Tag](c.Tags()), DataProtectionPolicy: c.Props.DataProtectionPolicy.Text(),
	}
	if attributes := topicAttributes(c.Props); len(attributes) > 0 {
		input.Attributes = attributes
	}
	return kit.Err(c.Client.CreateTopic(c.Ctx, input))
}

// putTopicAttributes makes a call for each attribute that changed. The empty string removes one.
func putTopicAttributes(c *topicCall, attributes func(*topicProperties) map[string]string) error {
	put, remove := kit.Diff(c, attributes)
	for _, name := range remove {
		if put[name] = ""; strings.HasSuffix(name, "SampleRate") {
			put[name] = "0"
		}
	}
	delete(put, "FifoTopic")
	for _, name := range kit.Keys(put) {
		input := &sns.SetTopicAttributesInput{TopicArn: &c.ID, AttributeName: &name, AttributeValue: new(put[name])}
		if _, err := c.Client.SetTopicAttributes(c.Ctx, input); err != nil {
			return err
		}
	}
	return nil
}

func readTopic(c *topicCall) (*topicProperties, error) {
	out, err := c.Client.GetTopicAttributes(c.Ctx, &sns.GetTopicAttributesInput{TopicArn: &c.ID})
	if err != nil {
		return nil, err
	}
	p, prefixes := kit.FromStrings[topicProperties](out.Attributes), loggingPrefixes()
	for _, protocol := range kit.Keys(prefixes) {
		attribute := func(name string) string { return out.Attributes[prefixes[protocol]+name] }
		logging := deliveryLogging{
			protocol, attribute("SuccessFeedbackRoleArn"), attribute("SuccessFeedbackSampleRate"), attribute("FailureFeedbackRoleArn"),
		}
		if logging.SuccessFeedbackRoleArn+logging.FailureFeedbackRoleArn != "" {
			p.DeliveryStatusLogging = append(p.DeliveryStatusLogging, logging)
		}
	}
	return p, nil
}

func topicObstacles(c *topicCall) ([]string, error) {
	if !strings.HasSuffix(c.ID, ".fifo") {
		return nil, nil
	}
	p, err := readTopic(c)
	if err != nil || p.ArchivePolicy == "" || p.ArchivePolicy == "{}" {
		return nil, err
	}
	return []string{"it archives messages: deploy it without ArchivePolicy first, which deletes them"}, nil
}

func putDataProtection(c *topicCall) error {
	return kit.Err(c.Client.PutDataProtectionPolicy(c.Ctx, &sns.PutDataProtectionPolicyInput{
		ResourceArn: &c.ID, DataProtectionPolicy: new(string(c.Props.DataProtectionPolicy)),
	}))
}

// readDataProtection asks only if the template declares it: FIFO topics, and some regions, have none.
func readDataProtection(c *topicCall, p *topicProperties) error {
	if !c.Declares("DataProtectionPolicy") {
		return nil
	}
	out, err := c.Client.GetDataProtectionPolicy(c.Ctx, &sns.GetDataProtectionPolicyInput{ResourceArn: &c.ID})
	if err == nil {
		p.DataProtectionPolicy = kit.Document(aws.ToString(out.DataProtectionPolicy))
	}
	return err
}

func (s inlineSubscription) key() string { return strings.ToLower(s.Protocol) + " " + s.Endpoint }

func (p *topicProperties) subscriptions() map[string]inlineSubscription {
	return kit.Keyed(p.Subscription, inlineSubscription.key)
}

func topicSubscriptions(c *topicCall) ([]types.Subscription, error) {
	pages := sns.NewListSubscriptionsByTopicPaginator(c.Client, &sns.ListSubscriptionsByTopicInput{TopicArn: &c.ID})
	return paging.All(c.Ctx, pages, func(page *sns.ListSubscriptionsByTopicOutput) []types.Subscription { return page.Subscriptions })
}

func putInlineSubscriptions(c *topicCall) error {
	put, remove := kit.Diff(c, (*topicProperties).subscriptions)
	for _, key := range kit.Keys(put) {
		input := &sns.SubscribeInput{TopicArn: &c.ID, Protocol: new(put[key].Protocol), Endpoint: new(put[key].Endpoint)}
		if _, err := c.Client.Subscribe(c.Ctx, input); err != nil {
			return err
		}
	}
	if len(remove) == 0 {
		return nil
	}
	live, err := topicSubscriptions(c)
	for _, subscription := range live {
		switch {
		case err != nil, !slices.Contains(remove, kit.To[inlineSubscription](subscription).key()):
		case strings.HasPrefix(aws.ToString(subscription.SubscriptionArn), "arn:"):
			err = kit.IgnoreMissing(c.Client.Unsubscribe(c.Ctx, &sns.UnsubscribeInput{SubscriptionArn: subscription.SubscriptionArn}))
		default:
			c.Warn("A removed %s subscription was never confirmed, so it cannot be deleted. SNS lets it expire.", aws.ToString(subscription.Protocol))
		}
	}
	return err
}

func readInlineSubscriptions(c *topicCall, p *topicProperties) error {
	if !c.Declares("Subscription") {
		return nil
	}
	live, err := topicSubscriptions(c)
	declared := c.Props.subscriptions()
	others := kit.Keyed(kit.Siblings[inlineSubscription](c.Operation, "AWS::SNS::Subscription"), inlineSubscription.key)
	for _, subscription := range live {
		found := kit.To[inlineSubscription](subscription)
		_, theirs := others[found.key()]
		switch ours, isOurs := declared[found.key()]; {
		case aws.ToString(subscription.SubscriptionArn) == "Deleted":
		case isOurs:
			p.Subscription = append(p.Subscription, ours)
		case !theirs:
			p.Subscription = append(p.Subscription, found)
		}
	}
	return err
}
