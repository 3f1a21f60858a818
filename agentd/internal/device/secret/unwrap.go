package secret

import (
	"bytes"
	"iter"
	"slices"
	"sort"
)

const (
	// minWrapped is how many digits of base64 or hex come before a line break that may lie inside a secret.
	// Other lines, which are nearly all, are never held back for what follows them.
	minWrapped = 16
	// maxBreak bounds a line break with the indentation after it.
	maxBreak = 2 * minWrapped
)

// unwrapped is a text without the line breaks that interrupt its digits.
type unwrapped struct {
	text []byte
	gaps []gap
}

// gap is where a break was, with the size of all the breaks up to there.
type gap struct{ at, removed int }

// unwrap has no text if there is no such break.
func unwrap(text []byte) (u unwrapped) {
	copied := 0
	for at := range breakStarts(text) {
		if at-copied < minWrapped || !allDigits(text[at-minWrapped:at]) {
			continue
		}
		size := breakSize(text[at:])
		if size == 0 {
			continue
		}
		if u.text == nil {
			u.text = make([]byte, 0, len(text))
		}
		u.text, copied = append(u.text, text[copied:at]...), at+size
		u.gaps = append(u.gaps, gap{len(u.text), copied - len(u.text)})
	}
	if copied > 0 {
		u.text = append(u.text, text[copied:]...)
	}
	return u
}

// breakStarts yields, in order, the places where a line break could start. Seeking each byte by itself is several times as fast as [bytes.IndexAny].
func breakStarts(text []byte) iter.Seq[int] {
	seek := func(b byte, from int) int {
		if i := bytes.IndexByte(text[from:], b); i >= 0 {
			return from + i
		}
		return len(text)
	}
	return func(yield func(int) bool) {
		for feed, ret, slash := seek('\n', 0), seek('\r', 0), seek('\\', 0); ; {
			at := min(feed, ret, slash)
			if at == len(text) || !yield(at) {
				return
			}
			switch at {
			case feed:
				feed = seek('\n', at+1)
			case ret:
				ret = seek('\r', at+1)
			default:
				slash = seek('\\', at+1)
			}
		}
	}
}

// allDigits looks from the end, where most lines have something else.
func allDigits(text []byte) bool {
	for _, b := range slices.Backward(text) {
		if isNoDigit(b) {
			return false
		}
	}
	return true
}

func isNoDigit(b byte) bool {
	return (b|0x20 < 'a' || b|0x20 > 'z') && (b < '0' || b > '9') && b != '+' && b != '/' && b != '-' && b != '_'
}

// breakSize measures the line break that text starts with, as it is or as JSON escapes it.
// A last backslash counts, since the rest of its escape may be still to come.
func breakSize(text []byte) (size int) {
	for size < min(len(text), maxBreak) {
		switch rest := string(text[size:min(size+2, len(text))]); {
		case rest == `\n` || rest == `\r` || rest == `\`:
			size += len(rest)
		case rest[0] == '\n' || rest[0] == '\r' || rest[0] == ' ' || rest[0] == '\t':
			size++
		default:
			return size
		}
	}
	return size
}

// source returns where the byte at an index was in the original.
func (u unwrapped) source(at int) int {
	if n := sort.Search(len(u.gaps), func(i int) bool { return u.gaps[i].at > at }); n > 0 {
		return at + u.gaps[n-1].removed
	}
	return at
}
