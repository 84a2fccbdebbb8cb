package template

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
	maxChain    = 1000
	maxProblems = 200
)

// limitError says that a function's result would pass a limit.
type limitError string

func (e limitError) Error() string { return string(e) }
