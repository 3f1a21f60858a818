package tui

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
)

// The colours are the terminal's own, so they suit its theme.
var (
	bold    = lipgloss.NewStyle().Bold(true)
	faint   = lipgloss.NewStyle().Faint(true)
	accent  = lipgloss.NewStyle().Foreground(lipgloss.Cyan)
	good    = lipgloss.NewStyle().Foreground(lipgloss.Green)
	bad     = lipgloss.NewStyle().Foreground(lipgloss.Red)
	warning = lipgloss.NewStyle().Foreground(lipgloss.Yellow)
)

var (
	heading = regexp.MustCompile(`^#{1,6} +`)
	bullet  = regexp.MustCompile(`^( *)[-*+] `)
	span    = regexp.MustCompile("`[^`]+`|\\*\\*[^* ][^*]*\\*\\*")
)

// markdown styles a line at a time, so that a line is final once it has ended.
// A library would wait for the whole block, and its highlighter slows every start of the program.
type markdown struct{ fenced bool }

func (m *markdown) style(line string) string {
	switch {
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		m.fenced = !m.fenced
		return faint.Render(line)
	case m.fenced:
		return accent.Render(line)
	case heading.MatchString(line):
		return bold.Render(heading.ReplaceAllString(line, ""))
	}
	return span.ReplaceAllStringFunc(bullet.ReplaceAllString(line, "$1• "), func(s string) string {
		if s[0] == '`' {
			return accent.Render(strings.Trim(s, "`"))
		}
		return bold.Render(strings.Trim(s, "*"))
	})
}

func styleDiff(line string) string {
	switch {
	case strings.HasPrefix(line, "  +"):
		return good.Render(line)
	case strings.HasPrefix(line, "  -"):
		return bad.Render(line)
	}
	return line
}

// Printable spells out the characters that could make a terminal show something else.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
