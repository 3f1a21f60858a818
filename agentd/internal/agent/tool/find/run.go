package find

import (
	"regexp/syntax"
	"unicode/utf8"
)

// A run is a number of bytes in a row from one class, as in [0-9a-f]{40}. It
// stands in for clues where a pattern has no literal text.
type run struct {
	class  [256]bool
	length int
	size   int
}

// requiredRun returns the rarest run that every match of re holds, or nil.
func requiredRun(re *syntax.Regexp) (best *run) {
	switch re.Op {
	case syntax.OpCharClass:
		r := &run{length: 1}
		for i := 0; i < len(re.Rune); i += 2 {
			for c := re.Rune[i]; c <= min(re.Rune[i+1], utf8.RuneSelf-1); c++ {
				r.class[c], r.size = true, r.size+1
			}
			for c := utf8.RuneSelf; c < len(r.class) && re.Rune[i+1] >= utf8.RuneSelf; c++ {
				r.class[c] = true
			}
		}
		return r
	case syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpRepeat && re.Min == 0 {
			return nil
		}
		if best = requiredRun(re.Sub[0]); re.Op == syntax.OpRepeat && re.Sub[0].Op == syntax.OpCharClass {
			best.length = re.Min
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if r := requiredRun(sub); best == nil || (r != nil && r.size*best.length < best.size*r.length) {
				best = r
			}
		}
	default:
	}
	return best
}

// index returns where the first run in text starts, or len(text). It checks
// each window from its end, so one byte out of the class skips the whole window.
func (r *run) index(text []byte) int {
	for start := 0; start+r.length <= len(text); {
		i := start + r.length - 1
		for i >= start && r.class[text[i]] {
			i--
		}
		if i < start {
			return start
		}
		start = i + 1
	}
	return len(text)
}
