package statemachine_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"updraft/statemachine"
)

func TestTheDefinitionPassesASLValidator(t *testing.T) {
	program, err := exec.LookPath("asl-validator")
	require.NoError(t, err, "asl-validator is missing: run `make test`, or `npm install -g asl-validator`")
	validate := func(definition string) (string, error) {
		path := filepath.Join(t.TempDir(), "definition.json")
		require.NoError(t, os.WriteFile(path, []byte(definition), 0o600))
		out, err := exec.CommandContext(t.Context(), program, "--json-path", path).CombinedOutput()
		return string(out), err
	}
	const arn = "arn:aws:lambda:us-east-1:123456789012:function:updraft-"
	definition := statemachine.Definition(statemachine.Functions{Plan: arn + "plan", Resource: arn + "resource", Advance: arn + "advance"})
	out, err := validate(definition)
	require.NoError(t, err, out)

	out, err = validate(strings.Replace(definition, `"Next":"Resource 8"`, `"Next":"Nowhere"`, 1))
	require.Error(t, err, "the validator does not look into the deepest lane")
	require.Contains(t, out, "Nowhere")
}
