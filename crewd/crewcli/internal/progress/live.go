package progress

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const (
	frameInterval = 40 * time.Millisecond
	// mostRows keeps the board from taking the whole of a tall terminal.
	mostRows = 30
	// mostPending is how much output may wait for the next frame.
	mostPending = 256 << 10
)

// Live is the view for a terminal. Output scrolls as usual, above a board of the
// tasks that is redrawn in place. It writes the few escape sequences that this
// takes itself, since every command would pay for a TUI library's start-up.
type Live struct {
	// Unanswerable leaves out how to answer an approval.
	Unanswerable bool

	screen *os.File
	board  *board
	asker  *Asker
	output *display.Output
	// pending is what will go above the board, and frame the board as it is on the screen.
	pending bytes.Buffer
	frame   []string
	drawnAt time.Time
	err     error
}

// NewLive returns a view of run, to be given its events from the start. With no
// asker it only says how to answer approvals. It is nil if screen cannot show one.
func NewLive(screen *os.File, run proto.Run, asker *Asker) *Live {
	if !term.IsTerminal(int(screen.Fd())) || os.Getenv("TERM") == "dumb" || !enableEscapes(screen) {
		return nil
	}
	l := &Live{screen: screen, board: newBoard(run, os.Getenv("NO_COLOR") == ""), asker: asker}
	l.output = display.NewOutput(&l.pending, true)
	return l
}

// Event implements [View].
func (l *Live) Event(e events.Event) {
	l.output.Event(e)
	switch p := e.Payload.(type) {
	case events.PermissionRequested:
		if l.asker != nil {
			l.asker.queue = append(l.asker.queue, question{e, p})
			break
		}
		if l.present(question{e, p}); !l.Unanswerable {
			l.Note("  " + display.HowToAnswer(p.RequestID, p.Ask.Kind))
		}
	case events.PermissionResolved:
		if l.asker != nil {
			l.asker.drop(p.RequestID)
		}
		l.Note(e.Task + ": " + display.Happening(e))
	case events.TaskRevised, events.AgentSteered:
		l.Note(l.board.paint("36", e.Task+": "+display.Happening(e)))
	case events.TaskFailed, events.TaskRetrying, events.EgressRefused:
		l.Note(l.board.paint("31", e.Task+": "+display.Happening(e)))
	}
	if l.pending.Len() > mostPending || e.Seq%1024 == 0 {
		l.Refresh()
	}
}

func (l *Live) present(q question) {
	l.Note(l.board.paint("1;33", q.event.Task+": "+display.Happening(q.event)))
	l.pending.WriteString(display.Ask(q.RequestID, q.Ask))
}

// Explain implements [View]. The board changes only here, so run may have just the tasks that have changed since [Live.Seq].
func (l *Live) Explain(run proto.Run) { l.board.update(run) }

// Seq returns the last event that the board reflects.
func (l *Live) Seq() uint64 { return l.board.run.Seq }

// Note implements [View].
func (l *Live) Note(line string) { l.pending.WriteString(line + "\n") }

// Refresh implements [View].
func (l *Live) Refresh() {
	if time.Since(l.drawnAt) < frameInterval && l.pending.Len() <= mostPending {
		return
	}
	width, height := l.size()
	var prompt []string
	if l.asker != nil {
		l.asker.poll(l.present, l.Note)
		prompt = l.asker.prompt(width - 1)
	}
	rows := min(mostRows, height*2/3, height-len(prompt)-1)
	if prompt == nil {
		prompt = []string{""} // where the cursor rests
	}
	l.show(slices.Concat(l.board.draw(time.Now(), width, rows), prompt))
}

func (l *Live) size() (width, height int) {
	width, height, err := term.GetSize(int(l.screen.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// show replaces the last frame, in one write, and leaves the cursor at the end of the new one.
func (l *Live) show(frame []string) {
	l.drawnAt = time.Now()
	if l.pending.Len() == 0 && slices.Equal(frame, l.frame) {
		return
	}
	const eraseLine, eraseBelow, wrapOff, wrapOn = "\x1b[K", "\x1b[J", "\x1b[?7l", "\x1b[?7h"
	var b strings.Builder
	if b.WriteString("\r"); len(l.frame) > 1 {
		fmt.Fprintf(&b, "\x1b[%dA", len(l.frame)-1)
	}
	if l.pending.Len() > 0 {
		// A terminal in raw mode does not add the carriage return.
		b.WriteString(eraseBelow + strings.ReplaceAll(l.pending.String(), "\n", "\r\n"))
		l.pending.Reset()
	}
	// A line that wrapped would make the frame taller than it is counted.
	b.WriteString(wrapOff + strings.Join(frame, eraseLine+"\r\n") + eraseBelow + wrapOn)
	if _, err := l.screen.WriteString(b.String()); l.err == nil {
		l.err = err
	}
	l.frame = frame
}

// Close implements [View]. The board stays on the screen, without its progress bar.
func (l *Live) Close() error {
	if l.asker != nil {
		l.asker.release()
	}
	l.output.Close()
	width, _ := l.size()
	frame := l.board.draw(time.Now(), width, mostRows)
	if frame[len(frame)-1] = ""; len(l.board.rows) >= len(frame) {
		frame = slices.Insert(frame, len(frame)-1, l.board.paint(dim, fmt.Sprintf("… and %d more", len(l.board.rows)-len(frame)+1)))
	}
	l.show(frame)
	return l.err
}
