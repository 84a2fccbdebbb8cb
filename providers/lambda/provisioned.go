package lambda

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"updraft/providers/internal/kit"
)

const provisionedProperty = "ProvisionedConcurrencyConfig"

// provisioned is the provisioned concurrency of a version or an alias, whose physical id is its ARN.
type provisioned struct {
	ProvisionedConcurrentExecutions int32 `cfn:",required"`
}

// provisionedPoll allows for Lambda's pace in starting environments, and for a snapshot.
func provisionedPoll() kit.Poll {
	return kit.Poll{Every: 2 * time.Second, Timeout: 3 * time.Hour, Optional: true}
}

func provisionedSetting[P any](field func(*P) **provisioned) kit.Setting[*lambda.Client, P] {
	return kit.Setting[*lambda.Client, P]{
		On: []string{provisionedProperty}, Wait: true,
		Put: func(c *kit.Call[*lambda.Client, P]) error {
			return kit.Err(c.Client.PutProvisionedConcurrencyConfig(c.Ctx, addressed[lambda.PutProvisionedConcurrencyConfigInput](c.Operation, *field(c.Props))))
		},
		Remove: deleteProvisioned[P],
		Read: func(c *kit.Call[*lambda.Client, P], p *P) error {
			target := refer(c.Operation, c.ID)
			scaled := scalableTarget{"function:" + target.name() + ":" + target.qualifier}
			if slices.Contains(kit.Siblings[scalableTarget](c.Operation, "AWS::ApplicationAutoScaling::ScalableTarget"), scaled) {
				*field(p) = *field(c.Props)
				return nil
			}
			live, err := getProvisioned(c)
			if live.RequestedProvisionedConcurrentExecutions != nil {
				*field(p) = &provisioned{*live.RequestedProvisionedConcurrentExecutions}
			}
			return err
		},
	}
}

type scalableTarget struct {
	ResourceID string `cfn:"ResourceId"`
}

func deleteProvisioned[P any](c *kit.Call[*lambda.Client, P]) error {
	c.Settled()
	return kit.IgnoreMissing(c.Client.DeleteProvisionedConcurrencyConfig(c.Ctx, addressed[lambda.DeleteProvisionedConcurrencyConfigInput](c.Operation, c.Props)))
}

// getProvisioned returns the zero value if there is none.
func getProvisioned[P any](c *kit.Call[*lambda.Client, P]) (lambda.GetProvisionedConcurrencyConfigOutput, error) {
	out, err := c.Client.GetProvisionedConcurrencyConfig(c.Ctx, addressed[lambda.GetProvisionedConcurrencyConfigInput](c.Operation, c.Props))
	return kit.Or(out, lambda.GetProvisionedConcurrencyConfigOutput{}), kit.IgnoreMissing(out, err)
}

func provisionedStatus[P any](c *kit.Call[*lambda.Client, P]) (kit.Status, error) {
	if !c.Declares(provisionedProperty) {
		return kit.Ready, nil
	}
	live, err := getProvisioned(c)
	switch live.Status {
	case types.ProvisionedConcurrencyStatusEnumInProgress:
		return kit.Busy, nil
	case types.ProvisionedConcurrencyStatusEnumFailed:
		return 0, kit.Failf("provisioned concurrency failed: %s", aws.ToString(live.StatusReason))
	default:
		return kit.Ready, err
	}
}
