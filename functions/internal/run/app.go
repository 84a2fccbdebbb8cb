package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"updraft/engine/assembly"
	"updraft/engine/state"
	"updraft/engine/upload"
	"updraft/events"
	"updraft/statemachine"
)

// app is the run of a cloud assembly, which takes no lock and touches no resource: it starts a member run for
// each stack. It is written once, after every member's brief and before any member starts.
type app struct {
	Start     statemachine.Start `json:"start"`
	StartedAt time.Time          `json:"startedAt"`
	Uploaded  time.Time          `json:"uploaded"`
	// Members are each after those that it waits for.
	Members  []member         `json:"members"`
	Warnings []events.Problem `json:"warnings,omitempty"`
	Notes    []events.Problem `json:"notes,omitempty"`
}

type member struct {
	Stack string `json:"stack"`
	// After names the stacks whose runs must succeed first.
	After []string `json:"after,omitempty"`
}

func appKey(run, name string) string { return "runs/" + run + "/app/" + name }

func (c *call) readApp(ctx context.Context, run string) (*app, error) {
	return state.Read[app](ctx, c.State, appKey(run, "app.json"))
}

// mayBeApp is also true of an upload that can no longer be read, since an earlier call may have read it.
func (c *call) mayBeApp(o *opening) bool {
	return c.Key != "" && !events.IsMemberRun(c.Run) && (o.object == nil || upload.IsArchive(o.object.Body))
}

// choiceOf tells apart uploads to one key that are for different stacks, and so do not supersede each other.
func choiceOf(object *state.Object) string {
	options := events.MetadataOptions(object.Metadata)
	return fmt.Sprintf("%q %q", options["stack"], options["exclusively"])
}

// beginApp takes an assembly's run as far as its first members.
func (c *call) beginApp(ctx context.Context, o *opening) error {
	a, err := c.readApp(ctx, c.Run)
	if err != nil {
		return err
	}
	if a == nil {
		// The state that was read is not the app's, but that of any stack with its name.
		nothing := &opening{}
		switch {
		case o.object == nil:
			return c.conclude(ctx, o, events.Refused, *o.refusal)
		case o.current != nil && o.current.VersionID != c.VersionID && choiceOf(o.current) == choiceOf(o.object):
			return c.conclude(ctx, nothing, events.Superseded)
		case o.cancel.covers(o.object.Modified, c.StartedAt):
			return c.conclude(ctx, nothing, events.Cancelled, problem(events.CodeCancelled, "the run was cancelled before it began. Nothing was touched"))
		}
		p := &preparation{call: c, object: o.object, app: app{Start: c.Start, StartedAt: c.StartedAt, Uploaded: o.object.Modified}}
		if err := p.prepare(ctx); err != nil {
			return err
		}
		if len(p.refusals) > 0 {
			report := c.report(events.Refused, p.refusals...)
			report.Warnings = p.app.Warnings
			return c.finish(ctx, report)
		}
		if created, err := state.Create(ctx, c.State, appKey(c.Run, "app.json"), &p.app); err != nil || !created {
			c.Next = statemachine.NextPlan
			return err
		}
		a = &p.app
	}
	c.App = true
	return c.tend(ctx, a)
}

// preparation turns an uploaded assembly into an app and its members' briefs, or into refusals.
type preparation struct {
	*call
	object   *state.Object
	options  events.Options
	assembly *assembly.Assembly
	stacks   []*assembly.Stack
	// states are read only where they are needed.
	states   map[*assembly.Stack]*state.Loaded
	app      app
	refusals []events.Problem
}

func (p *preparation) refuse(code string, stack *assembly.Stack, format string, args ...any) {
	refusal := problem(code, format, args...)
	if stack != nil {
		refusal.Stack = stack.Name
	}
	p.refusals = append(p.refusals, refusal)
}

func (p *preparation) prepare(ctx context.Context) error {
	steps := []func(context.Context) error{p.unpack, p.checkOptions, p.publishAssets, p.stage}
	if p.action() == events.Destroy {
		steps = []func(context.Context) error{p.unpack, p.checkOptions, p.checkDestroy, p.stage}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil || len(p.refusals) > 0 {
			return err
		}
	}
	return nil
}

func (p *preparation) place() assembly.Place {
	return assembly.Place{Partition: p.Scope.Partition, Account: p.Scope.Account, Region: p.Scope.Region}
}

func (p *preparation) unpack(context.Context) error {
	key, err := events.ParseKey(p.Key)
	if err != nil {
		return err
	}
	read, refusals := upload.Parse(key, p.object.Body, p.object.Metadata)
	if p.refusals = refusals; read == nil {
		return nil
	}
	if p.options = read.Options; p.action() == events.Import {
		p.refuse(events.CodeUnexpectedBody, nil, "import takes one stack's template, not a zip. Give <Stack>.template.json from the assembly")
		return nil
	}
	files, refusals := assembly.Unzip(p.object.Body)
	if p.refusals = refusals; files == nil {
		return nil
	}
	if p.assembly, p.refusals = assembly.Read(files); len(p.refusals) > 0 {
		return nil
	}
	if p.stacks, p.refusals = p.assembly.Choose(p.action(), p.options); len(p.refusals) > 0 {
		return nil
	}
	p.refusals, p.app.Warnings = p.assembly.Load(p.action(), p.stacks, p.place()), p.assembly.Warnings
	for _, s := range p.stacks {
		p.app.Warnings = append(p.app.Warnings, s.Warnings...)
	}
	if len(p.refusals) == 0 && p.action() != events.Destroy {
		var inputs assembly.Inputs
		if inputs, p.refusals = p.assembly.Inputs(); len(p.refusals) == 0 {
			p.refusals = inputs.Apply(p.stacks)
		}
	}
	return nil
}

