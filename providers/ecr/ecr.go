// Package ecr has the SDK providers of Amazon ECR.
package ecr

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::ECR::Repository", client, repository),
	}
}

func client(cfg aws.Config) *ecr.Client { return ecr.NewFromConfig(cfg) }
