//go:build !windows

package cdk

import (
	"context"
	"os/exec"
)

// shell runs a line of cdk.json.
func shell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", "-c", line)
}
