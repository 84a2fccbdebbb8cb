// Package scheduler has the SDK providers of Amazon EventBridge Scheduler.
package scheduler

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::Scheduler::Schedule", client, schedule),
	}
}

func client(cfg aws.Config) *scheduler.Client { return scheduler.NewFromConfig(cfg) }
