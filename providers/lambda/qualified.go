package lambda

import (
	"slices"
	"strings"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// functionRef is a function's ARN, and the version or alias that goes with it, if any.
type functionRef struct{ arn, qualifier string }

// refer reads any of the ways to name a function: name, partial ARN or ARN, each with or without a qualifier.
func refer(o *kit.Operation, function string) functionRef {
	parts := strings.Split(function, ":")
	full := strings.Split(o.ARN("lambda", "function"), ":")
	// A partial ARN gives the end of what comes before "function".
	if at := slices.Index(parts[:len(parts)-1], "function"); at > 0 && at < len(full) {
		copy(full[len(full)-1-at:], parts[:at])
		parts = parts[at+1:]
	}
	return functionRef{strings.Join(append(full, parts[0]), ":"), strings.Join(parts[1:], ":")}
}

func (r functionRef) name() string { return kit.After(":")(r.arn) }

func (r functionRef) String() string { return strings.TrimSuffix(r.arn+":"+r.qualifier, ":") }

// asDeclared returns the template's spelling of a function, if it names the one that Lambda gives.
func asDeclared(o *kit.Operation, declared, actual string) string {
	if refer(o, declared) == refer(o, actual) {
		return declared
	}
	return actual
}

// conflicts classifies the code by which Lambda says that a function is busy.
func conflicts() map[string]providers.Class {
	return map[string]providers.Class{"ResourceConflictException": providers.Transient}
}

// unlessTaken marks the conflict of a create whose place is taken, which only its message tells from a busy function.
func unlessTaken(err error) error {
	if kit.Code(err) == "ResourceConflictException" && strings.Contains(err.Error(), "exists") {
		return &providers.Error{Class: providers.AlreadyExists, Err: err}
	}
	return err
}

// addressed mirrors properties into an input, for the function and qualifier in the physical id.
func addressed[Input, P any](o *kit.Operation, p *P) *Input {
	input, target := kit.To[*Input](p), refer(o, o.ID)
	kit.Mirror(input, struct{ FunctionName, Qualifier string }{target.arn, target.qualifier})
	return input
}
