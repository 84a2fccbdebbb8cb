// Package ecs has the SDK providers of Amazon ECS.
//
// ECS goes on describing what was deleted, with the status INACTIVE. That reads as not found.
package ecs

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::ECS::Cluster", client, cluster),
		kit.Declare("AWS::ECS::Service", client, service),
		kit.Declare("AWS::ECS::TaskDefinition", client, taskDefinition),
	}
}

func client(cfg aws.Config) *ecs.Client { return ecs.NewFromConfig(cfg) }

const inactive = "INACTIVE"

type strategyItem struct {
	CapacityProvider string `cfn:",required"`
	Weight           *int32 `default:"0"`
	Base             *int32 `default:"0"`
}

type placementConstraint struct {
	Type       string `cfn:",required"`
	Expression string
}

func tagging[P any](arn func(*kit.Operation) string) kit.Tagging[*ecs.Client, P] {
	return kit.Tagging[*ecs.Client, P]{
		Add: func(c *kit.Call[*ecs.Client, P], tags map[string]string) error {
			return kit.Err(c.Client.TagResource(c.Ctx, &ecs.TagResourceInput{ResourceArn: new(arn(c.Operation)), Tags: kit.To[[]types.Tag](tags)}))
		},
		Remove: func(c *kit.Call[*ecs.Client, P], keys []string) error {
			return kit.Err(c.Client.UntagResource(c.Ctx, &ecs.UntagResourceInput{ResourceArn: new(arn(c.Operation)), TagKeys: keys}))
		},
	}
}

func arnInID(o *kit.Operation) string { return o.Part(0) }

// absence explains a description that lacks its subject. Only MISSING says that it does not exist.
func absence(failures []types.Failure) error {
	for _, failure := range failures {
		if reason := aws.ToString(failure.Reason); reason != "MISSING" && reason != inactive {
			return kit.Failf("ECS cannot describe it: %s", strings.TrimSpace(reason+" "+aws.ToString(failure.Detail)))
		}
	}
	return kit.NotFound()
}

// emptied returns a list that is never nil, since ECS keeps what an update leaves out.
func emptied[Item any](items []Item) []Item { return append([]Item{}, items...) }
