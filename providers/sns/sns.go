// Package sns has the SDK providers of Amazon SNS.
package sns

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::SNS::Subscription", client, subscription),
		kit.Declare("AWS::SNS::Topic", client, topic),
		kit.Declare("AWS::SNS::TopicPolicy", client, topicPolicy),
	}
}

func client(cfg aws.Config) *sns.Client { return sns.NewFromConfig(cfg) }
