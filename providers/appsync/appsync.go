// Package appsync has the SDK providers of those types of AWS AppSync that Cloud Control cannot manage.
package appsync

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/appsync"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::AppSync::ApiCache", client, cache),
		kit.Declare("AWS::AppSync::ApiKey", client, key),
		kit.Declare("AWS::AppSync::GraphQLSchema", client, graphQLSchema),
	}
}

func client(cfg aws.Config) *appsync.Client { return appsync.NewFromConfig(cfg) }
