// Package display words a crew's things for a terminal or a CI log.
//
// Tasks, agents and devices choose much of that text. None of it can move the
// cursor, hide or reorder what is shown, or pass for a command to a CI system.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/axcrew/axcrew/proto/lazy"
)

// Line returns s as one line, with an escape such as \n or \u202e in place of
// each character that would not show as itself.
func Line(s string) string { return escape(s, "") }

// Text is [Line], except that it keeps line feeds and tabs.
func Text(s string) string {
	s = escape(s, "\n\t")
	if strings.Contains(s, "::") {
		return leadingColons().ReplaceAllString(s, `$1:\x3a`)
	}
	return s
}

// Block returns the lines of s, each behind a margin that must start with a visible character.
func Block(margin, s string) string {
	var b strings.Builder
	for line := range strings.Lines(Text(s)) {
		b.WriteString(margin + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}

// GitHub takes "::" at the start of a line for a command. It and Azure act on "##[" and "##vso[" anywhere.
var (
	leadingColons  = lazy.Regexp(`(\n[\t\pZ]*)::`)
	ciCommandsJSON = strings.NewReplacer("##[", `#\u0023[`, "##vso[", `#\u0023vso[`)
)

func escape(s, keep string) string {
	if ordinaryRun(s) == len(s) {
		return s
	}
	return string(appendEscaped(nil, s, keep))
}

// ordinary has the bytes that need no second look: printable ASCII, apart from the start of a command to a CI system.
var ordinary = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '#'
	}
	return table
}()

// ordinaryRun returns how many ordinary bytes s starts with.
func ordinaryRun(s string) int {
	for i := range len(s) {
		if !ordinary[s[i]] {
			return i
		}
	}
	return len(s)
}

func appendEscaped(b []byte, s, keep string) []byte {
	for {
		run := ordinaryRun(s)
		if b, s = append(b, s[:run]...), s[run:]; s == "" {
			return b
		}
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case strings.HasPrefix(s, "##[") || strings.HasPrefix(s, "##vso["):
			b, size = append(b, `#\x23`...), len("##")
		case r == utf8.RuneError && size == 1:
			b = fmt.Appendf(b, `\x%02x`, s[0])
		case r == '#' || r < ' ' && strings.ContainsRune(keep, r) || !hidden(r):
			b = append(b, s[:size]...)
		default:
			b = append(b, strings.Trim(strconv.QuoteRuneToASCII(r), "'")...)
		}
		s = s[size:]
	}
}

func hidden(r rune) bool {
	// Persian, the Indic scripts and emoji are spelt with the joiners.
	const nonJoiner, joiner = '\u200c', '\u200d'
	return r != nonJoiner && r != joiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// appendColored is [Text] for one line of a program's output, which keeps its colors until the line ends.
func appendColored(b []byte, line string) []byte {
	reset := ""
	for {
		at := strings.IndexByte(line, '\x1b')
		if at < 0 {
			return append(appendEscaped(b, line, "\t"), reset...)
		}
		b, line, reset = appendEscaped(b, line[:at], "\t"), line[at:], "\x1b[0m"
		if size := colorSize(line); size > 0 {
			b, line = append(b, line[:size]...), line[size:]
		} else {
			b, line = appendEscaped(b, line[:1], ""), line[1:]
		}
	}
}

// colorSize measures the choice of a color that s starts with, if it does.
func colorSize(s string) int {
	if !strings.HasPrefix(s, "\x1b[") {
		return 0
	}
	size := len("\x1b[")
	for size < len(s) && (s[size] == ';' || '0' <= s[size] && s[size] <= '9') {
		size++
	}
	if !strings.HasPrefix(s[size:], "m") {
		return 0
	}
	return size + 1
}

// JSON returns v and a line feed, on one line if indent is empty.
func JSON(v any, indent string) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	if bytes.Contains(b.Bytes(), []byte("##")) {
		return []byte(ciCommandsJSON.Replace(b.String())), nil
	}
	return b.Bytes(), nil
}
