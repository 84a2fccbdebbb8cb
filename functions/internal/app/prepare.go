package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"updraft/engine/assembly"
	"updraft/engine/state"
	"updraft/engine/upload"
	"updraft/events"
	"updraft/functions/internal/account"
	"updraft/functions/internal/install"
	"updraft/statemachine"
)

// Prepare reads an uploaded assembly, and stores its app for Read. It returns the run's report if it is refused, and
// neither if another call has stored the app first. approved is nil unless an approve started the run.
func (r *Runner) Prepare(ctx context.Context, start statemachine.Start, startedAt time.Time, object *state.Object, approved *events.Approved) (*App, *events.Report, error) {
	p := &preparation{
		runner: r, own: r.Own, accounts: r.Accounts, traits: approved.Performs(events.Action(start.Action)).Traits(), object: object,
		app: App{Start: start, StartedAt: startedAt, Uploaded: object.Modified, Approved: approved},
	}
	if err := p.prepare(ctx); err != nil {
		return nil, nil, err
	}
	if len(p.refusals) > 0 {
		return nil, p.refusal(), nil
	}
	if created, err := state.Create(ctx, r.Own.State, key(start.Run, "app.json"), &p.app); err != nil || !created {
		return nil, nil, err
	}
	return &p.app, nil, nil
}

// preparation turns an uploaded assembly into an app and its members' briefs, or into refusals.
type preparation struct {
	runner   *Runner
	own      *install.Installation
	accounts *account.Pool
	traits   events.Traits
	object   *state.Object
	options  events.Options
	assembly *assembly.Assembly
	stacks   []*assembly.Stack
	// states are read only where they are needed.
	states   map[*assembly.Stack]*state.Loaded
	app      App
	refusals []events.Problem
	// order has the stacks as they run, and briefs has theirs.
	order  []*assembly.Stack
	briefs []Brief
	// shown is the plan that a refusal is about, if it got that far.
	shown *events.Report
}

func (p *preparation) refuse(code string, stack *assembly.Stack, format string, args ...any) {
	refusal := events.Problemf(code, format, args...)
	if stack != nil {
		refusal.Stack = stack.Name
	}
	p.refusals = append(p.refusals, refusal)
}

func (p *preparation) prepare(ctx context.Context) error {
	steps := []func(context.Context) error{p.unpack, p.skipEmpty, p.checkOptions, p.draftBriefs, p.review, p.publishAssets, p.writeBriefs}
	if p.traits.Removes {
		steps = []func(context.Context) error{p.unpack, p.checkOptions, p.checkRemoval, p.draftBriefs, p.review, p.writeBriefs}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil || len(p.refusals) > 0 {
			return err
		}
	}
	return nil
}

func (p *preparation) place() assembly.Place {
	return assembly.Place{Partition: p.own.Scope.Partition, Account: p.own.Scope.Account, Region: p.own.Scope.Region}
}

func (p *preparation) unpack(context.Context) error {
	name := p.app.Start.Key
	if p.app.Approved != nil {
		name = p.app.Approved.Upload.Key
	}
	key, err := events.ParseKey(name)
	if err != nil {
		return err
	}
	read, refusals := upload.Parse(key, p.object.Body, p.object.Metadata)
	if p.refusals = refusals; read == nil {
		return nil
	}
	if p.options = read.Options; !p.traits.Assembly {
		p.refuse(events.CodeUnexpectedBody, nil, "%s takes one stack's template, not a zip. Give <Stack>.template.json from the assembly", key.Action)
		return nil
	}
	files, refusals := assembly.Unzip(p.object.Body)
	if p.refusals = refusals; files == nil {
		return nil
	}
	if p.assembly, p.refusals = assembly.Read(files); len(p.refusals) > 0 {
		return nil
	}
	if p.stacks, p.refusals = p.assembly.Choose(p.traits.Action, p.options); len(p.refusals) > 0 {
		return nil
	}
	p.refusals, p.app.Warnings = p.assembly.Load(p.traits.Action, p.stacks, p.place()), p.assembly.Warnings
	for _, s := range p.stacks {
		p.app.Warnings = append(p.app.Warnings, s.Warnings...)
	}
	if len(p.refusals) == 0 && p.traits.Template {
		var inputs assembly.Inputs
		if inputs, p.refusals = p.assembly.Inputs(); len(p.refusals) == 0 {
			p.refusals = inputs.Apply(p.stacks)
		}
	}
	return nil
}

// skipEmpty leaves out the stacks that have no resources, as CDK does. CDK would also delete one that is deployed;
// here only a destroy does that.
func (p *preparation) skipEmpty(ctx context.Context) error {
	empty := slices.DeleteFunc(slices.Clone(p.stacks), func(s *assembly.Stack) bool { return !s.Empty })
	if err := p.loadStates(ctx, empty); err != nil || len(p.refusals) > 0 {
		return err
	}
	for _, s := range empty {
		warning := events.Problemf(events.CodeEmptyStack, "the stack %s has no resources, so it is skipped", s.Name)
		if warning.Stack = s.Name; p.states[s].Exists {
			warning.Message += ". What was deployed under that name stays as it is. To delete it, run updraft destroy " + s.Name
		}
		p.app.Warnings = append(p.app.Warnings, warning)
	}
	p.stacks = slices.DeleteFunc(p.stacks, func(s *assembly.Stack) bool { return s.Empty })
	return nil
}

