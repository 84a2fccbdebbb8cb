package ssm

import (
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type parameterProperties struct {
	Name           string
	Type           string  `cfn:",required" oneof:"String StringList"`
	Value          string  `cfn:",required"`
	Description    *string `default:""`
	AllowedPattern *string `default:""`
	DataType       string  `default:"text"`
	// The account chooses the default tier, and an advanced parameter cannot go back.
	Tier string `cfn:",computed" oneof:"Standard Advanced Intelligent-Tiering"`
	// A list of one empty policy removes them all.
	Policies kit.Document `default:"[{}]"`
	Tags     kit.TagMap
}

type parameterCall = kit.Call[*ssm.Client, parameterProperties]

// imageCheckLimit is how long SSM may take to accept an image id. It never says that it has refused one.
const imageCheckLimit = 2 * time.Minute

func parameter() kit.Type[*ssm.Client, parameterProperties] {
	const kind = types.ResourceTypeForTaggingParameter
	return kit.Type[*ssm.Client, parameterProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses,
			Name:     &kit.Name{Property: "Name", Max: 1011, Reserved: []string{"aws", "ssm"}},
			Errors:   map[string]providers.Class{"InvalidResourceId": providers.NotFound},
		},
		Describe: func(c *parameterCall) {
			c.Attr("Arn", c.ARN("ssm", "parameter/"+strings.TrimPrefix(c.ID, "/")))
			c.Attr("Type", c.Props.Type)
			c.Attr("Value", c.Props.Value)
		},
		Create: putParameter,
		Update: putParameter,
		Read:   readParameter,
		Delete: func(c *parameterCall) error {
			c.Settled()
			return kit.Err(c.Client.DeleteParameter(c.Ctx, &ssm.DeleteParameterInput{Name: &c.ID}))
		},
		Status:   parameterStatus,
		Settings: []kit.Setting[*ssm.Client, parameterProperties]{{Read: readParameterMetadata}},
		Tagging: kit.Tagging[*ssm.Client, parameterProperties]{
			List: func(c *parameterCall) (map[string]string, error) {
				out, err := c.Client.ListTagsForResource(c.Ctx, &ssm.ListTagsForResourceInput{ResourceType: kind, ResourceId: &c.ID})
				if err != nil {
					return nil, err
				}
				return kit.To[map[string]string](out.TagList), nil
			},
			Add: func(c *parameterCall, tags map[string]string) error {
				return kit.Err(c.Client.AddTagsToResource(c.Ctx, &ssm.AddTagsToResourceInput{
					ResourceType: kind, ResourceId: &c.ID, Tags: kit.To[[]types.Tag](tags),
				}))
			},
			Remove: func(c *parameterCall, keys []string) error {
				return kit.Err(c.Client.RemoveTagsFromResource(c.Ctx, &ssm.RemoveTagsFromResourceInput{
					ResourceType: kind, ResourceId: &c.ID, TagKeys: keys,
				}))
			},
		},
	}
}

func (p *parameterProperties) holdsImage() bool { return p.DataType == "aws:ec2:image" }

func putParameter(c *parameterCall) error {
	input := kit.To[*ssm.PutParameterInput](c.Props)
	if !c.Creating() {
		input.Overwrite, input.Tags = new(true), nil // SSM refuses the two together.
	}
	if !c.Props.holdsImage() {
		c.Settled()
	}
	return kit.Err(c.Client.PutParameter(c.Ctx, input))
}

// parameterStatus waits for an image id, which SSM checks after it has answered, and stores only if it is good.
func parameterStatus(c *parameterCall) (kit.Status, error) {
	live, err := readParameter(c)
	switch {
	case err != nil && !kit.IsNotFound(err), c.Request.Op == providers.Delete, !c.Props.holdsImage():
		return kit.Ready, err
	case err == nil && live.Value == c.Props.Value:
		return kit.Ready, nil
	case c.Request.Now.Sub(c.Request.Started) > imageCheckLimit:
		return 0, kit.Failf("SSM did not store the value: check that it is the id of an image in this region")
	}
	return kit.Busy, nil
}

func readParameter(c *parameterCall) (*parameterProperties, error) {
	out, err := c.Client.GetParameter(c.Ctx, &ssm.GetParameterInput{Name: &c.ID})
	if err != nil {
		return nil, err
	}
	if out.Parameter == nil {
		return nil, kit.NotFound()
	}
	p := kit.To[*parameterProperties](out.Parameter)
	p.Name = c.ID
	return p, nil
}

func readParameterMetadata(c *parameterCall, p *parameterProperties) error {
	pages := ssm.NewDescribeParametersPaginator(c.Client, &ssm.DescribeParametersInput{
		ParameterFilters: []types.ParameterStringFilter{{Key: new("Name"), Option: new("Equals"), Values: []string{c.ID}}},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(c.Ctx)
		if err != nil {
			return err
		}
		for _, live := range page.Parameters {
			if strings.TrimPrefix(aws.ToString(live.Name), "/") != strings.TrimPrefix(c.ID, "/") {
				continue
			}
			p.Description, p.AllowedPattern, p.Tier = live.Description, live.AllowedPattern, string(live.Tier)
			if c.Props.Tier == string(types.ParameterTierIntelligentTiering) {
				p.Tier = c.Props.Tier // It stands for either tier.
			}
			var policies []string
			for _, policy := range live.Policies {
				policies = append(policies, aws.ToString(policy.PolicyText))
			}
			if len(policies) > 0 {
				p.Policies = kit.Document("[" + strings.Join(policies, ",") + "]")
			}
			return nil
		}
	}
	return nil
}
