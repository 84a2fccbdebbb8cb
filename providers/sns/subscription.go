package sns

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"updraft/providers/internal/kit"
)

const filterScope = "FilterPolicyScope"

type subscriptionProperties struct {
	TopicArn string `cfn:",required"`
	Protocol string `cfn:",required"`
	Endpoint string
	Region   string `cfn:",writeonly"`
	subscriptionAttributes
}

type subscriptionAttributes struct {
	RawMessageDelivery  *bool `default:"false"`
	FilterPolicy        kit.Document
	FilterPolicyScope   string `default:"MessageAttributes" oneof:"MessageAttributes MessageBody"`
	DeliveryPolicy      kit.Document
	RedrivePolicy       kit.Document
	SubscriptionRoleArn string
}

type subscriptionCall = kit.Call[*sns.Client, subscriptionProperties]

func subscription() kit.Type[*sns.Client, subscriptionProperties] {
	return kit.Type[*sns.Client, subscriptionProperties]{
		Facts: kit.Facts{
			Creation: kit.Adopts,
			Taken:    "the endpoint already has a subscription to the topic",
			ByDesign: map[string]string{"ReplayPolicy": "Sending it starts a replay, so it is not safe to repeat."},
		},
		Validate: func(p *subscriptionProperties) error {
			topic, err := arn.Parse(p.TopicArn)
			if err != nil {
				return errors.New("TopicArn must be an ARN")
			}
			if p.Region != "" && p.Region != topic.Region {
				return errors.New("the topic is not in Region: correct it, or remove it")
			}
			return nil
		},
		Find:     findSubscription,
		Describe: func(c *subscriptionCall) { c.Attr("Arn", c.ID) },
		Create: func(c *subscriptionCall) error {
			input := kit.To[*sns.SubscribeInput](c.Props)
			input.ReturnSubscriptionArn = true // Without it, an unconfirmed subscription has no id.
			if attributes := c.Props.attributes(); len(attributes) > 0 {
				input.Attributes = attributes
			}
			out, err := c.Client.Subscribe(c.Ctx, input, inRegionOf(c.Props.TopicArn))
			if err == nil {
				c.Created(aws.ToString(out.SubscriptionArn))
			}
			return err
		},
		Read:   readSubscription,
		Update: updateSubscription,
		Delete: func(c *subscriptionCall) error {
			_, err := c.Client.Unsubscribe(c.Ctx, &sns.UnsubscribeInput{SubscriptionArn: &c.ID}, inRegionOf(c.ID))
			if kit.Code(err) == "InvalidParameter" && strings.Contains(err.Error(), "pending confirmation") {
				c.Warn("The subscription was never confirmed, so it cannot be deleted. SNS lets it expire.")
				return nil
			}
			return err
		},
	}
}

// attributes leaves out a false RawMessageDelivery, which not every protocol takes, and gives every filter a scope.
func (p *subscriptionProperties) attributes() map[string]string {
	attributes := kit.Strings(p.subscriptionAttributes)
	if !aws.ToBool(p.RawMessageDelivery) {
		delete(attributes, "RawMessageDelivery")
	}
	if delete(attributes, filterScope); p.FilterPolicy != "" {
		attributes[filterScope] = cmp.Or(p.FilterPolicyScope, "MessageAttributes")
	}
	return attributes
}

// findSubscription cannot see one that is unconfirmed, or on a topic whose owner does not let us list. Subscribe
// returns the same subscription again in those cases.
func findSubscription(c *subscriptionCall) (string, error) {
	wanted := kit.To[inlineSubscription](c.Props).key()
	pages := sns.NewListSubscriptionsByTopicPaginator(c.Client, &sns.ListSubscriptionsByTopicInput{TopicArn: &c.Props.TopicArn})
	for pages.HasMorePages() {
		page, err := pages.NextPage(c.Ctx, inRegionOf(c.Props.TopicArn))
		if kit.Code(err) == "AuthorizationError" {
			c.Warn("sns:ListSubscriptionsByTopic was denied, so if the endpoint was already subscribed, that subscription is now this stack's.")
			return "", nil
		} else if err != nil {
			return "", err
		}
		for _, found := range page.Subscriptions {
			if id := aws.ToString(found.SubscriptionArn); arn.IsARN(id) && kit.To[inlineSubscription](found).key() == wanted {
				return id, nil
			}
		}
	}
	return "", nil
}

func readSubscription(c *subscriptionCall) (*subscriptionProperties, error) {
	out, err := c.Client.GetSubscriptionAttributes(c.Ctx, &sns.GetSubscriptionAttributesInput{SubscriptionArn: &c.ID}, inRegionOf(c.ID))
	if err != nil {
		return nil, err
	}
	p := kit.FromStrings[subscriptionProperties](out.Attributes)
	if strings.Contains(p.Endpoint, ":****@") {
		p.Endpoint = c.Props.Endpoint // SNS hides a URL's password.
	}
	if strings.EqualFold(p.Protocol, c.Props.Protocol) {
		p.Protocol = c.Props.Protocol
	}
	p.DeliveryPolicy = backoffAsDeclared(c.Props.DeliveryPolicy, p.DeliveryPolicy)
	if p.FilterPolicy == "" || p.FilterPolicy == "{}" {
		p.FilterPolicy, p.FilterPolicyScope = "", c.Props.FilterPolicyScope // A scope is kept only with a filter.
	}
	return p, nil
}

// backoffAsDeclared undoes the spelling and the default that SNS gives to a delivery policy's backoffFunction.
func backoffAsDeclared(declared, live kit.Document) kit.Document {
	const key = "backoffFunction"
	retries := func(policy any) map[string]any {
		object, _ := policy.(map[string]any)
		inner, _ := object["healthyRetryPolicy"].(map[string]any)
		return inner
	}
	policy := live.Value()
	want, _ := retries(declared.Value())[key].(string)
	if got, _ := retries(policy)[key].(string); !strings.EqualFold(got, cmp.Or(want, "linear")) {
		return live
	}
	if retries(policy)[key] = want; want == "" {
		delete(retries(policy), key)
	}
	return kit.DocumentOf(policy)
}

// updateSubscription makes a call for each attribute that changed.
func updateSubscription(c *subscriptionCall) error {
	put, remove := kit.Diff(c, (*subscriptionProperties).attributes)
	for _, name := range slices.DeleteFunc(remove, func(name string) bool { return name == filterScope }) {
		put[name] = map[string]string{"FilterPolicy": "{}", "RawMessageDelivery": "false"}[name]
	}
	names := kit.Keys(put)
	// Only a filter on the body may be nested, so that scope comes before its filter, and the other one after.
	if put[filterScope] == "MessageBody" {
		slices.Reverse(names)
	}
	for _, name := range names {
		input := &sns.SetSubscriptionAttributesInput{SubscriptionArn: &c.ID, AttributeName: &name, AttributeValue: new(put[name])}
		if name == "RedrivePolicy" {
			input.AttributeValue = kit.Optional(put[name]) // No value at all removes it.
		}
		if _, err := c.Client.SetSubscriptionAttributes(c.Ctx, input, inRegionOf(c.ID)); err != nil {
			return err
		}
	}
	return nil
}
