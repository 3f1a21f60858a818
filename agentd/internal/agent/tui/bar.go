package tui

import (
	"cmp"
	"fmt"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/axcrew/axcrew/proto/acp"
)

// The most rows that go to the draft, and to the line that the agent is in the middle of.
const draftRows, liveRows = 8, 4

// The messages from a [Screen] to its bar, besides [Status].
type (
	progress struct {
		live  string
		usage acp.Usage
	}
	asking struct {
		hint   string
		answer chan<- string
	}
	leave struct{}
)

// A bar is the part of the screen that changes: the agent's unfinished line, the user's draft, and the status.
type bar struct {
	inputs    chan<- Input
	completer completer
	resized   func(width int)

	width    int
	status   Status
	progress progress
	asking   asking
	left     bool

	draft textarea.Model
	// aside holds the draft while a question is open, so that it cannot become the answer.
	aside string
	// pastes pairs each placeholder with its text, which the editor would alter.
	pastes  []string
	choices []string
	history []string
	saved   History
	// back is how far the user has gone into history.
	back int
}

func newBar(inputs chan<- Input, c completer, saved History) *bar {
	draft := textarea.New()
	draft.Prompt, draft.ShowLineNumbers, draft.DynamicHeight = "› ", false, true
	draft.MaxHeight, draft.MaxContentHeight = draftRows, 1<<20
	draft.KeyMap.InsertNewline = key.NewBinding(key.WithKeys("ctrl+j", "alt+enter", "shift+enter"))
	draft.KeyMap.Paste.SetEnabled(false) // the terminal's own paste needs no helper program
	draft.SetStyles(textarea.Styles{Focused: textarea.StyleState{Prompt: accent}, Cursor: textarea.CursorStyle{Shape: tea.CursorBlock}})
	draft.SetVirtualCursor(false)
	draft.SetHeight(1)
	draft.Focus()
	return &bar{inputs: inputs, completer: c, draft: draft, history: saved.load(), saved: saved}
}

func (*bar) Init() tea.Cmd { return nil }

func (b *bar) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		b.width = cmp.Or(msg.Width, 80)
		b.draft.SetWidth(b.width)
		b.resized(b.width)
	case Status:
		b.status = msg
	case progress:
		b.progress = msg
	case asking:
		if msg.answer != nil {
			b.aside = b.draft.Value()
			b.draft.Reset()
		} else {
			b.draft.SetValue(b.aside + b.draft.Value())
		}
		b.asking = msg
	case leave:
		b.left, cmd = true, tea.Quit
	case tea.PasteMsg:
		b.paste(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(msg.Content))
	case tea.KeyPressMsg:
		cmd = b.press(msg)
	}
	return b, cmd
}

func (b *bar) press(k tea.KeyPressMsg) (cmd tea.Cmd) {
	b.choices = nil
	empty := b.draft.Value() == ""
	switch name := k.String(); {
	case b.status.Busy && (name == "esc" || name == "ctrl+c"):
		b.offer(Input{Interrupt: true})
	case empty && (name == "ctrl+c" || name == "ctrl+d"):
		b.left, cmd = true, tea.Quit
	case name == "ctrl+c":
		b.draft.Reset()
	case name == "enter":
		b.enter()
	case name == "tab":
		var rest string
		rest, b.choices = b.completer.complete(b.draft.Value())
		b.draft.MoveToEnd()
		b.draft.InsertString(rest)
	case name == "up" && b.draft.Line() == 0 && (empty || b.back > 0) && b.back < len(b.history):
		b.recall(b.back + 1)
	case name == "down" && b.draft.Line() == b.draft.LineCount()-1 && b.back > 0:
		b.recall(b.back - 1)
	default:
		b.draft, cmd = b.draft.Update(k)
	}
	return cmd
}

func (b *bar) recall(back int) {
	if b.back = back; back == 0 {
		b.draft.Reset()
	} else {
		entry := &b.history[len(b.history)-back]
		if strings.Contains(*entry, "\t") {
			*entry = b.hold(*entry)
		}
		b.draft.SetValue(*entry)
	}
}

func (b *bar) paste(text string) {
	const longest = 500
	if len(text) > longest || strings.ContainsAny(text, "\n\t") {
		text = b.hold(text)
	}
	b.draft.InsertString(text)
}

// hold returns a placeholder for text.
func (b *bar) hold(text string) string {
	placeholder := fmt.Sprintf("[paste %d: %d lines]", len(b.pastes)/2+1, strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1)
	b.pastes = append(b.pastes, placeholder, text)
	return placeholder
}

func (b *bar) enter() {
	typed := strings.TrimSpace(b.draft.Value())
	line := strings.NewReplacer(b.pastes...).Replace(typed)
	switch {
	case b.asking.answer != nil:
		b.asking.answer <- line
		b.asking.answer = nil
	case typed == "" || !b.offer(Input{Line: line}):
		return
	default:
		b.history = append(b.history, typed)
		b.saved.add(line)
	}
	b.recall(0)
}

// offer does not wait, since the reader may be waiting for the screen.
func (b *bar) offer(in Input) bool {
	select {
	case b.inputs <- in:
		return true
	default:
		return false
	}
}

func (b *bar) View() tea.View {
	if b.left {
		return tea.NewView("")
	}
	var above []string
	if b.progress.live != "" {
		rows := strings.Split(ansi.Wrap(b.progress.live, b.width, ""), "\n")
		above = rows[max(len(rows)-liveRows, 0):]
	}
	above = append(above, faint.Render(strings.Repeat("─", b.width)))
	v := tea.NewView(strings.Join(append(above, b.draft.View(), ansi.Truncate(b.footer(), b.width, "…")), "\n"))
	if v.Cursor = b.draft.Cursor(); v.Cursor != nil {
		v.Cursor.Y += len(above)
	}
	return v
}

func (b *bar) footer() string {
	hint := "/help"
	switch {
	case len(b.choices) > 0:
		return faint.Render(Printable(strings.Join(b.choices, "  ")))
	case b.asking.answer != nil:
		return warning.Render(cmp.Or(b.asking.hint, "Type your answer"))
	case b.status.Busy:
		hint = "working: Esc interrupts, typing steers"
	}
	parts := []string{hint, Printable(b.status.Model)}
	if b.status.Planning {
		parts = append(parts, "planning")
	}
	if usd := b.progress.usage.Total.USD; usd > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", max(usd, 0.01)))
	}
	if u := b.progress.usage; u.Size > 0 {
		parts = append(parts, fmt.Sprintf("%d tokens", u.Total.Tokens()), fmt.Sprintf("context %d%%", u.Used*100/u.Size))
	}
	return faint.Render(strings.Join(parts, " · "))
}
