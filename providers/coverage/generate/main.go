// Command generate writes the coverage table and docs/coverage.md from the providers' declarations and their
// samples. Run it in the project's root.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"updraft/providers/coverage"
	"updraft/providers/internal/sample"
	"updraft/providers/registry"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a generated file is out of date")
	report := flag.Bool("report", false, "write nothing, and print what the providers do not yet handle")
	flag.Parse()
	if err := run(*check, *report); err != nil {
		fmt.Fprintln(os.Stderr, "coverage:", err)
		os.Exit(1)
	}
}

func run(check, report bool) error {
	rows := registry.Coverage()
	slices.SortFunc(rows, func(a, b coverage.Type) int { return strings.Compare(a.Name, b.Name) })
	if report {
		_, err := os.Stdout.WriteString(backlog(rows))
		return err
	}
	samples, err := sample.Load("providers/*/testdata/*.yaml")
	if err != nil {
		return err
	}
	source, err := table(rows)
	if err != nil {
		return err
	}
	for path, content := range map[string][]byte{"providers/coverage/table_gen.go": source, "docs/coverage.md": page(rows, samples)} {
		if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, content) { //nolint:gosec // The paths are constants.
			continue
		}
		if check {
			return fmt.Errorf("%s is out of date: run `go run ./providers/coverage/generate`", path)
		}
		if err := os.WriteFile(path, content, 0o644); err != nil { //nolint:gosec // It is source, for all to read.
			return err
		}
	}
	return nil
}