func (p *preparation) loadStates(ctx context.Context, stacks []*assembly.Stack) error {
	loaded, damage := make([]*state.Loaded, len(stacks)), make([]*events.Problem, len(stacks))
	err := forEach(stacks, func(i int, s *assembly.Stack) (err error) {
		loaded[i], err = state.Load(ctx, p.State, s.Name)
		damage[i], err = unreadable(err)
		return err
	})
	p.states = map[*assembly.Stack]*state.Loaded{}
	for i, s := range stacks {
		if p.states[s] = loaded[i]; damage[i] != nil {
			p.refuse(damage[i].Code, s, "%s", damage[i].Message)
		}
	}
	return err
}

// addressLists are the options that name resources.
func addressLists(o *events.Options) []*[]string {
	return []*[]string{&o.PinCloudControl, &o.RecreateViaCCAPI, &o.RecreateViaSDKProvider, &o.AllowDelete, &o.Retain}
}

// checkOptions refuses what fits no chosen stack. A single stack judges its options itself.
func (p *preparation) checkOptions(ctx context.Context) error {
	if len(p.stacks) == 1 {
		return nil
	}
	if p.options.ExpectPlan != "" {
		p.refuse(events.CodeOptionNotForAction, nil, "expect-plan holds one stack to its plan, and %d are chosen. Choose one, with stack and exclusively", len(p.stacks))
	}
	var addresses []string
	for _, list := range addressLists(&p.options) {
		addresses = append(addresses, *list...)
	}
	if len(addresses) == 0 {
		return nil
	}
	if err := p.loadStates(ctx, p.stacks); err != nil || len(p.refusals) > 0 {
		return err
	}
	for _, address := range addresses {
		if !slices.ContainsFunc(p.stacks, func(s *assembly.Stack) bool { return p.has(s, address) }) {
			p.refuse(events.CodeInvalidOption, nil, "an option names the resource %s, which no chosen stack has. Give its logical id", address)
		}
	}
	for _, address := range p.options.PinCloudControl {
		p.notePin(address)
	}
	return nil
}

// notePin says, once for the app, that a pin reaches only some of its stacks. The stacks themselves say nothing.
func (p *preparation) notePin(address string) {
	var with, without []string
	for _, s := range p.stacks {
		if p.has(s, address) {
			with = append(with, s.Name)
		} else {
			without = append(without, s.Name)
		}
	}
	if len(with) > 0 && len(without) > 0 {
		p.app.Notes = append(p.app.Notes, problem(events.CodePinInSomeStacks, "pin-cc-api applies to %s in %s. There is no such resource in %s",
			address, strings.Join(with, ", "), strings.Join(without, ", ")))
	}
}

func (p *preparation) has(s *assembly.Stack, address string) bool {
	return s.Declares(address) || p.states[s].Resources[address] != nil
}

// optionsFor leaves a member the options that are for it.
func (p *preparation) optionsFor(s *assembly.Stack, shared bool) events.Options {
	options := p.options
	options.All, options.Stacks, options.Exclusively = false, nil, false
	for _, list := range addressLists(&options) {
		*list = slices.DeleteFunc(slices.Clone(*list), func(address string) bool { return shared && !p.has(s, address) })
	}
	return options
}

// checkDestroy drops the stacks that are not there, and refuses now what would stop the destroy halfway.
func (p *preparation) checkDestroy(ctx context.Context) error {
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
			note := problem(events.CodeAlreadyDestroyed, "the stack %s has nothing to destroy", s.Name)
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

// stage writes each member's brief. A destroy goes in reverse.
func (p *preparation) stage(ctx context.Context) error {
	after := map[string][]string{}
	order := slices.Clone(p.stacks)
	for _, s := range p.stacks {
		for _, need := range among(s.Upstream(), p.stacks) {
			if p.action() == events.Destroy {
				after[need] = append(after[need], s.Name)
			} else {
				after[s.Name] = append(after[s.Name], need)
			}
		}
	}
	if p.action() == events.Destroy {
		slices.Reverse(order)
	}
	briefs := make([]brief, len(order))
	for i, s := range order {
		p.app.Members = append(p.app.Members, member{Stack: s.Name, After: after[s.Name]})
		briefs[i] = brief{
			Uploaded: p.object.Modified, Choice: choiceOf(p.object), Options: p.optionsFor(s, len(order) > 1), After: after[s.Name],
			Template: s.Template, Parameters: s.Parameters, Tags: s.Tags, Protect: s.Protect,
		}
		if p.action() == events.Diff {
			var err error
			if briefs[i].Files, err = p.assembly.Templates(s); err != nil {
				p.refuse(events.CodeInvalidAssembly, s, "the cloud assembly cannot be used: %v", err)
				return nil
			}
		}
	}
	return forEach(order, func(i int, s *assembly.Stack) error {
		return state.Write(ctx, p.State, briefKey(p.memberStart(&p.app, s.Name).Run), &briefs[i])
	})
}
