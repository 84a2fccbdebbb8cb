// Package kinesis has the SDK providers of Amazon Kinesis Data Streams.
package kinesis

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::Kinesis::Stream", client, stream),
	}
}

func client(cfg aws.Config) *kinesis.Client { return kinesis.NewFromConfig(cfg) }
