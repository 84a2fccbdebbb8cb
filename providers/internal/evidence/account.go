package main

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"updraft/providers"
	"updraft/providers/internal/botocore"
)

func scope() providers.Scope {
	return providers.Scope{Partition: "aws", Region: "us-east-1", Account: "123456789012", URLSuffix: "amazonaws.com"}
}

// answering returns a configuration whose clients send nothing. Each call gets the reply that answer gives, as
// botocore would have parsed it.
func answering(answer func(operation string, input any) (reply any, err error)) aws.Config {
	step := middleware.InitializeMiddlewareFunc("Recording", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		reply, err := answer(strings.TrimSuffix(reflect.TypeOf(in.Parameters).Elem().Name(), "Input"), in.Parameters)
		if err != nil {
			return middleware.InitializeOutput{}, middleware.Metadata{}, err
		}
		// The SDK makes an output of the right type from an empty answer.
		out, metadata, err := next.HandleInitialize(ctx, in)
		if err == nil {
			botocore.Fill(out.Result, reply)
		}
		return out, metadata, err
	})
	return aws.Config{
		Region: scope().Region, BaseEndpoint: aws.String("http://127.0.0.1:1"), HTTPClient: emptyAnswers{}, RetryMaxAttempts: 1,
		APIOptions: []func(*middleware.Stack) error{func(stack *middleware.Stack) error { return stack.Initialize.Add(step, middleware.Before) }},
	}
}

type emptyAnswers struct{}

func (emptyAnswers) Do(r *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Smithy-Protocol": r.Header["Smithy-Protocol"]}, Body: http.NoBody}, nil
}

// refusal is an error as the SDK returns it.
func refusal(status int, code, message string) error {
	return &smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: &http.Response{StatusCode: status}},
		Err:      &smithy.GenericAPIError{Code: code, Message: message},
	}
}
