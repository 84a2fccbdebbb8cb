// Updraft uploads a CloudFormation template to an installation, follows the run and prints its report.
package main

import (
	"context"
	"os"

	"updraft/cmd/updraft/internal/command"
)

// version is set by the linker in a release.
var version string

func main() {
	streams := command.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(command.Main(context.Background(), version, os.Args[1:], streams))
}