func (p *preparation) loadStates(ctx context.Context, stacks []*assembly.Stack) error {
	loaded, damage := make([]*state.Loaded, len(stacks)), make([]*events.Problem, len(stacks))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, s := range stacks {
		group.Go(func() (err error) { loaded[i], damage[i], err = p.own.LoadStack(ctx, s.Name); return err })
	}
	err := group.Wait()
	p.states = map[*assembly.Stack]*state.Loaded{}
	for i, s := range stacks {
		if p.states[s] = loaded[i]; damage[i] != nil {
			p.refuse(damage[i].Code, s, "%s", damage[i].Message)
		}
	}
	return err
}

// checkRemoval drops the stacks that are not there, and refuses now what would stop the destroy halfway.
func (p *preparation) checkRemoval(ctx context.Context) error {
	var dependents []*assembly.Stack
	for _, s := range p.assembly.Stacks {
		if !p.options.Exclusively && !slices.Contains(p.stacks, s) && len(among(s.Upstream(), p.stacks)) > 0 {
			dependents = append(dependents, s)
		}
	}
	if err := p.loadStates(ctx, slices.Concat(p.stacks, dependents)); err != nil || len(p.refusals) > 0 {
		return err
	}
	absent := func(s *assembly.Stack) bool { return !p.states[s].Exists && p.states[s].Lock == nil }
	for _, s := range p.stacks {
		if absent(s) {
			note := events.Problemf(events.CodeAlreadyDestroyed, "the stack %s has nothing to destroy", s.Name)
			p.app.Notes = append(p.app.Notes, note)
		} else if p.states[s].Protect {
			p.refuse(events.CodeStackProtected, s, "the stack %s is protected. Deploy it with terminationProtection off first, or leave it out", s.Name)
		}
	}
	p.stacks = slices.DeleteFunc(p.stacks, absent)
	for _, s := range slices.DeleteFunc(dependents, absent) {
		if needed := among(s.Upstream(), p.stacks); len(needed) > 0 {
			p.refuse(events.CodeStackInUse, s, "%s depends on %s, and would be left without it. Choose it too, or add the option exclusively", s.Path, strings.Join(needed, ", "))
		}
	}
	return nil
}

// among returns the names of the stacks that are also chosen.
func among(stacks, chosen []*assembly.Stack) []string {
	var names []string
	for _, s := range stacks {
		if slices.Contains(chosen, s) {
			names = append(names, s.Name)
		}
	}
	return names
}

// draftBriefs lists the members, each with its brief. A destroy goes in reverse.
func (p *preparation) draftBriefs(context.Context) error {
	after := map[string][]string{}
	order := slices.Clone(p.stacks)
	for _, s := range p.stacks {
		for _, need := range among(s.Upstream(), p.stacks) {
			if p.traits.Removes {
				after[need] = append(after[need], s.Name)
			} else {
				after[s.Name] = append(after[s.Name], need)
			}
		}
	}
	if p.traits.Removes {
		slices.Reverse(order)
	}
	briefs := make([]Brief, len(order))
	for i, s := range order {
		p.app.Members = append(p.app.Members, member{Stack: s.Name, After: after[s.Name]})
		briefs[i] = Brief{
			Constructs: s.Constructs,
			Uploaded:   p.object.Modified, Choice: Choice(p.object), Options: p.optionsFor(s, len(order) > 1), After: after[s.Name],
			Template: s.Template, Parameters: s.Parameters, Tags: s.Tags, Protect: s.Protect, StackPolicy: s.StackPolicy, Moved: s.Moved,
			Gates: s.Gates, Approved: p.app.Approved,
		}
		if p.traits.Preview && !p.addFiles(&briefs[i], s) {
			return nil
		}
	}
	p.order, p.briefs = order, briefs
	return nil
}

// addFiles gives a preview the templates that a deploy would have published, and reports whether it could.
func (p *preparation) addFiles(brief *Brief, s *assembly.Stack) bool {
	var err error
	if brief.Files, err = p.assembly.Templates(s); err != nil {
		p.refuse(events.CodeInvalidAssembly, s, "the cloud assembly cannot be used: %v", err)
	}
	return err == nil
}

func (p *preparation) writeBriefs(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, s := range p.order {
		run := p.app.memberStart(p.own.Settings.Bucket, s.Name).Run
		group.Go(func() error { return state.Write(ctx, p.own.State, briefKey(run), &p.briefs[i]) })
	}
	return group.Wait()
}
