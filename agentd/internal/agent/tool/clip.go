package tool

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// A Mask hides secrets in text. It knows them only whole, so it must come before any cut.
type Mask func(string) string

// Apply returns text unchanged if m is nil.
func (m Mask) Apply(text string) string {
	if m == nil {
		return text
	}
	return m(text)
}

// Head returns at most the first n bytes of text, in whole characters.
func Head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:max(n, 0)]
}

// Ends returns the start and the end of a text that is longer than n bytes,
// about n together, in whole lines unless that would lose too much.
func Ends(text string, n int) (head, tail string) {
	head = Head(text, n/2)
	tail = text[len(Head(text, len(text)-n/2)):]
	if i := strings.LastIndexByte(head, '\n'); i > len(head)/2 {
		head = head[:i+1]
	}
	if i := strings.IndexByte(tail, '\n'); i < len(tail)/2 {
		tail = tail[i+1:]
	}
	return head, tail
}

// Clip leaves out the middle of a text that is longer than n bytes.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	head, tail := Ends(text, n)
	return head + "\n[…]\n" + tail
}

// Line shortens text to one line for people.
func Line(text string) string {
	const width = 120
	line := strings.Join(strings.Fields(Head(text, 4*width)), " ")
	if len(line) > width || len(text) > 4*width {
		return Head(line, width) + "…"
	}
	return line
}

// OnScreen returns a command's output as a terminal leaves it: without escape codes, and with only the last state of a progress bar.
func OnScreen(output string) string {
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		line = strings.TrimRight(ansi.Strip(line), "\r") // A code that never ends takes only its own line.
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}
