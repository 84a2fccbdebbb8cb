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
		kit.Declare("AWS::Lambda::Alias", client, alias),
		kit.Declare("AWS::Lambda::EventInvokeConfig", client, invokeConfig),
		kit.Declare("AWS::Lambda::EventSourceMapping", client, mapping),
		kit.Declare("AWS::Lambda::Function", client, function),
		kit.Declare("AWS::Lambda::LayerVersion", client, layerVersion),
		kit.Declare("AWS::Lambda::Permission", client, permission),
		kit.Declare("AWS::Lambda::Url", client, functionURL),
		kit.Declare("AWS::Lambda::Version", client, version),
	}
}

func client(cfg aws.Config) *lambda.Client { return lambda.NewFromConfig(cfg) }
