package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/engine/step"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/functions/internal/account"
	"updraft/statemachine"
)

// planning is one attempt to plan a run against one version of the state.
type planning struct {
	*call
	*opening
	request plan.Request
	lookups *account.Lookups
	plan.Findings
}

// plan decides the run, and starts it unless it is read-only or refused.
func (c *call) plan(ctx context.Context, o *opening) error {
	p := &planning{call: c, opening: o}
	p.request = plan.Request{
		Context:  plan.Context{Run: c.Run, Stack: c.Stack, StackID: c.stackID(o.stack.Contents), Action: c.action(), Scope: c.Scope, Options: o.upload.Options},
		Contents: o.stack.Contents, Tags: o.stack.Tags, Moved: o.upload.Moved, Protect: o.upload.Protect, ImportIDs: o.upload.Resources,
	}
	p.request.NestedIDs = plan.NestedIDs(o.stack.Contents, o.upload.Moved)
	if o.upload.TagsGiven {
		p.request.Tags = o.upload.Tags
	}
	p.lookups = &account.Lookups{Account: c.accounts.For(&p.request.Context), Stack: c.Stack, Held: o.stack.Imports}
	p.request.World = step.World(ctx, &p.request.Context, p.lookups)

	decided, err := p.decide(ctx)
	if err != nil {
		return err
	}
	if p.lookups.Busy != "" && locks(c.action()) && o.stack.Lock == nil {
		c.pause() // another stack's run is deciding an export that this one reads
		return c.showRunning(ctx, c.report(events.Running))
	}
	header := &decided.Header
	header.StartedAt, header.Serial = c.StartedAt, o.stack.Serial
	header.Upload = events.Upload{Key: c.Key, VersionID: c.VersionID, By: c.By}
	header.Warnings, header.Notes = slices.Concat(header.Warnings, p.lookups.Warnings, p.Warnings), append(header.Notes, p.Notes...)
	if refusals := slices.Concat(p.Errors, decided.Errors); len(refusals) > 0 {
		return p.refuse(ctx, header, refusals)
	}
	if c.action() == events.Diff || p.request.Options.DryRun {
		report := (&journal.Run{Header: header}).Report()
		report.Status = events.Succeeded
		if c.action() != events.Diff {
			report.Notes = append(report.Notes, problem(events.DryRunNote, "this shows what would happen. Nothing was touched"))
			return c.concludeWith(ctx, o, report)
		}
		report.Outputs = predictedOutputs(header.Goal.Outputs)
		if err := p.recordForecast(ctx, header.Goal.Outputs); err != nil {
			return err
		}
		return c.finish(ctx, report)
	}
	return p.start(ctx, decided)
}

func predictedOutputs(outputs map[string]state.Output) map[string]string {
	outputs = maps.Clone(outputs)
	for name, output := range outputs {
		if output.Value == nil {
			outputs[name] = state.Output{Value: value.Unknown{}}
		}
	}
	return journal.OutputTexts(outputs)
}

func (p *planning) refuse(ctx context.Context, header *plan.Header, refusals []events.Problem) error {
	report := (&journal.Run{Header: header}).Report()
	report.Status, report.Errors = events.Refused, refusals
	for i := range report.Resources {
		report.Resources[i].Status = events.ResourceNotStarted
	}
	return p.concludeWith(ctx, p.opening, report)
}

