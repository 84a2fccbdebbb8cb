package conformance

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"
)

// Intercept puts handle in the way of each call whose input is an *In. It gets a copy of the input, and send, which
// passes that on to the account. It serves where an emulator refuses what AWS accepts, or cannot show a state.
func Intercept[In, Out any](cfg *aws.Config, handle func(input *In, send func() (*Out, error)) (*Out, error)) {
	step := middleware.InitializeMiddlewareFunc("Intercept"+Unique(), func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		given, ok := in.Parameters.(*In)
		if !ok {
			return next.HandleInitialize(ctx, in)
		}
		input := *given
		reply, err := handle(&input, func() (*Out, error) {
			out, _, err := next.HandleInitialize(ctx, middleware.InitializeInput{Parameters: &input})
			reply, _ := out.Result.(*Out)
			return reply, err
		})
		return middleware.InitializeOutput{Result: reply}, middleware.Metadata{}, err
	})
	cfg.APIOptions = append(cfg.APIOptions[:len(cfg.APIOptions):len(cfg.APIOptions)], func(stack *middleware.Stack) error {
		return stack.Initialize.Add(step, middleware.After)
	})
}
