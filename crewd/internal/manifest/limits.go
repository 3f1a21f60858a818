package manifest

// Limits besides those in proto and yamlfile. All are far above real use, and keep a file
// from costing the gateway much more than its size suggests.
const (
	// maxPlanBytes bounds a plan's text once aliases, defaults and matrices are expanded.
	maxPlanBytes = 64 << 20
	maxNeeds     = 2_000_000
	maxNameBytes = 128
	maxRetries   = 1000
)
