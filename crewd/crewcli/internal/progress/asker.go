package progress

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Asker puts a run's approvals to the person at the keyboard, one at a time.
type Asker struct {
	Keyboard *Keyboard
	// Answer delivers an answer.
	Answer func(proto.RequestID, proto.Answer) error
	// Interrupt stands in for the signal that Ctrl-C does not raise during a question.
	Interrupt func()

	queue []question
	// showAt is when the first in the queue will show, and shown whether it has.
	showAt time.Time
	shown  bool
	typed  []rune
}

type question struct {
	event events.Event
	events.PermissionRequested
}

func (a *Asker) drop(id proto.RequestID) {
	i := slices.IndexFunc(a.queue, func(q question) bool { return q.RequestID == id })
	if i == 0 {
		a.release()
	}
	if i >= 0 {
		a.queue = slices.Delete(a.queue, i, i+1)
	}
}

// release gives the keyboard back, and forgets what was typed.
func (a *Asker) release() {
	a.Keyboard.release()
	a.showAt, a.shown, a.typed = time.Time{}, false, nil
}

// poll acts on the keys that have been pressed, and presents the next question when its time comes.
func (a *Asker) poll(present func(question), note func(string)) {
	if len(a.queue) > 0 && a.showAt.IsZero() {
		a.Keyboard.take()
		a.showAt = time.Now().Add(settling)
	}
	for len(a.Keyboard.keys) > 0 {
		// An arrow key, for one, arrives as an escape sequence.
		keys, _, _ := strings.Cut(<-a.Keyboard.keys, "\x1b")
		for _, key := range keys {
			a.press(key, note)
		}
	}
	if !a.shown && !a.showAt.IsZero() && time.Now().After(a.showAt) {
		a.shown = true
		present(a.queue[0])
	}
}

func (a *Asker) press(key rune, note func(string)) {
	const ctrlC, ctrlD, ctrlU, del = 3, 4, 21, 127
	switch {
	case key == ctrlC:
		a.release()
		a.queue = nil
		a.Interrupt()
	case !a.shown:
	case key == ctrlD:
		a.deliver(proto.Answer{Option: proto.RejectOnce}, note)
	case key == '\r' || key == '\n':
		if answer, understood := interpret(a.queue[0].Ask, string(a.typed)); understood {
			a.deliver(answer, note)
		}
		a.typed = nil
	case key == ctrlU:
		a.typed = nil
	case key == del || key == '\b':
		a.typed = a.typed[:max(0, len(a.typed)-1)]
	case !unicode.IsControl(key):
		a.typed = append(a.typed, key)
	}
}

func (a *Asker) deliver(answer proto.Answer, note func(string)) {
	q := a.queue[0]
	a.drop(q.RequestID)
	if err := a.Answer(q.RequestID, answer); err != nil {
		note(display.Text(err.Error()))
		if proto.CodeOf(err) != proto.CodeConflict {
			note(display.HowToAnswer(q.RequestID, q.Ask.Kind))
		}
	}
}

func interpret(ask proto.Ask, line string) (answer proto.Answer, understood bool) {
	line = strings.TrimSpace(line)
	if ask.Kind == proto.AskQuestion {
		if n, err := strconv.Atoi(line); err == nil && n >= 1 && n <= len(ask.Choices) && !slices.Contains(ask.Choices, line) {
			line = ask.Choices[n-1]
		}
		return proto.Answer{Option: proto.AllowOnce, Text: line}, line != ""
	}
	word, reason, _ := strings.Cut(line, " ")
	switch strings.ToLower(strings.TrimRight(word, ",:")) {
	case "y", "yes":
		return proto.Answer{Option: proto.AllowOnce}, reason == ""
	case "a", "always":
		return proto.Answer{Option: proto.AllowSession}, reason == "" && ask.Kind == proto.AskTool
	case "c", "change", "changes":
		return proto.Answer{Option: proto.RequestChanges, Text: strings.TrimSpace(reason)}, reason != "" && ask.Kind == proto.AskGate
	case "n", "no":
		return proto.Answer{Option: proto.RejectOnce, Reason: strings.TrimSpace(reason)}, true
	}
	return answer, false
}

// prompt returns the lines under the board, or nil if nothing is being asked.
func (a *Asker) prompt(width int) []string {
	if !a.shown {
		return nil
	}
	q, choices := a.queue[0], "Allow? y, n [reason], or c (changes to make), then Enter: "
	switch q.Ask.Kind {
	case proto.AskTool:
		choices = "Allow? y, a (always in this task), or n [reason], then Enter: "
	case proto.AskQuestion:
		choices = "Your answer (Ctrl-D declines): "
	case proto.AskGate:
	}
	title := q.event.Task + ": " + q.Ask.Title
	if len(a.queue) > 1 {
		title = "(1 of " + strconv.Itoa(len(a.queue)) + ") " + title
	}
	input := []rune(choices + display.Line(string(a.typed)))
	for input = input[max(0, len(input)-width):]; len(input) > 0 && display.Width(string(input)) > width; {
		input = input[1:]
	}
	return []string{"", display.Clip(display.Line(title), width), string(input)}
}
