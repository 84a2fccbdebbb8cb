package sns

import (
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"updraft/providers/compare"
	"updraft/providers/internal/kit"
)

type topicPolicyProperties struct {
	PolicyDocument kit.Document `cfn:",required"`
	Topics         []string     `cfn:",required,unordered"`
}

type topicPolicyCall = kit.Call[*sns.Client, topicPolicyProperties]

// topicPolicy takes the default policy for none, since a topic always has one.
func topicPolicy() kit.Type[*sns.Client, topicPolicyProperties] {
	return kit.ResourcePolicy[*sns.Client, topicPolicyProperties]{
		Targets: "Topics",
		Fields:  func(p *topicPolicyProperties) (*kit.Document, *[]string) { return &p.PolicyDocument, &p.Topics },
		Get: func(c *topicPolicyCall, topic string) (kit.Document, error) {
			out, err := c.Client.GetTopicAttributes(c.Ctx, &sns.GetTopicAttributesInput{TopicArn: &topic}, inRegionOf(topic))
			if err != nil {
				return "", err
			}
			policy := kit.Document(out.Attributes["Policy"])
			if isDefaultPolicy(topic, policy) && !isDefaultPolicy(topic, c.Props.PolicyDocument) {
				return "", nil
			}
			return policy, nil
		},
		Put: func(c *topicPolicyCall, topic string, policy kit.Document) error {
			if policy == "" {
				policy = defaultPolicy(topic)
			}
			return kit.Err(c.Client.SetTopicAttributes(c.Ctx, &sns.SetTopicAttributesInput{
				TopicArn: &topic, AttributeName: new("Policy"), AttributeValue: policy.Text(),
			}, inRegionOf(topic)))
		},
	}.Type()
}

// defaultPolicy is what SNS gives a new topic: access for its owner's account alone.
func defaultPolicy(topic string, more ...string) kit.Document {
	parsed, _ := arn.Parse(topic) // SNS refuses the call if it is none.
	return kit.DocumentOf(map[string]any{
		"Version": "2008-10-17", "Id": "__default_policy_ID",
		"Statement": []any{map[string]any{
			"Sid": "__default_statement_ID", "Effect": "Allow", "Principal": map[string]any{"AWS": "*"}, "Resource": topic,
			"Action": append([]string{
				"SNS:GetTopicAttributes", "SNS:SetTopicAttributes", "SNS:AddPermission", "SNS:RemovePermission", "SNS:DeleteTopic",
				"SNS:Subscribe", "SNS:ListSubscriptionsByTopic", "SNS:Publish",
			}, more...),
			"Condition": map[string]any{"StringEquals": map[string]any{"AWS:SourceOwner": parsed.AccountID}},
		}},
	})
}

// isDefaultPolicy allows for older topics, whose default has one more action.
func isDefaultPolicy(topic string, policy kit.Document) bool {
	return compare.Policies(policy.Value(), defaultPolicy(topic).Value()) || compare.Policies(policy.Value(), defaultPolicy(topic, "SNS:Receive").Value())
}

// inRegionOf sends a call to the region of a topic or subscription.
func inRegionOf(resource string) func(*sns.Options) {
	return func(options *sns.Options) {
		if parsed, err := arn.Parse(resource); err == nil && parsed.Region != "" {
			options.Region = parsed.Region
		}
	}
}
