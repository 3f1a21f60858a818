package manifest

// Limits besides those in proto. All are far above real use, and keep a file
// from costing the gateway much more than its size suggests.
const (
	maxDepth = 32
	// maxEntries bounds a file's keys and list items, before and after aliases are expanded.
	maxEntries = 3_000_000
	// maxBracketed bounds those within one pair of brackets, in a file that is not JSON.
	maxBracketed = 250_000
	// maxPlanBytes bounds a plan's text once aliases, defaults and matrices are expanded.
	maxPlanBytes = 64 << 20
	maxNeeds     = 2_000_000
	maxNameBytes = 128
	maxRetries   = 1000
	maxProblems  = 100
	// maxCompared bounds the search for "Did you mean".
	maxCompared = 300_000
)
