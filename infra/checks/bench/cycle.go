package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"updraft/engine/state"
	"updraft/events"
	"updraft/functions"
	"updraft/infra/checks/internal/trial"
	"updraft/infra/sandbox"
	"updraft/infra/sandbox/states"
)

// operation is one run in a stack's life.
type operation string

const (
	create    operation = "create"
	noChange  operation = "no change"
	oneChange operation = "one change"
	destroy   operation = "destroy"
)

func operations() []operation { return []operation{create, noChange, oneChange, destroy} }

// patience ends a run that is stuck.
const patience = 2 * time.Hour

// sample is one timed run.
type sample struct {
	deployer  string
	operation operation
	elapsed   time.Duration
	// limit is zero for the peer, and hop where it does not apply.
	limit limit
	hop   time.Duration
	// peak is the memory of the deployer's process in bytes, or 0 if it has none.
	peak int64
	// failure is set if the run has no time.
	failure error
	usage
}

// site is a sandbox with a scenario's stacks in it.
type site struct {
	*options
	scenario scenario
	box      *sandbox.Sandbox
	user     *trial.User
	stacks   []string
	dir      string
}

func (o *options) open(ctx context.Context, s scenario, cfg sandbox.Config) (*site, error) {
	// The schedules are no part of a run's cost.
	cfg.Periods = map[string]time.Duration{sandbox.SettleRule: 24 * time.Hour}
	if s.needsMoto {
		cfg.Account = o.moto
	}
	dir, err := os.MkdirTemp(o.dir, "stacks")
	if err != nil {
		return nil, err
	}
	box, err := sandbox.Start(ctx, cfg)
	if err != nil {
		return nil, err
	}
	at := &site{options: o, scenario: s, box: box, user: trial.New(box.AWSConfig(), sandbox.Bucket), dir: dir}
	for range max(1, s.stacks) {
		// The account outlives the sandbox, so each stack has a name of its own.
		at.stacks = append(at.stacks, "Bench"+functions.Random()[:8])
	}
	return at, nil
}

// cycle takes new stacks through the scenario's operations, up to the first that fails. virtual is nil on real time.
func (o *options) cycle(ctx context.Context, s scenario, deployer string, virtual *sandbox.Virtual) ([]sample, error) {
	cfg := sandbox.Config{Latency: o.latency, Virtual: virtual}
	if o.harsh {
		cfg.Harsh = o.model
	}
	at, err := o.open(ctx, s, cfg)
	if err != nil {
		return nil, err
	}
	defer at.box.Close()
	deploy := at.upload
	switch {
	case deployer == byCommand && virtual != nil:
		deploy = at.runClient
	case deployer == byCommand:
		deploy = at.runCommand
	case deployer == byPeer:
		if deploy, err = at.runPeer, at.preparePeer(ctx); err != nil {
			return nil, err
		}
	}
	var samples []sample
	var made state.Contents
	for _, op := range s.operations() {
		result, report := at.measure(ctx, deployer, op, deploy)
		if result.failure != nil {
			return append(samples, result), ctx.Err()
		}
		if report != nil {
			if op == create {
				if made, err = at.user.Records(ctx, at.stacks[0]); err != nil {
					return nil, err
				}
			}
			changes, err := o.changes(report, made.Resources)
			if err != nil {
				return nil, err
			}
			if result.limit = o.limit(changes, len(at.stacks)); s.chain {
				result.hop = hop(report, o.latency.Write)
			}
		}
		samples = append(samples, result)
	}
	return samples, nil
}

// measure times one run of every stack, from cold and in an account at rest, until the last has ended. It counts all
// that they cause, up to the end of their executions and events, and returns the first stack's report.
func (at *site) measure(ctx context.Context, deployer string, op operation, deploy deployFunc) (sample, *events.Report) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	at.box.Cool()
	at.box.Rest()
	m := startMeter(at.box, at.trace, fmt.Sprint(at.scenario.name, ", ", op, ", ", deployer))
	defer m.remove()
	var group errgroup.Group
	outcomes := make([]outcome, len(at.stacks))
	for i, stack := range at.stacks {
		group.Go(func() error {
			body, err := at.scenario.template(stack, op == oneChange || op == destroy && at.scenario.updates)
			if err == nil {
				outcomes[i], err = deploy(ctx, op, stack, body)
			}
			if err == nil && outcomes[i].report != nil {
				err = check(op, outcomes[i].report)
			}
			return err
		})
	}
	err := group.Wait()
	for err == nil && deployer != byPeer && at.busy(m) {
		time.Sleep(50 * time.Millisecond)
		err = ctx.Err()
	}
	last := slices.MaxFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.elapsed, b.elapsed) })
	return sample{deployer: deployer, operation: op, elapsed: last.elapsed, peak: last.peak, failure: err, usage: m.read()}, outcomes[0].report
}

func (at *site) busy(m *meter) bool {
	return at.box.Counts().Functions[sandbox.Trigger].Busy == m.before.Functions[sandbox.Trigger].Busy ||
		slices.ContainsFunc(at.box.Workflow().Executions(), func(x states.Execution) bool { return x.Status == states.Running })
}

// check refuses the time of a run that did other work than its operation says.
func check(op operation, report *events.Report) error {
	if report.Status != events.Succeeded {
		return trial.Outcome(report)
	}
	changed := 0
	for _, row := range report.Resources {
		if row.Action != events.ActionNone {
			changed++
		}
	}
	want := map[operation]int{create: len(report.Resources), oneChange: 1, destroy: len(report.Resources)}[op]
	if changed != want || len(report.Resources) == 0 {
		return fmt.Errorf("it should change %d resources:\n%s", want, report.Text())
	}
	return nil
}

// hop is the mean time from one result of a chain to the next, less the one call that each needs.
func hop(report *events.Report, call time.Duration) time.Duration {
	rows := slices.SortedFunc(slices.Values(report.Resources), func(a, b events.Resource) int { return a.FinishedAt.Compare(b.FinishedAt) })
	n := time.Duration(len(rows))
	return rows[n-1].FinishedAt.Sub(rows[0].FinishedAt)/(n-1) - call
}
