package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"updraft/engine/state"
	"updraft/events"
	"updraft/functions"
	"updraft/infra/checks/internal/trial"
	"updraft/infra/sandbox"
	"updraft/infra/sandbox/states"
	"updraft/providers"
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

// sample is one timed run.
type sample struct {
	deployer  string
	operation operation
	elapsed   time.Duration
	// criticalPath and hop are 0 where they do not apply.
	criticalPath, hop time.Duration
	// peak is the memory of the deployer's process in bytes, or 0 if it has none.
	peak int64
	usage
}

// site is a sandbox with one stack in it.
type site struct {
	*options
	scenario   scenario
	box        *sandbox.Sandbox
	user       *trial.User
	stack, dir string
}

func (o *options) open(ctx context.Context, s scenario, cfg sandbox.Config) (*site, error) {
	// The schedules are no part of a run's cost.
	cfg.Duration, cfg.Periods = s.duration, map[string]time.Duration{sandbox.SettleRule: 24 * time.Hour}
	if s.needsMoto {
		cfg.Account = o.moto
	}
	dir, err := os.MkdirTemp(o.dir, "stack")
	if err != nil {
		return nil, err
	}
	box, err := sandbox.Start(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if takes, ok := s.slow[natGateway]; ok {
		box.Use(slowGateway(takes))
	}
	// The account outlives the sandbox, so each stack has a name of its own.
	return &site{options: o, scenario: s, box: box, user: trial.New(box.AWSConfig(), sandbox.Bucket), stack: "Bench" + functions.Random()[:8], dir: dir}, nil
}

// cycle takes a new stack through every operation.
func (o *options) cycle(ctx context.Context, s scenario, deployer string) ([]sample, error) {
	at, err := o.open(ctx, s, sandbox.Config{Latency: o.latency})
	if err != nil {
		return nil, err
	}
	defer at.box.Close()
	deploy := at.upload
	switch deployer {
	case byCommand:
		deploy = at.runCommand
	case byPeer:
		if deploy, err = at.runPeer, at.preparePeer(ctx); err != nil {
			return nil, err
		}
	}
	var samples []sample
	var records map[string]*state.Record
	for _, op := range operations() {
		result, report, err := at.measure(ctx, deployer, op, deploy)
		if err != nil {
			return nil, fmt.Errorf("%s by %s: %w", op, deployer, err)
		}
		if report != nil && op == create {
			made, err := at.user.State(ctx, at.stack)
			if err != nil {
				return nil, err
			}
			records = made.Resources
		}
		if report != nil {
			result.criticalPath = at.criticalPath(report, records)
		}
		if report != nil && s.chain && (op == create || op == destroy) {
			result.hop = hop(report, result.calls["ssm"], o.latency.FunctionCall)
		}
		samples = append(samples, result)
	}
	return samples, nil
}

// measure times one run from cold, and counts all that it causes, up to the end of its execution and its event.
func (at *site) measure(ctx context.Context, deployer string, op operation, deploy deployFunc) (sample, *events.Report, error) {
	body, err := at.scenario.template(at.stack, op == oneChange || op == destroy)
	if err != nil {
		return sample{}, nil, err
	}
	at.box.Cool()
	m := startMeter(at.box, at.trace, fmt.Sprint(at.scenario.name, ", ", op, ", ", deployer))
	defer m.remove()
	done, err := deploy(ctx, op, body)
	for err == nil && deployer != byPeer && at.busy(m) {
		time.Sleep(10 * time.Millisecond)
		err = ctx.Err()
	}
	if err == nil && done.report != nil {
		err = check(op, done.report)
	}
	return sample{deployer: deployer, operation: op, elapsed: done.elapsed, peak: done.peak, usage: m.read()}, done.report, err
}

func (at *site) busy(m *meter) bool {
	return at.box.Counts().Functions[sandbox.Trigger].Busy == m.before.Functions[sandbox.Trigger].Busy ||
		slices.ContainsFunc(at.box.Workflow().Executions(), func(x states.Execution) bool { return x.Status == states.Running })
}

// check refuses the time of a run that did other work than its operation says.
func check(op operation, report *events.Report) error {
	changed := 0
	for _, row := range report.Resources {
		if row.Action != events.ActionNone {
			changed++
		}
	}
	want := map[operation]int{create: len(report.Resources), oneChange: 1, destroy: len(report.Resources)}[op]
	if report.Status != events.Succeeded || changed != want {
		return fmt.Errorf("it should succeed and change %d resources:\n%s", want, report.Text())
	}
	return nil
}

// criticalPath is the least that a run could take: its longest chain of changes, where each costs one call from a
// function and the time that AWS needs. A destroy walks the same chains backwards.
func (at *site) criticalPath(report *events.Report, records map[string]*state.Record) time.Duration {
	ops := map[events.ResourceAction]providers.Op{events.ActionCreate: providers.Create, events.ActionUpdate: providers.Update, events.ActionDelete: providers.Delete}
	own, finish := map[string]time.Duration{}, map[string]time.Duration{}
	for _, row := range report.Resources {
		if op, changes := ops[row.Action]; changes {
			own[row.LogicalID] = at.latency.FunctionCall + at.scenario.duration(row.Type, op)
		}
	}
	var longestTo func(addresses []string) time.Duration
	longestTo = func(addresses []string) (longest time.Duration) {
		for _, address := range addresses {
			if _, known := finish[address]; !known {
				finish[address] = own[address] + longestTo(records[address].Needs)
			}
			longest = max(longest, finish[address])
		}
		return longest
	}
	return longestTo(state.Contents{Resources: records}.Addresses())
}

// hop is the mean time from one result of a chain to the next, less the provider's own calls.
func hop(report *events.Report, calls int, call time.Duration) time.Duration {
	rows := slices.SortedFunc(slices.Values(report.Resources), func(a, b events.Resource) int { return a.FinishedAt.Compare(b.FinishedAt) })
	n := time.Duration(len(rows))
	return rows[n-1].FinishedAt.Sub(rows[0].FinishedAt)/(n-1) - time.Duration(calls)*call/n
}
