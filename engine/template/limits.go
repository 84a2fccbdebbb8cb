package template

import "fmt"

// The limits that docs/templates.md states.
const (
	// MaxBytes is the size of the largest file that Read takes, once it is in UTF-8.
	MaxBytes = 8 << 20

	maxDepth = 200
	// maxYAMLMarks lets in 5 MB of ordinary YAML, which has a mark to every 20 to 30 bytes, and keeps parsing under a second.
	maxYAMLMarks = 280_000
	// maxValues and maxText bound a document once aliases, loops, includes and nested stacks are expanded.
	maxValues = 1_000_000
	maxText   = 32 << 20

	maxResources  = 5000
	maxStackDepth = 10
	// maxChain bounds definitions that use one another: conditions, mappings and the outputs of nested stacks.
	maxChain      = 1000
	maxProblems   = 200
	maxMacroCalls = 500
	// maxPasses bounds how often Load starts again, having learned of an order that the template does not state.
	maxPasses = 20
)

// limitError says that a function's result would pass a limit.
type limitError string

func (e limitError) Error() string { return string(e) }

// allowance counts what is computed after Load.
type allowance struct{ values, text int }

// count passes on a result, unless it is one too many.
func (a *allowance) count(v any, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	values, text := sizeOf(v)
	if a.values, a.text = a.values+values, a.text+text; a.values > maxValues || a.text > maxText {
		return nil, limitError(fmt.Sprintf("the functions and dynamic references give more than the limit of %d values or %d MB of text; compute less", maxValues, maxText>>20))
	}
	return v, nil
}
