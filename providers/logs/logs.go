// Package logs has the SDK providers of Amazon CloudWatch Logs.
package logs

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::Logs::LogGroup", client, logGroup),
	}
}

func client(cfg aws.Config) *cloudwatchlogs.Client { return cloudwatchlogs.NewFromConfig(cfg) }
