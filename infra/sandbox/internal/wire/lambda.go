package wire

import (
	"net/http"
	"path"
)

// UnsetLambdaSetting answers the read of a function's setting as Lambda does where it was never set, which is
// true of an emulator that cannot set it. It returns nil for any other call.
func (c *Call) UnsetLambdaSetting() *Response {
	if c.Service != "lambda" || c.Request.Method != http.MethodGet {
		return nil
	}
	switch path.Base(c.Request.URL.Path) {
	case "recursion-config":
		return JSON(map[string]string{"RecursiveLoop": "Terminate"})
	case "runtime-management-config":
		return JSON(map[string]string{"UpdateRuntimeOn": "Auto"})
	case "provisioned-concurrency":
		return c.Fail(http.StatusNotFound, "ProvisionedConcurrencyConfigNotFoundException", "No Provisioned Concurrency Config found for this function")
	}
	return nil
}
