package tui

import (
	"strings"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"

	"github.com/axcrew/axcrew/proto/lazy"
)

var (
	heading = lazy.Regexp(`^#{1,6} +`)
	bullet  = lazy.Regexp(`^( *)[-*+] `)
	rule    = lazy.Regexp(`^(---+|\*\*\*+|___+) *$`)
	// underHeader is the row of a table that only gives its columns' alignment.
	underHeader = lazy.Regexp(`^[ |:-]+$`)
	cell        = lazy.Regexp("(?:`[^`]*`|\\\\.|[^|])+")
	span        = lazy.Regexp("`[^`]+`" + `|\*\*[^* ][^*]*\*\*|\B\*\pL[^*]*\*\B|~~[^~]+~~|\[[^\]]+\]\([^) ]+\)`)
)

// markdown styles a line at a time, so that a line is final once it has ended. Only a table waits for its last row.
// A library would wait for every block, and its highlighter slows every start of the program.
type markdown struct {
	// fence opened the block of code that the text is in, if any, and language followed it.
	fence, language string
	rows            []string
}

// add returns the finished lines that a line gives.
func (m *markdown) add(line string, width int) []string {
	if m.fence == "" && strings.HasPrefix(strings.TrimSpace(line), "|") {
		m.rows = append(m.rows, line)
		return nil
	}
	return append(m.endTable(width), m.style(line))
}

func (m *markdown) endTable(width int) []string {
	rows := m.rows
	if m.rows = nil; len(rows) < 2 || !underHeader().MatchString(rows[1]) {
		return rows
	}
	cells := func(row string) (texts []string) {
		for _, text := range cell().FindAllString(strings.TrimSpace(row), -1) {
			texts = append(texts, styleSpans(strings.ReplaceAll(strings.TrimSpace(text), `\|`, "|")))
		}
		return texts
	}
	t := table.New().BorderStyle(faint).Headers(cells(rows[0])...).StyleFunc(func(row, _ int) lipgloss.Style {
		return lipgloss.NewStyle().Padding(0, 1).Bold(row == table.HeaderRow)
	})
	for _, row := range rows[2:] {
		t.Row(cells(row)...)
	}
	if lipgloss.Width(t.String()) > width {
		t.Width(width)
	}
	return []string{t.String()}
}

func (m *markdown) style(line string) string {
	switch bare := strings.TrimSpace(line); {
	case m.fence == "" && (strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~")):
		m.language = strings.TrimLeft(bare, "`~")
		m.fence = strings.TrimSuffix(bare, m.language)
		return faint.Render(line)
	case m.fence != "" && strings.HasPrefix(bare, m.fence) && strings.Trim(bare, "`~") == "":
		m.fence = ""
		return faint.Render(line)
	case m.fence != "" && m.language == "diff" && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
		return styleContext(line) // By itself, it is most likely a header.
	case m.fence != "" && m.language == "diff":
		return highlight([]string{line})[0]
	case m.fence != "":
		return accent.Render(line)
	case heading().MatchString(line):
		return bold.Render(heading().ReplaceAllString(line, ""))
	case rule().MatchString(line):
		return faint.Render(strings.Repeat("─", 24))
	case strings.HasPrefix(line, ">"):
		return faint.Render("│") + styleSpans(line[1:])
	}
	return styleSpans(bullet().ReplaceAllString(line, "$1• "))
}

// styleSpans shows a link's address, which its text could belie.
func styleSpans(text string) string {
	return span().ReplaceAllStringFunc(text, func(s string) string {
		switch {
		case s[0] == '`':
			return accent.Render(strings.Trim(s, "`"))
		case s[0] == '[':
			label, address, _ := strings.Cut(s[1:], "](")
			return styleSpans(label) + faint.Render(" ("+address)
		case s[0] == '~':
			return lipgloss.NewStyle().Strikethrough(true).Render(strings.Trim(s, "~"))
		case s[1] == '*':
			return bold.Render(strings.ReplaceAll(strings.Trim(s, "*"), "`", ""))
		}
		return lipgloss.NewStyle().Italic(true).Render(strings.Trim(s, "*"))
	})
}
