package app

import (
	"context"
	"slices"
	"strings"

	"updraft/engine/assembly"
	"updraft/engine/state"
	"updraft/events"
)

// addressLists are the options that name resources.
func addressLists(o *events.Options) []*[]string {
	return []*[]string{&o.PinCloudControl, &o.RecreateViaCCAPI, &o.RecreateViaSDKProvider, &o.AllowDelete, &o.AllowReplace, &o.OverrideStackPolicy, &o.Retain}
}

// checkOptions refuses what fits no chosen stack. A single stack judges its options itself.
func (p *preparation) checkOptions(ctx context.Context) error {
	if len(p.stacks) == 1 {
		return nil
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
		p.app.Notes = append(p.app.Notes, events.Problemf(events.CodePinInSomeStacks, "pin-cc-api applies to %s in %s. There is no such resource in %s",
			address, strings.Join(with, ", "), strings.Join(without, ", ")))
	}
}

func (p *preparation) has(s *assembly.Stack, address string) bool {
	return s.Declares(address) || p.states[s].Resources[address] != nil ||
		slices.ContainsFunc(p.states[s].Retiring, func(old state.Retiring) bool { return old.Address == address })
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
