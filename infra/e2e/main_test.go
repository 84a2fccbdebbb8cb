package e2e

import (
	"os"
	"testing"

	"github.com/aws/aws-lambda-go/lambda"
)

// TestMain lets the test binary serve as the bootstrap of a custom resource's handler.
func TestMain(m *testing.M) {
	if os.Getenv(handlerLogVariable) != "" {
		lambda.Start(handleCustom)
	}
	os.Exit(m.Run())
}
