package lambda

import (
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"updraft/providers/internal/kit"
)

type invokeConfigProperties struct {
	FunctionName             string `cfn:",required"`
	Qualifier                string `cfn:",required"`
	MaximumEventAgeInSeconds *int32 `default:"21600" range:"60 21600"`
	MaximumRetryAttempts     *int32 `default:"2" range:"0 2"`
	DestinationConfig        *struct{ OnFailure, OnSuccess *destination }
}

type destination struct{ Destination string }

type invokeConfigCall = kit.Call[*lambda.Client, invokeConfigProperties]

func invokeConfig() kit.Type[*lambda.Client, invokeConfigProperties] {
	return kit.Type[*lambda.Client, invokeConfigProperties]{
		Facts:  kit.Facts{Creation: kit.Adopts, Errors: conflicts(), Taken: "the function already has a configuration for asynchronous calls"},
		ID:     func(c *invokeConfigCall) string { return kit.JoinID(c.Props.FunctionName, c.Props.Qualifier) },
		Create: putInvokeConfig,
		Read: func(c *invokeConfigCall) (*invokeConfigProperties, error) {
			out, err := c.Client.GetFunctionEventInvokeConfig(c.Ctx, &lambda.GetFunctionEventInvokeConfigInput{
				FunctionName: new(c.Part(0)), Qualifier: new(c.Part(1)),
			})
			if err != nil {
				return nil, err
			}
			p := kit.To[*invokeConfigProperties](out)
			p.FunctionName, p.Qualifier = asDeclared(c.Operation, c.Props.FunctionName, c.Part(0)), c.Part(1)
			return p, nil
		},
		Update: putInvokeConfig,
		Delete: func(c *invokeConfigCall) error {
			return kit.Err(c.Client.DeleteFunctionEventInvokeConfig(c.Ctx, &lambda.DeleteFunctionEventInvokeConfigInput{
				FunctionName: new(c.Part(0)), Qualifier: new(c.Part(1)),
			}))
		},
	}
}

// putInvokeConfig overwrites: Lambda removes what it is not given.
func putInvokeConfig(c *invokeConfigCall) error {
	return kit.Err(c.Client.PutFunctionEventInvokeConfig(c.Ctx, kit.To[*lambda.PutFunctionEventInvokeConfigInput](c.Props)))
}
