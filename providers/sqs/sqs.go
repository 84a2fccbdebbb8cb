// Package sqs has the SDK providers of Amazon SQS.
package sqs

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::SQS::Queue", client, queue),
		kit.Declare("AWS::SQS::QueuePolicy", client, queuePolicy),
	}
}

func client(cfg aws.Config) *sqs.Client { return sqs.NewFromConfig(cfg) }
