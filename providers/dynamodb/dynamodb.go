// Package dynamodb has the SDK providers of Amazon DynamoDB.
package dynamodb

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::DynamoDB::Table", client, table),
	}
}

func client(cfg aws.Config) *dynamodb.Client { return dynamodb.NewFromConfig(cfg) }
