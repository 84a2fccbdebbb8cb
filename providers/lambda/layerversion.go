package lambda

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"updraft/providers/internal/kit"
)

const longestLayerName = 140

type layerProperties struct {
	LayerName               string
	Description             string
	LicenseInfo             string
	CompatibleArchitectures []string `cfn:",unordered" oneof:"x86_64 arm64"`
	CompatibleRuntimes      []string `cfn:",unordered"`
	Content                 struct {
		S3Bucket            string `cfn:",required"`
		S3Key               string `cfn:",required"`
		S3ObjectVersion     string
		S3ObjectStorageMode string `oneof:"COPY REFERENCE"`
	} `cfn:",required,writeonly"`
}

type layerCall = kit.Call[*lambda.Client, layerProperties]

// layerVersion has no Find: nothing marks a version as ours, and other stacks may publish to the same layer.
func layerVersion() kit.Type[*lambda.Client, layerProperties] {
	return kit.Type[*lambda.Client, layerProperties]{
		Facts:    kit.Facts{Creation: kit.Mints},
		Describe: func(c *layerCall) { c.Attr("LayerVersionArn", c.ID) },
		Create: func(c *layerCall) error {
			input, logicalID := kit.To[*lambda.PublishLayerVersionInput](c.Props), c.Request.LogicalID
			// CloudFormation names the layer by its logical id, so that a replacement is its next version.
			input.LayerName = new(cmp.Or(c.Props.LayerName, logicalID[:min(len(logicalID), longestLayerName)]))
			out, err := c.Client.PublishLayerVersion(c.Ctx, input)
			if err == nil {
				c.Created(aws.ToString(out.LayerVersionArn))
			}
			return err
		},
		Read: func(c *layerCall) (*layerProperties, error) {
			name, number, err := splitLayerARN(c)
			if err != nil {
				return nil, err
			}
			out, err := c.Client.GetLayerVersion(c.Ctx, &lambda.GetLayerVersionInput{LayerName: &name, VersionNumber: &number})
			if err != nil {
				return nil, err
			}
			p := kit.To[*layerProperties](out)
			if p.LayerName = name; c.Props.LayerName == "" || kit.After(":")(c.Props.LayerName) == name {
				p.LayerName = c.Props.LayerName
			}
			return p, nil
		},
		Delete: func(c *layerCall) error {
			name, number, err := splitLayerARN(c)
			if err != nil {
				return err
			}
			return kit.Err(c.Client.DeleteLayerVersion(c.Ctx, &lambda.DeleteLayerVersionInput{LayerName: &name, VersionNumber: &number}))
		},
	}
}

func splitLayerARN(c *layerCall) (name string, number int64, err error) {
	rest, here := strings.CutPrefix(c.ID, c.ARN("lambda", "layer:"))
	name, version, _ := strings.Cut(rest, ":")
	if number, err = strconv.ParseInt(version, 10, 64); err != nil || !here {
		return "", 0, kit.Invalidf("its id must be the ARN of a layer version in this account and region")
	}
	return name, number, nil
}
