package cdk

import (
	"context"
	"os/exec"
	"syscall"
)

// shell runs a line of cdk.json. cmd.exe does not read the quoting that Go gives to arguments.
func shell(ctx context.Context, line string) *exec.Cmd {
	command := exec.CommandContext(ctx, "cmd.exe")
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`}
	return command
}
