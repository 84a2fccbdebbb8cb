// Package ssm has the SDK providers of AWS Systems Manager.
package ssm

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::SSM::Parameter", client, parameter),
	}
}

func client(cfg aws.Config) *ssm.Client { return ssm.NewFromConfig(cfg) }
