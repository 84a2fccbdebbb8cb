package account

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"golang.org/x/sync/errgroup"

	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/schema"
	"updraft/statemachine"
)

const (
	// macroTime is how long all the macros of one plan may take. It leaves the plan time to report.
	macroTime = statemachine.PlanTimeout * 3 / 4
	// parallelReads bounds the states that are being read at once.
	parallelReads = 32
)

// macroDefinition is the record of a macro in a stack's state. There is no other list of macros, so one comes, goes
// and rolls back with its stack.
type macroDefinition struct{ stack, function string }

// macros is what a plan knows of macros. A template is loaded by one goroutine, so it needs no lock.
type macros struct {
	byName map[string][]macroDefinition
	spent  time.Duration
	// responses has a key for each fragment that a macro gave: its name and a digest.
	responses value.Map
}

// macroDefinitions reads every stack's state, once. One that is damaged defines nothing.
func (l *Lookups) macroDefinitions(ctx context.Context, name string) ([]macroDefinition, error) {
	if l.macros.byName != nil {
		return l.macros.byName[name], nil
	}
	stacks, err := state.Stacks(ctx, l.own.State)
	byName := map[string][]macroDefinition{}
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for _, stack := range stacks {
		group.Go(func() error {
			loaded, _, err := l.own.LoadStack(ctx, stack)
			if loaded == nil || err != nil {
				return err
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			for _, record := range loaded.Resources {
				if record.Type == schema.MacroType {
					name, _ := value.Text(value.Reveal(record.Properties[schema.MacroName]))
					function, _ := value.Text(value.Reveal(record.Properties[schema.MacroFunction]))
					byName[name] = append(byName[name], macroDefinition{stack, function})
				}
			}
			return nil
		})
	}
	if err := errors.Join(err, group.Wait()); err != nil {
		return nil, failure("read the stacks that may define macros", err)
	}
	l.macros.byName = byName
	return byName[name], nil
}

// RunMacro implements template.MacroRunner. It calls only a function that a deployed stack names as a macro.
func (l *Lookups) RunMacro(ctx context.Context, name string, request []byte) ([]byte, bool, error) {
	defined, err := l.macroDefinitions(ctx, name)
	if err != nil || len(defined) == 0 {
		return nil, false, err
	}
	if len(defined) > 1 {
		var stacks []string
		for _, each := range defined {
			stacks = append(stacks, each.stack)
		}
		slices.Sort(stacks)
		return nil, false, template.MacroError("it is defined more than once, in " + strings.Join(stacks, " and ") + ", and only one may stay")
	}
	started := time.Now()
	call, cancel := context.WithTimeout(ctx, macroTime-l.macros.spent)
	defer cancel()
	out, err := lambda.NewFromConfig(l.Config).Invoke(call, &lambda.InvokeInput{FunctionName: &defined[0].function, Payload: request})
	switch l.macros.spent += time.Since(started); {
	case err != nil && l.macros.spent >= macroTime:
		return nil, false, template.MacroError(fmt.Sprintf("the template's macros took more than the limit of %v", macroTime))
	case err != nil:
		return nil, false, failure("call the function "+defined[0].function, err)
	case out.FunctionError != nil:
		var crash struct{ ErrorType, ErrorMessage string }
		_ = json.Unmarshal(out.Payload, &crash) // a runtime may say it in another form
		return nil, false, template.MacroError(strings.TrimSpace(fmt.Sprintf("its function %s ended with an error: %s %s", defined[0].function, crash.ErrorType, crash.ErrorMessage)))
	}
	// Only the fragment counts, whatever the order of its keys.
	var response value.Map
	_ = json.Unmarshal(out.Payload, &response) // the caller refuses what is not JSON
	fragment, _ := json.Marshal(response["fragment"])
	l.macros.responses = value.With(l.macros.responses, []string{fmt.Sprintf("%s %x", name, sha256.Sum256(fragment))}, true)
	return out.Payload, true, nil
}

// CheckMacros refuses a template that defines a macro twice, or one that another stack defines.
func (l *Lookups) CheckMacros(ctx context.Context, t *template.Template) ([]events.Problem, error) {
	var refusals []events.Problem
	own := map[string]string{}
	for _, resource := range t.Resources {
		name, known := value.Text(resource.Properties[schema.MacroName])
		if resource.Type != schema.MacroType || !known {
			continue
		}
		defined, err := l.macroDefinitions(ctx, name)
		if err != nil {
			return nil, err
		}
		other := own[name]
		if i := slices.IndexFunc(defined, func(d macroDefinition) bool { return d.stack != l.Stack }); i >= 0 {
			other = "the stack " + defined[i].stack
		}
		if own[name] = resource.Address; other != "" {
			refusal := events.Problemf(events.CodeMacroExists, "%s defines the macro %s too. Give this one another name, or remove that one first", other, name)
			refusal.LogicalID, refusal.Line = resource.Address, resource.Line
			refusals = append(refusals, refusal)
		}
	}
	return refusals, nil
}
