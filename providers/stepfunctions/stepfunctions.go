// Package stepfunctions has the SDK providers of AWS Step Functions.
package stepfunctions

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::StepFunctions::StateMachine", client, stateMachine),
	}
}

func client(cfg aws.Config) *sfn.Client { return sfn.NewFromConfig(cfg) }
