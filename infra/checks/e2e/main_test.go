package e2e

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/aws/aws-lambda-go/lambda"

	"updraft/infra/checks/audit"
)

// audited has the grants that the functions used in all sites.
var audited audit.Usage

// TestMain lets the test binary serve as the bootstrap of a custom resource's handler. After a run of all tests it
// fails if a function holds a grant that it never needed.
func TestMain(m *testing.M) {
	if os.Getenv(handlerLogVariable) != "" {
		lambda.Start(handle)
	}
	code, whole := m.Run(), !onAWS()
	for _, filter := range []string{"test.run", "test.skip", "test.list"} {
		whole = whole && flag.Lookup(filter).Value.String() == ""
	}
	if err := audited.Unused(); whole && err != nil {
		fmt.Println("FAIL: unused grants:\n" + err.Error())
		code = 1
	}
	os.Exit(code)
}

// onAWS reports whether the tests are to use the installation in the caller's account.
func onAWS() bool { return os.Getenv("UPDRAFT_TEST_AWS") == "1" }
