package apigateway

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"

	"updraft/providers/internal/kit"
)

type accountProperties struct {
	CloudWatchRoleArn string `cfn:",computed"`
}

type accountCall = kit.Call[client, accountProperties]

// account is the one logging role of an account and region. AWS has no id for it, so it takes the account's.
func account() kit.Type[client, accountProperties] {
	return kit.Type[client, accountProperties]{
		Facts:    kit.Facts{Creation: kit.Repeats},
		ID:       func(c *accountCall) string { return c.Account },
		Describe: func(c *accountCall) { c.Attr("Id", c.ID) },
		Create:   putAccount,
		Read: func(c *accountCall) (*accountProperties, error) {
			out, err := c.Client.GetAccount(c.Ctx, &apigateway.GetAccountInput{})
			if err != nil {
				return nil, err
			}
			return &accountProperties{aws.ToString(out.CloudwatchRoleArn)}, nil
		},
		Update: putAccount,
		// The role stays in force, as CloudFormation documents: every stage in the region logs through it.
		Delete: func(*accountCall) error { return nil },
	}
}

func putAccount(c *accountCall) error {
	var p patch
	if p.changed(c.Operation, scalar{"CloudWatchRoleArn", "/cloudwatchRoleArn", c.Props.CloudWatchRoleArn}); len(p) == 0 {
		return nil
	}
	return kit.Err(c.Client.UpdateAccount(c.Ctx, &apigateway.UpdateAccountInput{PatchOperations: p}))
}
