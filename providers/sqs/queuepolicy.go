package sqs

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"updraft/providers/internal/kit"
)

type queuePolicyProperties struct {
	PolicyDocument kit.Document `cfn:",required"`
	Queues         []string     `cfn:",required,unordered"`
}

type queuePolicyCall = kit.Call[*sqs.Client, queuePolicyProperties]

func queuePolicy() kit.Type[*sqs.Client, queuePolicyProperties] {
	declaration := kit.ResourcePolicy[*sqs.Client, queuePolicyProperties]{
		Targets: "Queues",
		Fields:  func(p *queuePolicyProperties) (*kit.Document, *[]string) { return &p.PolicyDocument, &p.Queues },
		Get: func(c *queuePolicyCall, url string) (kit.Document, error) {
			out, err := c.Client.GetQueueAttributes(c.Ctx, &sqs.GetQueueAttributesInput{
				QueueUrl: &url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNamePolicy},
			})
			if err != nil {
				return "", err
			}
			return kit.Document(out.Attributes["Policy"]), nil
		},
		Put: func(c *queuePolicyCall, url string, policy kit.Document) error {
			return kit.Err(c.Client.SetQueueAttributes(c.Ctx, &sqs.SetQueueAttributesInput{
				QueueUrl: &url, Attributes: map[string]string{"Policy": string(policy)},
			}))
		},
	}.Type()
	declaration.Eventual = true // SQS takes up to a minute to show a new attribute.
	declaration.Grace = time.Minute
	return declaration
}
