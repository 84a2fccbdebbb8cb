package app

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"updraft/engine/assembly"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/events"
	"updraft/statemachine"
)

// Previewer plans one stack of an app within the call, as the run of a diff or a dry run would.
type Previewer func(ctx context.Context, start statemachine.Start, brief *Brief, stack *state.Loaded) (*events.Report, error)

// review previews every stack before any is touched, if there are rules, a stack may need approval or the app is held to a hash. An app is
// approved whole: a stack that asked for itself would leave those before it deployed, and those after it unseen.
func (p *preparation) review(ctx context.Context) error {
	if p.traits.Preview || p.options.DryRun {
		return nil
	}
	var policies []string
	var group errgroup.Group
	group.Go(func() (err error) { policies, err = p.own.Uploads.List(ctx, plan.RulesPrefix); return err })
	if !p.traits.Removes { // checkRemoval has read them
		group.Go(func() error { return p.loadStates(ctx, p.stacks) })
	}
	if err := group.Wait(); err != nil || len(p.refusals) > 0 {
		return err
	}
	for i := range p.briefs {
		if len(policies) == 0 {
			p.briefs[i].NoRulesAt = p.own.Now()
		}
	}
	expected := p.options.ExpectPlan
	if p.app.Approved != nil {
		expected = p.app.Approved.PlanHash
	}
	gated := len(policies) > 0 || slices.ContainsFunc(p.stacks, func(s *assembly.Stack) bool {
		return p.states[s].Gates.Approval.Strictness()+s.Gates.Approval.Strictness() > 0
	})
	if !gated && p.app.Approved == nil && (expected == "" || len(p.stacks) == 1) {
		return nil // a single stack holds itself to expect-plan
	}
	previews, err := p.previewMembers(ctx)
	if err != nil || len(p.refusals) > 0 {
		return err
	}
	joined := p.runner.report(&p.app, previews)
	p.app.PlanHash = planHash(previews)
	if p.refusals = p.objections(joined, expected); len(p.refusals) > 0 {
		p.shown = joined
		return nil
	}
	for i, preview := range previews {
		p.briefs[i].Options.ExpectPlan = ""
		if expected != "" && preview.report.PlanHash != "" {
			p.briefs[i].Reviewed = plan.NewReviewed(preview.report, len(preview.After) > 0)
		}
	}
	return nil
}

// previewMembers goes in order, since each stack is planned as if those before it had run. It stops at a refusal.
func (p *preparation) previewMembers(ctx context.Context) ([]*progress, error) {
	var previews []*progress
	for i, s := range p.order {
		brief, start, stack := p.briefs[i], p.app.memberStart(p.own.Settings.Bucket, s.Name), *p.states[s]
		action, options := p.traits.Action.Preview(brief.Options)
		// The role's session is kept by run, and a preview has another role than the member.
		start.Run, start.Action = start.Run+"-preview", string(action)
		options.ExpectPlan, stack.Lock = "", nil
		if brief.Options, brief.Approved = options, nil; !p.addFiles(&brief, s) {
			return nil, nil
		}
		// A member reads its brief from JSON, where an empty map becomes none, and a plan's hash tells the two apart.
		var stored Brief
		text, err := json.Marshal(brief)
		if err := errors.Join(err, json.Unmarshal(text, &stored)); err != nil {
			return nil, err
		}
		report, err := p.runner.Preview(ctx, start, &stored, &stack)
		if err != nil {
			return nil, err
		}
		if report.Status != events.Succeeded {
			for _, refusal := range report.Errors {
				refusal.Stack = s.Name
				p.refusals = append(p.refusals, refusal)
			}
			return nil, nil
		}
		previews = append(previews, &progress{member: p.app.Members[i], start: start, report: report})
	}
	return previews, nil
}

// objections takes out of the joined previews the warnings that refuse the real run.
func (p *preparation) objections(joined *events.Report, expected string) []events.Problem {
	take := func(code string) (taken []events.Problem) {
		joined.Warnings = slices.DeleteFunc(joined.Warnings, func(warning events.Problem) bool {
			if warning.Code == code {
				taken = append(taken, warning)
			}
			return warning.Code == code
		})
		return taken
	}
	asking := take(events.CodeApprovalRequired)
	refusals := append(take(events.CodePolicyDenied), plan.CheckHash(expected, p.app.PlanHash)...)
	if len(refusals) > 0 || len(asking) == 0 || p.app.Approved != nil {
		return refusals
	}
	remedy := events.Problemf(events.CodeApprovalRequired, "to go on, an approver runs: updraft approve %s --expect-plan %s", p.app.Start.Stack, p.app.PlanHash)
	return append([]events.Problem{remedy}, asking...)
}

// refusal is the report of an app that starts no member. It shows the plan, if there is one.
func (p *preparation) refusal() *events.Report {
	report := p.own.NewReport(p.app.Start, events.Refused)
	if report.Warnings = p.app.Warnings; p.shown != nil {
		report = p.shown
		report.Outputs = nil
		report.Notes = slices.DeleteFunc(report.Notes, func(note events.Problem) bool { return note.Code == events.CodeDryRun })
	}
	report.Status, report.Errors, report.StartedAt, report.PlanHash, report.Approved = events.Refused, p.refusals, p.app.StartedAt, p.app.PlanHash, p.app.Approved
	for i := range report.Resources {
		report.Resources[i].Status = events.ResourceNotStarted
	}
	for i, row := range report.Stacks {
		report.Stacks[i] = events.StackRun{Stack: row.Stack, Status: events.NotStarted}
	}
	return report
}

// planHash joins the members' hashes. It is "" until each has a plan.
func planHash(members []*progress) string {
	hashes := map[string]string{}
	for _, s := range members {
		if s.report == nil || len(members) > 1 && s.report.Status != events.Succeeded {
			return ""
		}
		hashes[s.Stack] = s.report.PlanHash
	}
	return plan.JoinHashes(hashes)
}
