// Package yamlfile reads the YAML or JSON files that people write: workflows and settings.
//
// [Parse] makes nodes of a file, and a [Decoder] makes values of them. Both carry
// on past a mistake, so that a [Report] has all of them, each with its place.
package yamlfile

// Limits, which keep a file from costing much more than its size suggests.
const (
	MaxDepth = 32
	// MaxEntries bounds a file's keys and list items, before aliases are expanded.
	MaxEntries = 3_000_000
	// MaxBracketed bounds those within one pair of brackets, in a file that is not JSON.
	MaxBracketed = 250_000
	MaxProblems  = 100
	// maxCompared and maxWordBytes bound the search for "Did you mean".
	maxCompared  = 300_000
	maxWordBytes = 128
)
