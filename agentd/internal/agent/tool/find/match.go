package find

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxClues = 16

// A matcher finds the lines that match a regular expression. Package regexp
// is slow, so it sees only the lines that hold a clue.
type matcher struct {
	re *regexp.Regexp
	// Every match holds one of clues, if there are any.
	clues []string
	// fold says that clues are in lower case, to be looked for in lowered text.
	fold bool
	// run, if set, is used in place of clues.
	run *run
}

func newMatcher(pattern string, literal, ignoreCase bool) (*matcher, error) {
	if pattern == "" || strings.Contains(pattern, "\n") {
		return nil, errors.New("the pattern must be one line, and not empty")
	}
	if literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w; set literal to search for plain text", err)
	}
	m := &matcher{}
	m.clues = m.required(tree)
	if r := requiredRun(tree); m.clues == nil || (r != nil && shortest(m.clues) == 1 && r.length >= 4 && r.size <= 32) {
		m.clues, m.run = nil, r
	}
	for i, clue := range m.clues {
		if m.fold {
			m.clues[i] = string(lower(nil, []byte(clue)))
		}
	}
	m.re, err = regexp.Compile(pattern)
	return m, err
}

// required returns strings of which every match of re holds one, or nil if it knows none.
func (m *matcher) required(re *syntax.Regexp) (clues []string) {
	switch re.Op {
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		m.fold = m.fold || fold
		// Leave out what has spellings that lowering ASCII would not find.
		for part := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool {
			return r == utf8.RuneError || (fold && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r)
		}) {
			if len(part) > shortest(clues) {
				clues = []string{part}
			}
		}
		// The Kelvin sign and the long s are the only others that fold to ASCII.
		if fold && clues != nil && strings.ContainsAny(clues[0], "KSks") {
			clues = append(clues, "\u212A", "\u017F")
		}
	case syntax.OpCapture, syntax.OpPlus:
		return m.required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return m.required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if c := m.required(sub); shortest(c) > shortest(clues) {
				clues = c
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			c := m.required(sub)
			if clues = slices.Compact(slices.Sorted(slices.Values(append(clues, c...)))); c == nil || len(clues) > maxClues {
				return nil
			}
		}
	default:
	}
	return clues
}

// shortest measures how common clues are likely to be. The two odd letters are rare.
func shortest(clues []string) (n int) {
	for _, c := range clues {
		if c != "\u212A" && c != "\u017F" && (n == 0 || len(c) < n) {
			n = len(c)
		}
	}
	return n
}

// lines yields where each matching line starts, and where the next line does.
func (m *matcher) lines(text []byte, scratch *[]byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		haystack := text
		if m.fold && m.clues != nil {
			*scratch = lower(*scratch, text)
			haystack = *scratch
		}
		// next holds where each clue occurs next, so that no text is scanned twice for it.
		next := slices.Repeat([]int{-1}, len(m.clues))
		for from := 0; from < len(text); {
			at := from
			for i, clue := range m.clues {
				if next[i] < from {
					next[i] = from + index(haystack[from:], clue)
				}
			}
			if m.clues != nil {
				at = slices.Min(next)
			} else if m.run != nil {
				at += m.run.index(text[from:])
			}
			if at == len(text) {
				return
			}
			start := from + bytes.LastIndexByte(text[from:at], '\n') + 1
			from = min(at+index(text[at:], "\n")+1, len(text))
			if m.re.Match(bytes.TrimRight(text[start:from], "\r\n")) && !yield(start, from) {
				return
			}
		}
	}
}

// common lists bytes from the rarer to the commonest in source code.
const common = "zqjkwvyxbghmpfdlucsonirate\t "

// index returns len(text) if clue is missing. It leads with the clue's rarest
// byte, since bytes.Index is fast only while its first byte is scarce.
func index(text []byte, clue string) int {
	rare := 0
	for i := range len(clue) {
		if strings.IndexByte(common, clue[i]) < strings.IndexByte(common, clue[rare]) {
			rare = i
		}
	}
	for at := rare; at < len(text); at++ {
		i := bytes.Index(text[at:], []byte(clue[rare:]))
		if i < 0 {
			break
		}
		if at += i; string(text[at-rare:at]) == clue[:rare] {
			return at - rare
		}
	}
	return len(text)
}

// lower copies text into buf with its ASCII letters in lower case, eight bytes at a time.
func lower(buf, text []byte) []byte {
	const ones = 0x0101010101010101
	buf = append(append(buf[:0], text...), make([]byte, 8)...)
	for b := buf; len(b) >= 8; b = b[8:] {
		word := binary.LittleEndian.Uint64(b)
		low := word & (0x7f * ones)
		upper := (low + (0x80-'A')*ones) &^ (low + (0x7f-'Z')*ones) &^ word & (0x80 * ones)
		binary.LittleEndian.PutUint64(b, word|upper>>2)
	}
	return buf[:len(text)]
}
