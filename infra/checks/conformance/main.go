// Command conformance runs a folder of cases, recorded on real CloudFormation, through uploads to a sandbox.
// docs/lifecycle.md gives the format of a case.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"time"

	"updraft/infra/sandbox"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	flags := flag.NewFlagSet("conformance", flag.ContinueOnError)
	account := flags.String("account", os.Getenv("UPDRAFT_TEST_MOTO"), "the `URL` of an emulator that serves the account, in place of the embedded one")
	only := flags.String("run", "", "run only the cases whose name matches this `regexp`")
	verbose := flags.Bool("v", false, "list the cases that pass too")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("usage: conformance [-account URL] [-run REGEXP] [-v] FOLDER")
	}
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	cases, err := readCases(flags.Arg(0))
	if err != nil {
		return err
	}
	if cases = slices.DeleteFunc(cases, func(c *recording) bool { return !pattern.MatchString(c.name) }); len(cases) == 0 {
		return fmt.Errorf("%s has no cases to run; a case is a folder with a case.json and a template", flags.Arg(0))
	}
	box, err := sandbox.Start(ctx, sandbox.Config{Account: *account})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()

	// Cases share fixed names, so they run one at a time, and each clears up after itself.
	failed, began := 0, time.Now()
	for i, c := range cases {
		r := newReplay(box, c, fmt.Sprintf("case%d", i+1))
		r.run(ctx)
		if len(r.faults) > 0 {
			failed++
			fmt.Fprintln(out, "FAIL", c.name)
		} else if *verbose || len(r.remarks) > 0 {
			fmt.Fprintln(out, "ok  ", c.name)
		}
		for _, line := range slices.Concat(r.faults, r.remarks) {
			fmt.Fprintln(out, "    ", line)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "%d of %d cases pass, in %s, against an emulator\n", len(cases)-failed, len(cases), time.Since(began).Round(time.Second))
	if failed > 0 {
		return fmt.Errorf("%d of %d cases failed", failed, len(cases))
	}
	return nil
}
