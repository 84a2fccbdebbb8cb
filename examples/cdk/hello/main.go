// Command hello answers every request to the API with what the function was configured with.
package main

import (
	"fmt"
	"net/http"
	"os"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
)

func main() {
	lambda.Start(func() (events.APIGatewayProxyResponse, error) {
		body := fmt.Sprintf("%s Notes are in %s, and jobs go to %s.", os.Getenv("BANNER"), os.Getenv("TABLE"), os.Getenv("QUEUE"))
		return events.APIGatewayProxyResponse{StatusCode: http.StatusOK, Body: body}, nil
	})
}
