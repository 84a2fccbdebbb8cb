// Command bench times deploys in the sandbox, under its latency model, with every function cold at the start.
// Run it from the repository's root. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"updraft/infra/sandbox"
)

// handlersScenario measures the built functions, and has no stack of its own to time.
const handlersScenario = "handlers"

// stagger keeps samples that run side by side from being busy at the same moment.
const stagger = 5 * time.Second

type options struct {
	scenarios, deployers         []string
	runs, parallel               int
	command, peer, moto, profile string
	latency                      sandbox.Latency
	trace                        io.Writer
	// dir holds what is built and written.
	dir string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func parse(args []string) (*options, error) {
	o := &options{latency: sandbox.ModelLatency()}
	known := []string{}
	for _, s := range scenarios() {
		known = append(known, s.name)
	}
	known = append(known, handlersScenario)
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	names := flags.String("scenarios", strings.Join(known, ","), "what to measure")
	deployers := flags.String("deployers", byCommand+","+byUpload, "the ways to deploy with Updraft")
	trace := flags.Bool("trace", false, "print every call with its time, on standard error")
	flags.IntVar(&o.runs, "runs", 3, "samples of each figure")
	flags.IntVar(&o.parallel, "parallel", 1, "samples at once; more than 1 suits only a scenario that mostly waits")
	flags.StringVar(&o.command, "command", "", "a built updraft command; the default builds one")
	flags.StringVar(&o.peer, "cdkd", "", "a cdkd command, to run in turn on the same templates")
	flags.StringVar(&o.moto, "moto", os.Getenv("UPDRAFT_TEST_MOTO"), "the URL of a moto server, for the scenarios that the embedded account cannot serve")
	flags.StringVar(&o.profile, "cpuprofile", "", "a file for a CPU profile of the sandbox, with the handlers in it")
	flags.DurationVar(&o.latency.FunctionCall, "function-call", o.latency.FunctionCall, "what a call from a function costs")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if *trace {
		o.trace = os.Stderr
	}
	o.scenarios, o.deployers = strings.Split(*names, ","), strings.Split(*deployers, ",")
	if o.runs < 1 || o.parallel < 1 || o.latency.FunctionCall < 0 || flags.NArg() > 0 {
		return nil, errors.New("-runs and -parallel must be positive, -function-call cannot be negative, and there are no arguments")
	}
	err := errors.Join(checkChoices(o.scenarios, known), checkChoices(o.deployers, []string{byCommand, byUpload}))
	for _, s := range scenarios() {
		if s.needsMoto && o.moto == "" && slices.Contains(o.scenarios, s.name) {
			err = errors.Join(err, fmt.Errorf("the scenario %s needs moto: run `make bench`, or give -moto", s.name))
		}
	}
	for _, program := range []*string{&o.command, &o.peer} {
		if *program != "" && err == nil {
			if *program, err = exec.LookPath(*program); err == nil {
				*program, err = filepath.Abs(*program)
			}
		}
	}
	return o, err
}

func checkChoices(given, known []string) error {
	for _, name := range given {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no %q: choose among %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func run(ctx context.Context, args []string, out io.Writer) error {
	o, err := parse(args)
	if err != nil {
		return err
	}
	if o.dir, err = os.MkdirTemp("", "updraft-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(o.dir)
	if o.profile != "" {
		file, err := os.Create(o.profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Fprintf(out, "Modelled in the sandbox, not measured on AWS: %+v\n%s/%s, %d cores, %s. Medians of %d, with the least and the most.\n",
		o.latency, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), o.runs)
	for _, s := range scenarios() {
		if !slices.Contains(o.scenarios, s.name) {
			continue
		}
		if o.command == "" && slices.Contains(o.deployers, byCommand) {
			if o.command, err = build(ctx, "updraft/cmd/updraft", filepath.Join(o.dir, "updraft")); err != nil {
				return err
			}
		}
		before := loadAverage()
		samples, err := o.sampleAll(ctx, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Fprintf(out, "\n%s (load average %s before, %s after)\n", s.name, before, loadAverage())
		printScenario(out, s, samples)
	}
	if slices.Contains(o.scenarios, handlersScenario) {
		return o.measureHandlers(ctx, out)
	}
	return nil
}

// sampleAll lets the deployers take turns, so that a busy spell of the machine falls on each alike.
func (o *options) sampleAll(ctx context.Context, s scenario) ([]sample, error) {
	deployers := slices.Clone(o.deployers)
	if o.peer != "" && !s.oursOnly {
		deployers = append(deployers, byPeer)
	}
	if s.needsMoto {
		// moto loads each service on its first call, which takes seconds.
		untimed, instant := *o, s
		untimed.latency, untimed.trace, instant.slow = sandbox.Latency{}, nil, nil
		if _, err := untimed.cycle(ctx, instant, byUpload); err != nil {
			return nil, err
		}
	}
	cycles := make([][]sample, o.runs*len(deployers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(o.parallel)
	for i := range cycles {
		if i > 0 && i < o.parallel {
			time.Sleep(stagger)
		}
		group.Go(func() (err error) {
			cycles[i], err = o.cycle(ctx, s, deployers[i%len(deployers)])
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(cycles...), err
}

// build compiles a program for this machine, stripped as a release is.
func build(ctx context.Context, pkg, path string, flags ...string) (string, error) {
	args := slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", path}, flags, []string{pkg})
	if out, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", pkg, err, out)
	}
	return path, nil
}
