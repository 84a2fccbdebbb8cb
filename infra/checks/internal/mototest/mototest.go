// Package mototest gives a test a moto server of its own, for when it would disturb the one that all tests share.
package mototest

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Start returns the URL of a server that has env added to its environment, and that lasts as long as t.
// The test's package must be directly under infra/checks.
func Start(t *testing.T, env ...string) string {
	t.Helper()
	// The server ends with the command, which ends with its input.
	server := exec.Command(".ci/no-aws", ".ci/with-moto", "sh", "-c", `echo "$UPDRAFT_TEST_MOTO"; cat`)
	server.Dir, server.Env, server.Stderr = "../../..", append(os.Environ(), env...), t.Output()
	input, err := server.StdinPipe()
	require.NoError(t, err)
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { assert.NoError(t, errors.Join(input.Close(), server.Wait())) })
	url, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err, "this needs moto: run it with `make test`, which fetches that")
	return strings.TrimSpace(url)
}
