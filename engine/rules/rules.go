// Package rules reads policy files, and holds changes against their rules, which are conditions in CEL. It does no I/O.
package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"

	"updraft/engine/plan"
	"updraft/events"
)

// Costs are in CEL's units, about one for each operation. They make a limit the same on every machine.
const (
	maxCost     = 200_000
	maxPlanCost = 20_000_000
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("stack", cel.StringType), cel.Variable("target", cel.StringType), cel.Variable("action", cel.StringType),
		cel.Variable("resource", cel.MapType(cel.StringType, cel.DynType)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Bindings(),
		cel.Macros(cel.GlobalMacro("has", 1, expandHas)), cel.ASTValidators(cel.ValidateRegexLiterals()),
	)
})

// Engine implements plan.RuleEngine, and keeps what it has compiled. The zero value is ready.
type Engine struct{ programs sync.Map }

func (e *Engine) program(when string) (cel.Program, error) {
	if kept, found := e.programs.Load(when); found {
		return kept.(cel.Program), nil
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(when)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("at column %d, %s", first.Location.Column()+1, first.Message)
	}
	if kind := ast.OutputType(); !kind.IsAssignableType(cel.BoolType) {
		return nil, fmt.Errorf("it gives a %s, not true or false", kind)
	}
	program, err := env.Program(ast, cel.CustomDecorator(guardWholeReads), cel.CostLimit(maxCost), cel.InterruptCheckFrequency(100))
	if err == nil {
		e.programs.Store(when, program)
	}
	return program, err
}

// answer is what a rule says of a change.
type answer int

const (
	no answer = iota
	yes
	undecided
)

// Judge implements plan.RuleEngine. It stops at the first rule that cannot be run.
func (e *Engine) Judge(ctx context.Context, c *plan.Context, subjects []plan.Subject) (ruling plan.Ruling) {
	var spent uint64
	for _, s := range subjects {
		inputs := inputsOf(c, s)
		for _, rule := range c.Rules {
			say := func(list *[]events.Problem, code, format string, args ...any) {
				*list = append(*list, events.Problem{Code: code, LogicalID: s.Address, Line: s.Line, Message: "the rule " + rule.Name + " " + fmt.Sprintf(format, args...)})
			}
			message := cmp.Or(rule.Message, "it matches "+rule.When)
			switch got, err := e.ask(ctx, rule, inputs, &spent); {
			case err != nil:
				say(&ruling.Broken, events.CodePolicyBroken, "cannot be decided: %v. Whoever keeps %s must mend it", err, plan.RulesPrefix)
				return ruling
			case got == no:
			case rule.Effect == plan.AskApproval && (got == undecided || s.Unlikely):
				// Nobody can approve in the middle of a run.
				say(&ruling.Approvals, events.CodeApprovalRequired, "may come to match %s: %s", s.Address, message)
			case rule.Effect == plan.AskApproval:
				say(&ruling.Approvals, events.CodeApprovalRequired, "matches %s: %s", s.Address, message)
			case s.Unlikely:
			case got == undecided:
				say(&ruling.Deferred, events.CodePolicyDeferred, "needs a value that is not known yet")
			case rule.Effect == plan.Warn:
				say(&ruling.Warnings, events.CodePolicyWarning, "warns: %s", message)
			default:
				say(&ruling.Denials, events.CodePolicyDenied, "denies it: %s", message)
			}
		}
	}
	return ruling
}

// ask runs a rule on each way in which a change may turn out.
func (e *Engine) ask(ctx context.Context, rule plan.Rule, inputs []map[string]any, spent *uint64) (answer, error) {
	program, err := e.program(rule.When)
	if err != nil {
		return no, err
	}
	var all answer
	for i, input := range inputs {
		out, details, err := program.ContextEval(ctx, input)
		if err != nil {
			return no, err
		}
		if *spent += *details.ActualCost(); *spent > maxPlanCost {
			return no, errors.New("the rules together cost too much for this plan")
		}
		got := no
		switch {
		case types.IsUnknown(out):
			got = undecided
		case out == types.True:
			got = yes
		case out != types.False:
			return no, fmt.Errorf("it gives a %s, not true or false", out.Type().TypeName())
		}
		if i > 0 && got != all {
			got = undecided
		}
		all = got
	}
	return all, nil
}
