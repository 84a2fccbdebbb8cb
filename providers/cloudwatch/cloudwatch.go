// Package cloudwatch has the SDK providers of Amazon CloudWatch.
package cloudwatch

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::CloudWatch::Alarm", client, alarm),
	}
}

func client(cfg aws.Config) *cloudwatch.Client { return cloudwatch.NewFromConfig(cfg) }
