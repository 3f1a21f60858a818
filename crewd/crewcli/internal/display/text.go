// Package display words a crew's things for a terminal or a CI log.
//
// Tasks, agents and devices choose much of that text. None of it can move the
// cursor, hide or reorder what is shown, or pass for a command to a CI system.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line, with an escape such as \n or \u202e in place of
// each character that would not show as itself.
func Line(s string) string { return escape(s, "") }

// Text is [Line], except that it keeps line feeds and tabs.
func Text(s string) string {
	s = escape(s, "\n\t")
	if strings.Contains(s, "::") {
		return leadingColons.ReplaceAllString(s, `$1:\x3a`)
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

// GitHub takes "::" at the start of a line for a command. It and Azure act on the others anywhere.
var (
	leadingColons  = regexp.MustCompile(`(\n[\t\pZ]*)::`)
	ciCommands     = strings.NewReplacer("##[", `#\x23[`, "##vso[", `#\x23vso[`)
	ciCommandsJSON = strings.NewReplacer("##[", `#\u0023[`, "##vso[", `#\u0023vso[`)
)

func escape(s, keep string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '#' }) {
		return s
	}
	var b strings.Builder
	for i, r := range s {
		switch _, size := utf8.DecodeRuneInString(s[i:]); {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case hidden(r) && !strings.ContainsRune(keep, r):
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return ciCommands.Replace(b.String())
}

func hidden(r rune) bool {
	// Persian, the Indic scripts and emoji are spelt with the joiners.
	const nonJoiner, joiner = '\u200c', '\u200d'
	return r != nonJoiner && r != joiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

var color = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// colored is [Text] for one line of a program's output, which keeps its colors until the line ends.
func colored(line string) string {
	if !strings.Contains(line, "\x1b") {
		return Text(line)
	}
	var b strings.Builder
	at := 0
	for _, match := range color.FindAllStringIndex(line, -1) {
		b.WriteString(Text(line[at:match[0]]) + line[match[0]:match[1]])
		at = match[1]
	}
	return b.String() + Text(line[at:]) + "\x1b[0m"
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
