// Command cdk synthesizes the example app. Run it in this folder, by `cdk synth` or by `go run .`.
package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"updraft/examples/cdk/stacks"
)

func main() {
	if err := synthesize(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func synthesize() error {
	defer jsii.Close()
	code, err := os.MkdirTemp("", "notes-code")
	if err != nil {
		return err
	}
	defer os.RemoveAll(code)
	if err := stacks.BuildHandlers(code); err != nil {
		return err
	}
	app := awscdk.NewApp(&awscdk.AppProps{Outdir: new(cmp.Or(os.Getenv("CDK_OUTDIR"), "cdk.out"))})
	stacks.Add(app, stacks.Settings{Name: "Notes", Code: code, Greeting: "hello", VisibilitySeconds: 30})
	app.Synth(nil)
	return nil
}
