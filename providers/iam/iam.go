// Package iam has the SDK providers of AWS IAM.
package iam

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::IAM::Role", client, role),
	}
}

func client(cfg aws.Config) *iam.Client { return iam.NewFromConfig(cfg) }
