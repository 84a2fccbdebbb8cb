package providers

import "errors"

// Class tells the engine what to do about an error.
type Class string

// The classes.
const (
	// Terminal: AWS refused, and would again.
	Terminal Class = "terminal"
	// Invalid: a value is malformed. No call was made.
	Invalid Class = "invalid"
	// Denied: a permission is missing. The message names the action.
	Denied Class = "denied"
	// Throttled: the call had no effect, and is made again soon.
	Throttled Class = "throttled"
	// Transient: the call had no effect, because of something that passes, such as IAM propagation, eventual
	// consistency or a dependency that is still going away. It is made again within a budget.
	Transient Class = "transient"
	// Unclear: the call may have taken effect, or may yet: a timeout, a lost reply, a server error.
	Unclear Class = "unclear"
	// NotFound: the resource does not exist.
	NotFound Class = "not-found"
	// AlreadyExists: the name is someone else's. Nothing may be cleaned up.
	AlreadyExists Class = "already-exists"
	// NotUpdatable: the change needs a replacement, and nothing was changed.
	NotUpdatable Class = "not-updatable"
)

// Error is a classified failure.
type Error struct {
	Class Class
	// Spent is set when the token cannot be used again, as after Cloud Control's FAILED. A retry is then a new
	// attempt: a new token, and Prepare again.
	Spent bool
	// Patient is set on a Transient error that can last many minutes, such as a network interface that AWS
	// has yet to release. It is retried until the resource's deadline.
	Patient bool
	// Conflict is set on a Transient error that another change to the same resource or parent has caused.
	Conflict bool
	// Attempts, on a Spent error of any class, asks for new attempts until the step has made so many.
	Attempts int
	Err      error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// ClassOf returns err's class. An error that no provider classified is Unclear, which is the safe guess.
func ClassOf(err error) Class {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified.Class
	}
	return Unclear
}
