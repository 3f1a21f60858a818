package tui

import (
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// The most lines that are shown of a call's output, of an edit, and of a prompt.
const outputLines, diffLines, promptLines = 4, 20, 10

// A transcript turns an agent's updates into finished lines.
type transcript struct {
	print func(string)
	width func() int
	// line is the unfinished end of the agent's words.
	line     string
	markdown markdown
	speaking bool
	// thought is the end of what the agent is thinking, while it is.
	thought string
	usage   acp.Usage
	calls   map[string]call
	// running is the title of the call that started last.
	running string
}

type call struct {
	acp.ToolCall
	// shown says that a question has already shown what it changes.
	shown bool
}

// Update shows an agent's progress.
func (s *Screen) Update(u acp.Update) { s.write(func(t *transcript) { t.update(u) }) }

func (t *transcript) update(u acp.Update) {
	const keptThought = 400
	if u.Kind != acp.AgentThoughtChunk {
		t.thought = ""
	}
	switch {
	case u.Kind == acp.AgentThoughtChunk:
		t.thought += u.Text
		t.thought = t.thought[max(len(t.thought)-keptThought, 0):]
	case u.Kind == acp.AgentMessageChunk:
		t.say(u.Text)
	case u.Kind == acp.UserMessageChunk:
		t.block(accent.Render("› ") + strings.Join(clip(lines(u.Text), promptLines), "\n  "))
	case u.Kind == acp.Notice:
		t.block(warning.Render("! " + Printable(u.Text)))
	case u.Kind == acp.UsageUpdated && u.Subagent == "":
		t.usage = u.Usage
	case u.Kind == acp.ToolCallBegun:
		if u.Call.Kind == acp.Execute {
			u.Call.Title = "$ " + u.Call.Title
		}
		t.endWords()
		t.calls[u.Call.ID] = call{ToolCall: u.Call}
	case u.Call.Status == acp.InProgress:
		t.running = t.calls[u.Call.ID].Title
	case u.Call.Status == acp.Completed || u.Call.Status == acp.Failed:
		t.endCall(u.Call)
	}
}

func (t *transcript) say(text string) {
	if !t.speaking {
		t.print("")
	}
	t.speaking = true
	all := strings.Split(t.line+text, "\n")
	for _, line := range all[:len(all)-1] {
		t.printAll("", t.markdown.add(Printable(strings.TrimSuffix(line, "\r")), t.width()))
	}
	t.line = all[len(all)-1]
}

func (t *transcript) endWords() {
	if t.line != "" {
		t.say("\n")
	}
	t.printAll("", t.markdown.endTable(t.width()))
	t.speaking, t.markdown = false, markdown{}
}

func (t *transcript) endTurn() {
	t.endWords()
	t.thought, t.running = "", ""
	clear(t.calls)
}

// block prints text after an empty line.
func (t *transcript) block(text string) {
	t.endWords()
	t.print("\n" + text)
}

func (t *transcript) question(text string) {
	if strings.Contains(text, "@@ -") { // It has a diff.
		for id, c := range t.calls {
			t.calls[id] = call{c.ToolCall, true}
		}
	}
	first, rest, _ := strings.Cut(text, "\n")
	t.block(warning.Bold(true).Render(first))
	var detail []string
	for line := range strings.Lines(rest) {
		detail = append(detail, strings.TrimPrefix(strings.TrimSuffix(line, "\n"), "  "))
	}
	t.printAll("  ", highlight(detail))
}

func (t *transcript) printAll(indent string, lines []string) {
	for _, line := range lines {
		t.print(indent + line)
	}
}

func (t *transcript) endCall(end acp.ToolCall) {
	c := t.calls[end.ID]
	delete(t.calls, end.ID)
	t.running = ""
	mark := good.Render("✓ ")
	if end.Status == acp.Failed {
		mark = bad.Render("✗ ")
	}
	t.block(mark + Printable(c.Title))
	switch {
	case end.Status == acp.Failed || c.Kind == acp.Execute:
		for _, line := range clip(lines(tool.OnScreen(end.Output)), outputLines) {
			t.print(faint.Render("  " + tool.Line(line)))
		}
	case c.Kind == acp.Edit && !c.shown:
		t.printAll("  ", highlight(clip(changes(c.Input), diffLines)))
	}
}

func lines(text string) []string {
	if text = strings.TrimRight(Printable(text), "\n"); text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// clip keeps both ends.
func clip(all []string, most int) []string {
	if len(all) <= most+1 {
		return all
	}
	return append(append(all[:most/2:most/2], fmt.Sprintf("… %d more lines", len(all)-most)), all[len(all)-most/2:]...)
}

func (t *transcript) progress() progress {
	const longest = 2000
	p := progress{usage: t.usage}
	switch preview := t.markdown; {
	case t.line != "":
		p.live = preview.style(Printable(strings.ToValidUTF8(t.line[max(len(t.line)-longest, 0):], "")))
	case t.running != "":
		p.live = faint.Render("• " + Printable(t.running))
	case t.thought != "":
		p.live = faint.Render("• " + Printable(strings.Join(strings.Fields(strings.ToValidUTF8(t.thought, "")), " ")))
	}
	return p
}
