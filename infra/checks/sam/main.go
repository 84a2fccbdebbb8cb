// Command sam runs a folder of SAM's published examples through the transform, and compares the results with theirs.
//
// The folder, or a zip of it, has input/NAME.yaml and output/NAME.json, with the outputs for other partitions in
// output/aws-cn and output/aws-us-gov. An output with an errorMessage is that of an invalid template.
package main

import (
	"archive/zip"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

// The shares of the examples that must pass, in percent.
const validTarget, invalidTarget = 99, 97

func main() {
	only := flag.String("run", "", "only the examples whose names match this pattern")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: sam [-run PATTERN] FOLDER-OR-ZIP")
		os.Exit(2)
	}
	if err := run(os.Stdout, flag.Arg(0), *only); err != nil {
		fmt.Fprintln(os.Stderr, "sam:", err)
		os.Exit(1)
	}
}

// tally counts the examples of one kind.
type tally struct{ passed, all int }

func (t tally) meets(percent int) bool { return t.passed*100 >= t.all*percent }

func run(out io.Writer, location, only string) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	folder := os.DirFS(location)
	if strings.HasSuffix(location, ".zip") {
		archive, err := zip.OpenReader(location)
		if err != nil {
			return err
		}
		defer archive.Close()
		folder = archive
	}
	inputs, _ := fs.Glob(folder, "input/*.yaml")
	var valid, invalid tally
	for _, input := range inputs {
		name := strings.TrimSuffix(path.Base(input), ".yaml")
		if !pattern.MatchString(name) {
			continue
		}
		e, err := readExample(folder, name)
		if err != nil {
			return fmt.Errorf("read %s: %w", name, err)
		}
		if why := e.apart(); why != "" {
			fmt.Fprintf(out, "apart %s: %s\n", name, why)
			continue
		}
		count := &valid
		if e.refusal() != "" {
			count = &invalid
		}
		count.all++
		if fault := e.check(); fault != "" {
			fmt.Fprintf(out, "FAIL  %s: %s\n", name, fault)
		} else {
			count.passed++
		}
	}
	fmt.Fprintf(out, "valid, and equal in every partition: %d of %d\ninvalid, and refused for the right resource: %d of %d\n",
		valid.passed, valid.all, invalid.passed, invalid.all)
	switch {
	case valid.all+invalid.all == 0:
		return fmt.Errorf("%s has no examples: it needs input/NAME.yaml and output/NAME.json", location)
	case !valid.meets(validTarget) || !invalid.meets(invalidTarget):
		return fmt.Errorf("the targets are %d%% of the valid examples and %d%% of the invalid", validTarget, invalidTarget)
	}
	return nil
}
