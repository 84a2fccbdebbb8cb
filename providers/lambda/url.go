package lambda

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"updraft/providers/internal/cors"
	"updraft/providers/internal/kit"
)

type urlProperties struct {
	TargetFunctionArn string `cfn:",required"`
	Qualifier         string
	AuthType          string `cfn:",required" oneof:"AWS_IAM NONE"`
	InvokeMode        string `default:"BUFFERED" oneof:"BUFFERED RESPONSE_STREAM"`
	Cors              *struct {
		AllowCredentials *bool    `default:"false"`
		AllowHeaders     []string `cfn:",unordered"`
		AllowMethods     []string `cfn:",unordered"`
		AllowOrigins     []string `cfn:",unordered"`
		ExposeHeaders    []string `cfn:",unordered"`
		MaxAge           *int32   `default:"0" range:"0 86400"`
	}
}

type urlCall = kit.Call[*lambda.Client, urlProperties]

// functionURL Adopts although its create refuses, so that a renamed logical id keeps the address.
func functionURL() kit.Type[*lambda.Client, urlProperties] {
	return kit.Type[*lambda.Client, urlProperties]{
		Facts: kit.Facts{Creation: kit.Adopts, Errors: conflicts(), Taken: "the function already has a URL"},
		ID: func(c *urlCall) string {
			target := refer(c.Operation, c.Props.TargetFunctionArn)
			return functionRef{target.arn, cmp.Or(c.Props.Qualifier, target.qualifier)}.String()
		},
		Describe: func(c *urlCall) { c.Attr("FunctionArn", c.ID) },
		Create: func(c *urlCall) error {
			out, err := c.Client.CreateFunctionUrlConfig(c.Ctx, addressed[lambda.CreateFunctionUrlConfigInput](c.Operation, c.Props))
			if err == nil {
				c.Attr("FunctionUrl", out.FunctionUrl)
			}
			return unlessTaken(err)
		},
		Read: func(c *urlCall) (*urlProperties, error) {
			out, err := c.Client.GetFunctionUrlConfig(c.Ctx, addressed[lambda.GetFunctionUrlConfigInput](c.Operation, c.Props))
			if err != nil {
				return nil, err
			}
			c.Attr("FunctionUrl", out.FunctionUrl)
			p := kit.To[*urlProperties](out)
			p.TargetFunctionArn, p.Qualifier = c.Props.TargetFunctionArn, c.Props.Qualifier
			if live, declared := p.Cors, c.Props.Cors; live != nil && declared != nil {
				cors.Respell(live.AllowHeaders, declared.AllowHeaders)
				cors.Respell(live.ExposeHeaders, declared.ExposeHeaders)
			}
			return p, nil
		},
		Update: func(c *urlCall) error {
			input := addressed[lambda.UpdateFunctionUrlConfigInput](c.Operation, c.Props)
			if !c.Declares("Cors") && c.Changed("Cors") {
				input.Cors = &types.Cors{} // An empty one removes it.
			}
			return kit.Err(c.Client.UpdateFunctionUrlConfig(c.Ctx, input))
		},
		Delete: func(c *urlCall) error {
			return kit.Err(c.Client.DeleteFunctionUrlConfig(c.Ctx, addressed[lambda.DeleteFunctionUrlConfigInput](c.Operation, c.Props)))
		},
	}
}
