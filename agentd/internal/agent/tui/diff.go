package tui

import (
	"encoding/json"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/aymanbagabas/go-udiff"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool/files"
)

// highlight colours a unified diff. Where some lines take the place of as many, the part of each that differs stands out.
func highlight(diff []string) (styled []string) {
	for len(diff) > 0 {
		if atHeader(diff) {
			styled, diff = append(styled, bold.Render(diff[0]), bold.Render(diff[1])), diff[2:]
		}
		gone := run(diff, "-")
		come := run(diff[gone:], "+")
		for i, line := range diff[:gone+come] {
			style, other := bad, i+gone
			if i >= gone {
				style, other = good, i-gone
			}
			if gone == come {
				styled = append(styled, marked(line, diff[other], style))
			} else {
				styled = append(styled, style.Render(line))
			}
		}
		if diff = diff[gone+come:]; gone+come == 0 {
			styled, diff = append(styled, styleContext(diff[0])), diff[1:]
		}
	}
	return styled
}

// run counts the first lines that begin with a sign, and are no file's header.
func run(lines []string, sign string) (n int) {
	for n < len(lines) && strings.HasPrefix(lines[n], sign) && !atHeader(lines[n:]) {
		n++
	}
	return n
}

// atHeader looks at three lines, since a comment that is removed from SQL begins as a header does.
func atHeader(lines []string) bool {
	return len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") && strings.HasPrefix(lines[2], "@@")
}

func styleContext(line string) string {
	switch first, _, _ := strings.Cut(line, " "); first {
	case "diff", "---", "+++":
		return bold.Render(line)
	case "@@":
		return accent.Render(line)
	}
	return line
}

// marked reverses the middle of a line, between the start and the end that it shares with another.
func marked(line, other string, style lipgloss.Style) string {
	a, b := []rune(line), []rune(other)
	start, end := 1, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	if start == 1 && end == 0 {
		return style.Render(line)
	}
	return style.Render(string(a[:start])) + style.Reverse(true).Render(string(a[start:len(a)-end])) + style.Render(string(a[len(a)-end:]))
}

// changes returns the diff of each edit in a call of patch, or of all that a write puts in.
func changes(input json.RawMessage) (diff []string) {
	whole := func(text string) string {
		if text == "" || strings.HasSuffix(text, "\n") {
			return text
		}
		return text + "\n"
	}
	for _, e := range files.Replacements(string(input)) {
		// Its headers' line numbers would count from the edit's start, not the file's.
		if hunks := lines(udiff.Unified("", "", whole(e.Old), whole(e.New))); len(hunks) > 3 {
			diff = append(diff, hunks[3:]...)
		}
	}
	return diff
}