// stackID is derived, not drawn, so that the diff of a new stack and its deploy see the same one.
func (c *call) stackID(contents state.Contents) string {
	if contents.StackID != "" {
		return contents.StackID
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", c.Settings.StateBucket, c.Stack, contents.Generation))
	return fmt.Sprintf("arn:%s:cloudformation:%s:%s:stack/%s/%x-%x-%x-%x-%x",
		c.Scope.Partition, c.Scope.Region, c.Scope.Account, c.Stack, sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// decide makes the plan. What stands in its way outside the plan itself goes to p.Errors.
func (p *planning) decide(ctx context.Context) (*plan.Plan, error) {
	nothing := &plan.Plan{Header: plan.Header{Context: p.request.Context, Before: p.stack.Contents}}
	if p.checkAssertions(); len(p.Errors) > 0 {
		return nothing, nil
	}
	var decided *plan.Plan
	switch p.action() {
	case events.Destroy:
		if decided = plan.Destroy(p.request); decided.First != nil {
			p.checkObstacles(ctx, decided.First)
		}
	case events.Forget:
		decided = plan.Forget(p.request)
	case events.Rollback:
		decided = plan.Rollback(p.request)
	case events.Drift, events.Revert, events.Accept:
		return plan.Inspect(p.request), nil
	default:
		if err := p.load(ctx); err != nil || len(p.Errors) > 0 {
			return nothing, err
		}
		if p.action() == events.Import {
			decided = plan.Adopt(p.request)
			p.warnOfForeignImporters(ctx, decided)
			break
		}
		decided = plan.Deploy(p.request)
		if err := p.hash(ctx, decided); err != nil {
			return nil, err
		}
	}
	return decided, p.checkExports(ctx, decided)
}

// load reduces the template, while the name of a new stack is checked.
func (p *planning) load(ctx context.Context) error {
	in := template.Input{
		Document: p.upload.Template, Scope: p.Scope, Parameters: p.upload.Parameters,
		Previous: p.stack.Parameters, Defaulted: p.stack.Defaulted, SkipSignals: p.request.Options.SkipSignals,
	}
	if p.request.Options.FromStack != "" {
		if p.readOrigin(ctx, &in); len(p.Errors) > 0 {
			return nil
		}
	}
	if in.Document == nil {
		p.Errors = append(p.Errors, problem(events.CodeTemplateNotFound, "the upload has no template. Give one under template or template-file-path"))
		return nil
	}
	seen, err := p.templateAccount(ctx)
	if err != nil {
		return err
	}
	in.Stack, in.StackID, in.NestedIDs = template.NameIn(p.request.StackID), p.request.StackID, p.request.NestedIDs
	in.Tags, in.Account = p.request.Tags, seen
	var refusals []events.Problem
	err = together(func() error { return p.checkNewName(ctx) }, func() error {
		p.request.Template, refusals = template.Load(ctx, in)
		return nil
	})
	if p.Errors = append(p.Errors, refusals...); err != nil || len(refusals) > 0 {
		return err
	}
	p.warnOfLiteralSecrets()
	return nil
}

func (p *planning) hash(ctx context.Context, decided *plan.Plan) error {
	var key []byte
	secret := len(decided.Header.Secrets) > 0 || value.HasSecret(p.lookups.Imported)
	for _, record := range p.stack.Resources {
		secret = secret || value.HasSecret(map[string]any(record.Properties)) || value.HasSecret(map[string]any(record.Attributes))
	}
	for secret && key == nil {
		name := "sealed/stacks/" + p.Stack + "/hash-key"
		object, err := p.State.Get(ctx, name)
		if object != nil {
			key = object.Body
		} else if err == nil {
			_, err = p.State.PutIf(ctx, name, []byte(p.Random()), "")
		}
		if err != nil {
			return err
		}
	}
	decided.Header.PlanHash = plan.Hash(p.request, decided, p.upload.Template.Value(), p.lookups.Answers(), key)
	p.Errors = append(p.Errors, plan.CheckHash(p.request.Options.ExpectPlan, decided.Header.PlanHash)...)
	return nil
}

// start shows the plan while it takes the stack, and then begins the first pass.
func (p *planning) start(ctx context.Context, decided *plan.Plan) error {
	var taken taking
	work := []func() error{func() (err error) { taken, err = p.take(ctx, decided); return err }}
	// With no steps, the final report is a moment away.
	if len(decided.First.Steps) > 0 {
		running := (&journal.Run{Header: &decided.Header}).Report()
		p.listExecutions(running)
		work = append(work, func() error { return p.showOver(ctx, p.latest, running, false) })
	}
	switch err := together(work...); {
	case err != nil:
		return err
	case len(taken.refusals) > 0:
		return p.refuse(ctx, &decided.Header, taken.refusals)
	case taken.log == nil:
		p.Next = statemachine.NextPlan // the state has moved on, so the plan is out of date
		return nil
	}
	p.Last, p.Stalls = nil, 0
	return p.proceed(ctx, &journal.Run{Header: taken.log.Header, Logs: []*journal.Log{taken.log}}, p.stack, taken.stops)
}

// taking is how far a run got with its stack. log is set once its plan is journaled.
type taking struct {
	refusals []events.Problem
	log      *journal.Log
	stops    journal.Stops
}

// take takes the lock, claims the exports and journals the plan.
func (p *planning) take(ctx context.Context, decided *plan.Plan) (taken taking, err error) {
	header, first := &decided.Header, journal.Ref{Run: p.Run, Phase: 1}
	var head journal.Head
	locked := p.stack
	work := []func() error{
		func() (err error) {
			head, err = p.journal.Stage(ctx, first, &header.Context, decided.First)
			return err
		},
	}
	if locks(p.action()) {
		work = append(work, func() (err error) { locked, err = p.lock(ctx, header); return err })
	}
	if err := together(work...); err != nil || locked == nil {
		return taken, err
	}
	if p.stack = locked; locks(p.action()) {
		if taken.refusals, err = p.claimExports(ctx, decided); err != nil || len(taken.refusals) > 0 {
			return taken, err
		}
	}
	head.Header = header
	err = together(
		func() (err error) { taken.log, err = p.journal.Decide(ctx, first, head); return err },
		func() error {
			if !locks(p.action()) {
				return nil
			}
			cancel, err := p.cancellation(ctx)
			if err != nil || !cancel.covers(p.object.Modified, p.StartedAt) {
				return err
			}
			taken.stops = journal.Stops{journal.Cancel}
			return p.journal.Signal(ctx, p.Run, journal.Cancel)
		})
	return taken, err
}

// lock returns nil if the state has been written since it was planned against.
func (p *planning) lock(ctx context.Context, header *plan.Header) (*state.Loaded, error) {
	next := p.stack.State
	exports, imports := slices.Collect(maps.Keys(next.Exports())), slices.Concat(next.Imports, header.Goal.Imports)
	exports = slices.AppendSeq(exports, maps.Keys(header.Goal.Exports()))
	if earlier := next.Lock; earlier != nil {
		exports, imports = append(exports, earlier.Exports...), append(imports, earlier.Imports...)
	}
	slices.Sort(exports)
	slices.Sort(imports)
	next.Lock = &state.Lock{
		Run: p.Run, Action: p.action(), Upload: header.Upload, Holder: p.Run, Since: p.Now().UTC(),
		Exports: slices.Compact(exports), Imports: slices.Compact(imports),
	}
	next.LastUpload = state.Stamp{Run: p.Run, Time: p.object.Modified}
	return p.stack.Save(ctx, p.State, next)
}
