// Package apigatewayv2 has the SDK providers of Amazon API Gateway's HTTP and WebSocket APIs.
//
// Its update calls merge. An absent value changes nothing and "" clears one, which is what `default:""` sends.
package apigatewayv2

import (
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2"

	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::ApiGatewayV2::Api", newClient, api),
		kit.Declare("AWS::ApiGatewayV2::Authorizer", newClient, authorizer),
		kit.Declare("AWS::ApiGatewayV2::Integration", newClient, integration),
		kit.Declare("AWS::ApiGatewayV2::Route", newClient, route),
		kit.Declare("AWS::ApiGatewayV2::Stage", newClient, stage),
	}
}

type client = *apigatewayv2.Client

func newClient(cfg aws.Config) client { return apigatewayv2.NewFromConfig(cfg) }

const pageSize = "500"

// part returns one part of the physical id, for the SDK.
func part(o *kit.Operation, index int) *string { return aws.String(o.Part(index)) }

// tagging is the tag API for the resource at a path. Read gives the tags.
func tagging[P any](path func(*kit.Operation) string) kit.Tagging[client, P] {
	return kit.Tagging[client, P]{
		Add: func(c *kit.Call[client, P], tags map[string]string) error {
			arn := gateway.ARN(c.Operation, path(c.Operation))
			return kit.Err(c.Client.TagResource(c.Ctx, &apigatewayv2.TagResourceInput{ResourceArn: arn, Tags: tags}))
		},
		Remove: func(c *kit.Call[client, P], keys []string) error {
			arn := gateway.ARN(c.Operation, path(c.Operation))
			return kit.Err(c.Client.UntagResource(c.Ctx, &apigatewayv2.UntagResourceInput{ResourceArn: arn, TagKeys: keys}))
		},
	}
}

// merged returns a map for an update: the desired entries, and "" for each that the template no longer has.
func merged[P any](c *kit.Call[client, P], entries func(*P) map[string]string) map[string]string {
	all := map[string]string{}
	_, gone := kit.Diff(c, entries)
	for _, key := range gone {
		all[key] = ""
	}
	if maps.Copy(all, entries(c.Props)); len(all) == 0 {
		return nil
	}
	return all
}

func removed(o *kit.Operation, path string) bool { return o.Changed(path) && !o.Declares(path) }

// warnOfKept reports the removal of properties that no call can unset.
func warnOfKept(o *kit.Operation, paths ...string) {
	for _, path := range paths {
		if removed(o, path) {
			o.Warn("%s was removed from the template, but API Gateway cannot unset it. It keeps its value: declare the one you want.", path)
		}
	}
}

// warnIfKept is warnOfKept for a property that "" should clear, which AWS does not document. after is from the reply.
func warnIfKept(o *kit.Operation, path string, after *string) {
	if aws.ToString(after) != "" {
		warnOfKept(o, path)
	}
}
