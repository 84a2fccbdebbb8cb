// Command banner is the handler of Custom::Banner, which turns its Text into the attribute Banner.
package main

import (
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/aws/aws-lambda-go/lambda"
)

func main() { lambda.Start(cfn.LambdaWrap(handle)) }

func handle(_ context.Context, event cfn.Event) (physicalID string, data map[string]any, err error) {
	if event.RequestType == cfn.RequestDelete {
		return event.PhysicalResourceID, nil, nil
	}
	text, _ := event.ResourceProperties["Text"].(string)
	if text == "" {
		return "banner", nil, errors.New("the property Text is empty")
	}
	return "banner", map[string]any{"Banner": strings.ToUpper(text) + "!"}, nil
}
