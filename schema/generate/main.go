// Generate rewrites the schema table from AWS's registry schemas and the npm package @aws-cdk/aws-service-spec, and
// prints what is new. Run it from the root of the repository:
//
//	go run ./schema/generate [-zip FILE] [-spec PATH]
//
// A source that is not given is fetched: the schemas from AWS, and the package with the npm command.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"updraft/schema"
)

const schemasURL = "https://schema.cloudformation.us-east-1.amazonaws.com/CloudformationSchema.zip"

type options struct {
	zip, url, spec, out string
	shrink              bool
}

func main() {
	var o options
	flag.StringVar(&o.zip, "zip", "", "a copy of CloudformationSchema.zip, in place of the download")
	flag.StringVar(&o.url, "url", schemasURL, "where to download the schemas")
	flag.StringVar(&o.spec, "spec", "", "the "+specPackage+" package: its .tgz, or its folder")
	flag.StringVar(&o.out, "out", "schema/table", "the folder of the table")
	flag.BoolVar(&o.shrink, "shrink", false, "write the table even if it loses over a tenth of its registry schemas")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	err := run(ctx, o, os.Stdout)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, stdout io.Writer) error {
	before, err := readTable(o.out)
	if err != nil {
		return err
	}
	types, registrySource, err := loadRegistry(ctx, o.zip, o.url)
	if err != nil {
		return err
	}
	had := len(slices.DeleteFunc(slices.Collect(maps.Values(before)), func(t *schema.Type) bool { return t.Inferred }))
	if len(types) < had*9/10 && !o.shrink {
		return fmt.Errorf("the archive has %d schemas, and the table %d: if that is meant, add -shrink", len(types), had)
	}
	spec, specSource, err := loadSpec(ctx, o.spec)
	if err != nil {
		return err
	}
	spec.addTo(types)
	for _, t := range types {
		correct(t)
	}
	if err := writeTable(o.out, types, registrySource+"\n"+specSource+"\n"); err != nil {
		return err
	}
	_, err = io.WriteString(stdout, changes(before, types))
	return err
}
