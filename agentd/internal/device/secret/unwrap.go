package secret

import (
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
	for at := endOfDigits(text, minWrapped); at < len(text); at = endOfDigits(text, at+minWrapped) {
		size := breakSize(text[at:])
		if size == 0 || text[at] == ' ' || text[at] == '\t' {
			continue
		}
		u.text, copied = append(u.text, text[copied:at]...), at+size
		u.gaps = append(u.gaps, gap{len(u.text), copied - len(u.text)})
		at = copied
	}
	if copied > 0 {
		u.text = append(u.text, text[copied:]...)
	}
	return u
}

// endOfDigits returns where the first run of minWrapped digits or more ends that reaches from, or else the text's end.
// It looks backwards from each place, which lets it pass over most of a usual text.
func endOfDigits(text []byte, from int) int {
	for run := 0; run < minWrapped && from < len(text); run++ {
		if isNoDigit(text[from-run-1]) {
			from, run = from-run+minWrapped, -1
		}
	}
	for from < len(text) && !isNoDigit(text[from]) {
		from++
	}
	return min(from, len(text))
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
