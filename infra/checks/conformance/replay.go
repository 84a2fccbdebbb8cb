package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"updraft/engine/value"
	"updraft/events"
	"updraft/infra/checks/internal/trial"
	"updraft/infra/sandbox"
)

const caseTimeout = 2 * time.Minute

// replay runs one case as a stack of its own.
type replay struct {
	*recording
	stack   string
	user    *trial.User
	account trial.Account
	// env fills in the placeholders of expected values.
	env             *strings.Replacer
	faults, remarks []string
}

func newReplay(box *sandbox.Sandbox, c *recording, stack string) *replay {
	user := trial.New(box.AWSConfig(), sandbox.Bucket)
	user.Poll = 2 * time.Millisecond
	return &replay{
		recording: c, stack: stack, user: user, account: trial.NewAccount(box.AWSConfig()),
		env: strings.NewReplacer("{region}", sandbox.Region, "{account}", box.AccountID(), "{partition}", "aws", "{stack}", stack),
	}
}

func (r *replay) fault(format string, args ...any) {
	r.faults = append(r.faults, fmt.Sprintf(format, args...))
}

func (r *replay) run(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, caseTimeout)
	defer cancel()
	for _, part := range []func(context.Context) error{r.play, r.destroy} {
		if err := part(ctx); err != nil {
			r.fault("%v", err)
		}
	}
}

func (r *replay) play(ctx context.Context) error {
	if r.before != nil {
		if _, err := r.deploy(ctx, r.before, r.ParametersBefore, r.CreatePlan, nil); err != nil {
			return fmt.Errorf("the first template: %w", err)
		}
	}
	if r.Error != "" {
		report, err := r.user.Submit(ctx, events.Deploy, r.stack, r.template, r.Parameters, nil)
		if err == nil {
			r.checkRefusal(report)
		}
		return err
	}
	report, err := r.deploy(ctx, r.template, r.Parameters, r.UpdatePlan, r.Updated)
	if err != nil {
		return err
	}
	r.checkOutputs(report)
	return r.checkStack(ctx)
}

// deploy deploys a template that CloudFormation took. With a change set, the diff and the deploy must both match it.
func (r *replay) deploy(ctx context.Context, template []byte, parameters value.Map, changes []change, updated []string) (*events.Report, error) {
	actions := []events.Action{events.Diff, events.Deploy}
	if changes == nil {
		actions = actions[1:]
	}
	var report *events.Report
	for _, action := range actions {
		var err error
		if report, err = r.user.Submit(ctx, action, r.stack, template, parameters, nil); err != nil {
			return nil, err
		}
		if consent := consentFor(report); consent != nil {
			r.remarks = append(r.remarks, fmt.Sprintf("a guard against data loss asked for %v", consent))
			if report, err = r.user.Submit(ctx, action, r.stack, template, parameters, consent); err != nil {
				return nil, err
			}
		}
		if report.Status != events.Succeeded {
			return nil, trial.Outcome(report)
		}
		if changes != nil {
			r.checkActions(report, changes, updated)
		}
	}
	return report, r.checkChanges(ctx, changes, updated)
}

// consentFor gives the options that lift a refusal made only by guards which CloudFormation lacks, or nil.
func consentFor(report *events.Report) map[string]any {
	var options map[string]any
	for _, refusal := range report.Errors {
		switch refusal.Code {
		case "STATEFUL_REPLACEMENT":
			options = value.With(options, []string{"force-stateful-recreation"}, true)
		case "STATEFUL_DELETE", "UNRELATED_TEMPLATE":
			var leaving []any
			for _, row := range report.Resources {
				if row.Action == events.ActionDelete || row.Action == events.ActionRetain {
					leaving = append(leaving, row.LogicalID)
				}
			}
			options = value.With(options, []string{"allow-delete"}, leaving)
		default:
			return nil
		}
	}
	return options
}

// destroy checks that just the retained resources outlive the stack, and removes those too.
func (r *replay) destroy(ctx context.Context) error {
	contents, err := r.user.Records(ctx, r.stack)
	if err != nil || !contents.Exists {
		return err
	}
	report, err := r.user.Run(ctx, "destroy/"+r.stack, nil, "confirm="+r.stack, "skip-final-snapshot=true")
	if err != nil {
		return err
	}
	if report.Status != events.Succeeded {
		return trial.Outcome(report)
	}
	for _, id := range r.Retained {
		if contents.Resources[id] == nil {
			r.fault("%s should outlive the stack, but was never made", id)
		}
	}
	for _, id := range contents.Addresses() {
		record := contents.Resources[id]
		if !trial.Readable(record.Type) {
			continue
		}
		live, err := r.account.Read(ctx, record.Type, record.PhysicalID)
		if err != nil {
			return err
		}
		retained := slices.Contains(r.Retained, id)
		if live == nil && retained {
			r.fault("%s should outlive the stack, but was deleted", id)
		} else if live != nil && !retained && (r.Retained != nil || !strings.HasPrefix(string(record.DeletionPolicy), "Retain")) {
			r.fault("%s outlived the stack", id)
		}
	}
	if contents, err = r.user.Records(ctx, r.stack); err != nil {
		return err
	}
	return r.account.Remove(ctx, contents.Retained)
}
