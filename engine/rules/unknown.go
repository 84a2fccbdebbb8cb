package rules

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// CEL's own partial evaluation takes a whole document for unknown if one value in it is. A plan could then never deny
// iam:* in a policy that also names a new queue. So unknown values sit inside the maps and lists, and this file mends
// the operations that would overlook them there.

func unknown() ref.Val { return types.NewUnknown(0, nil) }

// A partial collection has an unknown value somewhere in it.
type (
	partialMap  struct{ traits.Mapper }
	partialList struct{ traits.Lister }
)

func isPartial(v ref.Val) bool {
	switch v.(type) {
	case partialMap, partialList:
		return true
	}
	return false
}

func (l partialList) Contains(item ref.Val) ref.Val {
	if l.Lister.Contains(item) == types.True {
		return types.True
	}
	return unknown()
}

// expandHas is the macro has, as an operation that is unknown for a field of an unknown value.
func expandHas(h cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
	if args[0].Kind() != ast.SelectKind {
		return nil, h.NewError(args[0].ID(), "has takes a field, such as resource.after.Name")
	}
	holder, field := args[0].AsSelect().Operand(), h.NewLiteral(types.String(args[0].AsSelect().FieldName()))
	root := holder
	for root.Kind() == ast.SelectKind {
		root = root.AsSelect().Operand()
	}
	if name := root.AsCall().FunctionName(); name == operators.OptSelect || name == operators.OptIndex {
		return h.NewMemberCall("hasValue", h.NewCall(operators.OptSelect, holder, field)), nil
	}
	return h.NewCall(operators.In, field, holder), nil
}

// guardWholeReads decorates the calls that read all of a collection.
func guardWholeReads(i interpreter.Interpretable) (interpreter.Interpretable, error) {
	if call, is := i.(interpreter.InterpretableCall); is && slices.Contains([]string{operators.Equals, operators.NotEquals, "join", "format"}, call.Function()) {
		return wholeRead{call}, nil
	}
	return i, nil
}

type wholeRead struct{ interpreter.InterpretableCall }

func (w wholeRead) Eval(vars interpreter.Activation) ref.Val {
	var args []ref.Val
	for _, arg := range w.Args() {
		v := arg.Eval(vars)
		if types.IsUnknownOrError(v) {
			return v
		}
		args = append(args, v)
	}
	compares := w.Function() == operators.Equals || w.Function() == operators.NotEquals
	switch {
	case slices.ContainsFunc(args, isPartial) && (!compares || args[0].Type() == args[1].Type()):
		return unknown()
	case compares:
		return types.Bool((types.Equal(args[0], args[1]) == types.True) == (w.Function() == operators.Equals))
	}
	return w.InterpretableCall.Eval(vars)
}
