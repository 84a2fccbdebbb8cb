// Command app synthesizes the installation's stack, for the cdk command or as a plain template.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aws/jsii-runtime-go"

	"updraft/infra"
)

func main() {
	var o infra.Options
	flag.StringVar(&o.Name, "name", "updraft", "the installation's `name`")
	flag.StringVar(&o.Functions, "functions", ".build/functions", "the `folder` of the functions' zips")
	plain := flag.String("plain", "", "write a template that needs no CDK, and the zips under the names it expects, to this `folder`")
	flag.Parse()
	o.OutDir, o.Plain = cmp.Or(os.Getenv("CDK_OUTDIR"), ".build/cdk.out"), *plain != ""

	result, err := infra.Synthesize(o)
	jsii.Close()
	if err == nil && o.Plain {
		err = writePlain(*plain, result)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func writePlain(dir string, result *infra.Result) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, path := range result.Code {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "updraft.template.json"), append(result.Template, '\n'), 0o644)
}
