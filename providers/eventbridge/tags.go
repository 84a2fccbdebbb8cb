package eventbridge

import (
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"updraft/providers/internal/kit"
)

func tagging[P any](arn func(*kit.Operation) string) kit.Tagging[*eventbridge.Client, P] {
	return kit.Tagging[*eventbridge.Client, P]{
		List: func(c *kit.Call[*eventbridge.Client, P]) (map[string]string, error) {
			out, err := c.Client.ListTagsForResource(c.Ctx, &eventbridge.ListTagsForResourceInput{ResourceARN: new(arn(c.Operation))})
			if err != nil {
				return nil, err
			}
			return kit.To[map[string]string](out.Tags), nil
		},
		Add: func(c *kit.Call[*eventbridge.Client, P], tags map[string]string) error {
			return kit.Err(c.Client.TagResource(c.Ctx, &eventbridge.TagResourceInput{
				ResourceARN: new(arn(c.Operation)), Tags: kit.To[[]types.Tag](tags),
			}))
		},
		Remove: func(c *kit.Call[*eventbridge.Client, P], keys []string) error {
			return kit.Err(c.Client.UntagResource(c.Ctx, &eventbridge.UntagResourceInput{ResourceARN: new(arn(c.Operation)), TagKeys: keys}))
		},
	}
}
