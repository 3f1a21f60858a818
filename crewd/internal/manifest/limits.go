package manifest

// Limits besides those in proto and yamlfile. All are far above real use, and keep a file
// from costing the gateway much more than its size suggests.
const (
	maxNameBytes = 128
	maxRetries   = 1000
	maxRevisions = 100
	maxDelegated = 1000
	maxOutputs   = 64
)
