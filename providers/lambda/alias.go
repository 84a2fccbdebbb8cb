package lambda

import (
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"updraft/providers/internal/kit"
)

type aliasProperties struct {
	FunctionName                 string   `cfn:",required"`
	Name                         string   `cfn:",required"`
	FunctionVersion              string   `cfn:",required"`
	Description                  *string  `default:""`
	RoutingConfig                *routing `sdk:"-"`
	ProvisionedConcurrencyConfig *provisioned
}

type routing struct {
	AdditionalVersionWeights []versionWeight `by:"FunctionVersion"`
}

type versionWeight struct {
	FunctionVersion string  `cfn:",required"`
	FunctionWeight  float64 `cfn:",required" range:"0 1"`
}

type aliasCall = kit.Call[*lambda.Client, aliasProperties]

// alias Adopts although its create refuses, so that a renamed logical id keeps the alias and what refers to it.
func alias() kit.Type[*lambda.Client, aliasProperties] {
	concurrency := provisionedSetting(func(p *aliasProperties) **provisioned { return &p.ProvisionedConcurrencyConfig })
	readConcurrency := concurrency.Read
	concurrency.Read = func(c *aliasCall, p *aliasProperties) error {
		if p.FunctionVersion == "$LATEST" {
			return nil // It cannot have any.
		}
		return readConcurrency(c, p)
	}
	return kit.Type[*lambda.Client, aliasProperties]{
		Facts:   kit.Facts{Creation: kit.Adopts, Errors: conflicts(), Poll: provisionedPoll(), Policies: []string{shiftPolicy}},
		Prepare: prepareShift,
		Stop:    stopShift,
		ID: func(c *aliasCall) string {
			return functionRef{refer(c.Operation, c.Props.FunctionName).arn, c.Props.Name}.String()
		},
		Describe: func(c *aliasCall) { c.Attr("AliasArn", c.ID) },
		Create: func(c *aliasCall) error {
			input := kit.To[*lambda.CreateAliasInput](c.Props)
			input.RoutingConfig = c.Props.RoutingConfig.request()
			c.Settled()
			return unlessTaken(kit.Err(c.Client.CreateAlias(c.Ctx, input)))
		},
		Read:   readAlias,
		Update: updateAlias,
		Delete: func(c *aliasCall) error {
			target := refer(c.Operation, c.ID)
			c.Settled()
			return kit.Err(c.Client.DeleteAlias(c.Ctx, &lambda.DeleteAliasInput{FunctionName: &target.arn, Name: &target.qualifier}))
		},
		Status: func(c *aliasCall) (kit.Status, error) {
			if _, err := readAlias(c); err != nil {
				return 0, err
			}
			return provisionedStatus(c)
		},
		Settings: []kit.Setting[*lambda.Client, aliasProperties]{concurrency},
	}
}

func (r *routing) request() *types.AliasRoutingConfiguration {
	if r == nil {
		return nil
	}
	weights := map[string]float64{}
	for _, weight := range r.AdditionalVersionWeights {
		weights[weight.FunctionVersion] = weight.FunctionWeight
	}
	return &types.AliasRoutingConfiguration{AdditionalVersionWeights: weights}
}

func readAlias(c *aliasCall) (*aliasProperties, error) {
	target := refer(c.Operation, c.ID)
	out, err := c.Client.GetAlias(c.Ctx, &lambda.GetAliasInput{FunctionName: &target.arn, Name: &target.qualifier})
	if err != nil {
		return nil, err
	}
	p := kit.To[*aliasProperties](out)
	p.FunctionName, p.RoutingConfig = asDeclared(c.Operation, c.Props.FunctionName, target.arn), &routing{}
	weights := kit.Or(out.RoutingConfig, types.AliasRoutingConfiguration{}).AdditionalVersionWeights
	for _, version := range kit.Keys(weights) {
		p.RoutingConfig.AdditionalVersionWeights = append(p.RoutingConfig.AdditionalVersionWeights, versionWeight{version, weights[version]})
	}
	return p, nil
}

func updateAlias(c *aliasCall) error {
	split, err := shiftTraffic(c)
	if err != nil {
		return err
	}
	input := kit.To[*lambda.UpdateAliasInput](c.Props)
	if split || c.Changed("RoutingConfig") {
		input.RoutingConfig = new(kit.Or(c.Props.RoutingConfig, routing{})).request() // No weights removes them.
	}
	// Provisioned concurrency moves to the new version. If it is to change too, that change is waited for.
	if !c.Declares(provisionedProperty) || c.Changed(provisionedProperty) {
		c.Settled()
	}
	return kit.Err(c.Client.UpdateAlias(c.Ctx, input))
}
