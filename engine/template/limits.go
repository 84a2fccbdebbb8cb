package template

// The limits that docs/templates.md states.
const (
	// MaxBytes is the size of the largest file that Read takes, once it is in UTF-8.
	MaxBytes = 8 << 20

	maxDepth = 200
	// maxValues and maxText bound a document once aliases, loops, includes and nested stacks are expanded.
	maxValues = 1_000_000
	maxText   = 32 << 20

	maxResources  = 5000
	maxStackDepth = 10
	maxProblems   = 200
)

// maxChain bounds conditions that use conditions, and nested stacks that read nested stacks.
const maxChain = 1000
