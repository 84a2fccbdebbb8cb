// Package kms has the SDK providers of AWS KMS.
package kms

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::KMS::Alias", client, alias),
		kit.Declare("AWS::KMS::Key", client, key),
	}
}

func client(cfg aws.Config) *kms.Client { return kms.NewFromConfig(cfg) }
