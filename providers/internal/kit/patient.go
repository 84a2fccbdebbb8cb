package kit

import (
	"slices"

	"updraft/providers"
)

// Patiently has a refusal with one of these codes retried until the resource's deadline, for a dependent that
// AWS takes minutes to let go of. It returns any other err as it is.
func Patiently(err error, codes ...string) error {
	if !slices.Contains(codes, Code(err)) {
		return err
	}
	return &providers.Error{Class: providers.Transient, Patient: true, Err: classify(err, nil).Err}
}
