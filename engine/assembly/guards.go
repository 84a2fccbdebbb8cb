package assembly

import (
	"maps"
	"slices"
	"strings"

	"updraft/engine/internal/stackpolicy"
	"updraft/events"
)

func (in Inputs) applyStackPolicy(stacks []*Stack) []events.Problem {
	if in.StackPolicy == nil {
		return nil
	}
	document, err := stackpolicy.Check(in.StackPolicy)
	if err != nil {
		return []events.Problem{problem(events.CodeInvalidAssembly, "", "stack-policy in %s is not a stack policy: %v", InputsFile, err)}
	}
	for _, s := range stacks {
		s.StackPolicy = document
	}
	return nil
}

// checkMoved holds the entries against the whole app, since one for a stack that is not chosen is left for later.
func (a *Assembly) checkMoved(moved map[string]string) []events.Problem {
	var problems []events.Problem
	for _, key := range slices.Sorted(maps.Keys(moved)) {
		stack, from, _ := strings.Cut(key, ":")
		other, to, _ := strings.Cut(moved[key], ":")
		switch {
		case from == "" || to == "" || !slices.ContainsFunc(a.Stacks, func(s *Stack) bool { return s.Name == stack }):
			problems = append(problems, problem(events.CodeMoveInvalid, "", `under moved in %s, the entry %q must be "Stack:OldId": "Stack:NewId", with the name of one of the app's stacks`, InputsFile, key))
		case other != stack:
			problems = append(problems, problem(events.CodeMoveInvalid, stack, "under moved in %s, %s goes to another stack. Forget it here, and import it there", InputsFile, key))
		}
	}
	return problems
}

func (in Inputs) applyMoved(stacks []*Stack) {
	for _, s := range stacks {
		s.Moved = map[string]string{}
		for key, target := range in.Moved {
			if from, ours := strings.CutPrefix(key, s.Name+":"); ours {
				s.Moved[from] = strings.TrimPrefix(target, s.Name+":")
			}
		}
	}
}

func (in Inputs) applyGates(stacks []*Stack) []events.Problem {
	if err := in.Check(); err != nil {
		return []events.Problem{problem(events.CodeInvalidAssembly, "", "in %s, %v", InputsFile, err)}
	}
	for _, s := range stacks {
		s.Gates = in.Gates
	}
	return nil
}
