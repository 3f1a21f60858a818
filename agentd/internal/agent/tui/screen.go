// Package tui is the agent's terminal UI. It draws only the last few rows; all
// that is finished goes to the terminal's own scrollback.
package tui

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/axcrew/axcrew/proto/acp"
)

// An Input is something that the user does.
type Input struct {
	Line string
	// Interrupt asks for the work that is under way to stop.
	Interrupt bool
}

// Status is what the last row says.
type Status struct {
	Model    string
	Busy     bool
	Planning bool
}

// A Screen is a terminal that shows a conversation. It is safe for concurrent use.
type Screen struct {
	// Inputs has all but the answers to [Screen.Read]. It is closed when the user leaves.
	Inputs <-chan Input

	program *tea.Program
	width   atomic.Int32
	closed  chan struct{}
	err     error
	// turn lets one question be on the screen at a time.
	turn sync.Mutex

	mu         sync.Mutex
	transcript transcript
}

// Open takes over a terminal. "@" completes the names of files in dir, and "/" those of commands.
func Open(in io.Reader, out io.Writer, dir string, commands func() []string, history History) *Screen {
	inputs := make(chan Input, 64)
	s := &Screen{Inputs: inputs, closed: make(chan struct{})}
	s.transcript = transcript{print: s.print, width: func() int { return int(s.width.Load()) }, calls: map[string]call{}}
	sized := make(chan struct{})
	b := newBar(inputs, completer{dir, commands}, history)
	ready := sync.OnceFunc(func() { close(sized) })
	b.resized = func(width int) { s.width.Store(int32(width)); ready() } //nolint:gosec // a terminal's width
	s.program = tea.NewProgram(b, tea.WithInput(in), tea.WithOutput(out), tea.WithoutSignalHandler())
	go func() {
		_, s.err = s.program.Run()
		close(inputs)
		close(s.closed)
	}()
	select {
	case <-sized:
	case <-s.closed:
	}
	return s
}

// Close gives the terminal back.
func (s *Screen) Close() error {
	s.program.Send(leave{})
	<-s.closed
	return s.err
}

// Show sets the status. When work ends, the rest of the agent's words are printed.
func (s *Screen) Show(status Status) {
	s.write(func(t *transcript) {
		if !status.Busy {
			t.endTurn()
		}
	})
	s.program.Send(status)
}

// ForgetUsage takes the count of tokens off the last row, for when another session is opened.
func (s *Screen) ForgetUsage() { s.write(func(t *transcript) { t.usage = acp.Usage{} }) }

// Print adds text to the scrollback.
func (s *Screen) Print(text string) {
	s.write(func(t *transcript) { t.block(Printable(strings.TrimRight(text, "\n"))) })
}

// PrintDiff adds a unified diff, in colour.
func (s *Screen) PrintDiff(patch string) {
	s.write(func(t *transcript) { t.block(strings.Join(highlight(lines(patch)), "\n")) })
}

// Read prints a question, whose last line it shows as a hint, and returns the next line that the user enters.
func (s *Screen) Read(ctx context.Context, question string) (string, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	question = Printable(strings.TrimLeft(question, "\n"))
	last := strings.LastIndex(question, "\n") + 1
	s.write(func(t *transcript) { t.question(strings.TrimSuffix(question[:last], "\n")) })
	answer := make(chan string, 1)
	s.program.Send(asking{strings.Trim(question[last:], "> :"), answer})
	defer s.program.Send(asking{})
	select {
	case line := <-answer:
		s.write(func(t *transcript) { t.print(faint.Render("  → " + Printable(line))) })
		return line, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// Exec lends the terminal to a program.
func (s *Screen) Exec(cmd *exec.Cmd) error {
	done := make(chan error, 1)
	s.program.Send(tea.ExecProcess(cmd, func(err error) tea.Msg { done <- err; return nil })())
	select {
	case err := <-done:
		return err
	case <-s.closed:
		return s.err
	}
}

func (s *Screen) write(change func(*transcript)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.transcript)
	s.program.Send(s.transcript.progress())
}

// print goes a row at a time, since the renderer cannot insert more than a screenful.
func (s *Screen) print(text string) {
	for row := range strings.SplitSeq(ansi.Wrap(strings.ReplaceAll(text, "\t", "    "), int(s.width.Load()), ""), "\n") {
		if row == "" {
			row = " " // it would skip an empty one
		}
		s.program.Send(tea.Println(row)())
	}
}
