// Package lambda has the SDK providers of AWS Lambda.
package lambda

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::Lambda::Function", client, function),
	}
}

func client(cfg aws.Config) *lambda.Client { return lambda.NewFromConfig(cfg) }
