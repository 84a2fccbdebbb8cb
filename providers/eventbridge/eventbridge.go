// Package eventbridge has the SDK providers of Amazon EventBridge.
package eventbridge

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::Events::EventBus", client, bus),
		kit.Declare("AWS::Events::Rule", client, rule),
	}
}

func client(cfg aws.Config) *eventbridge.Client { return eventbridge.NewFromConfig(cfg) }
