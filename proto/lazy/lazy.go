// Package lazy keeps work out of the program's start, which every command pays for.
package lazy

import (
	"regexp"
	"sync"
)

// A Pattern is a regular expression that is compiled when it is first used.
type Pattern func() *regexp.Regexp

// Regexp returns a Pattern, which panics as [regexp.MustCompile] does.
func Regexp(pattern string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
