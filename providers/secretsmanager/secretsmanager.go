// Package secretsmanager has the SDK providers of AWS Secrets Manager.
package secretsmanager

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::SecretsManager::Secret", client, secret),
	}
}

func client(cfg aws.Config) *secretsmanager.Client { return secretsmanager.NewFromConfig(cfg) }
