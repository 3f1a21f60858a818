package display

import (
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/axcrew/axcrew/events"
)

// longestLine is how much of an unfinished line is held back.
const longestLine = 64 << 10

// Output writes what many tasks print and say as whole lines, each behind its task's name.
type Output struct {
	w     io.Writer
	brief bool
	tasks map[string]*stream
	// lines has those that an event has completed, until they are written together.
	lines []byte
}

type stream struct {
	prefix       string
	rest         []byte
	afterReturn  bool
	conversation Conversation
}

// NewOutput returns an Output that leaves errors for w to remember. See [Conversation.Brief].
func NewOutput(w io.Writer, brief bool) *Output {
	return &Output{w: w, brief: brief, tasks: map[string]*stream{}}
}

// Event writes the lines that e completes.
func (o *Output) Event(e events.Event) {
	switch p := e.Payload.(type) {
	case events.TaskOutput:
		s := o.stream(e.Task)
		o.take(s, s.conversation.End()+p.String())
	case events.AgentUpdate:
		s := o.stream(e.Task)
		o.take(s, s.conversation.Next(p))
	case events.TaskCompleted, events.TaskFailed, events.TaskCancelled, events.TaskRetrying:
		o.end(e.Task)
	}
	o.flush()
}

// Close writes the lines that tasks have not finished.
func (o *Output) Close() {
	for _, task := range slices.Sorted(maps.Keys(o.tasks)) {
		o.end(task)
	}
	o.flush()
}

func (o *Output) flush() {
	if len(o.lines) > 0 {
		_, _ = o.w.Write(o.lines)
		o.lines = o.lines[:0]
	}
}

func (o *Output) stream(task string) *stream {
	s := o.tasks[task]
	if s == nil {
		s = &stream{prefix: Line(task) + " | ", conversation: Conversation{Brief: o.brief}}
		o.tasks[task] = s
	}
	return s
}

func (o *Output) end(task string) {
	if s := o.tasks[task]; s != nil && len(s.rest) > 0 {
		o.line(s, string(s.rest))
	}
	delete(o.tasks, task)
}

// take divides text into lines. It takes a carriage return for the end of one, as CI systems do.
func (o *Output) take(s *stream, text string) {
	for line := range strings.Lines(text) {
		for piece := range strings.SplitAfterSeq(line, "\r") {
			o.takePiece(s, piece)
		}
	}
	if cut := len(s.rest) - 1; cut >= longestLine {
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(s.rest[cut]); i++ {
			cut--
		}
		o.line(s, string(s.rest[:cut]))
		s.rest = slices.Clone(s.rest[cut:])
	}
}

// takePiece takes text in which only the last byte can end a line.
func (o *Output) takePiece(s *stream, piece string) {
	if piece == "" {
		return
	}
	text, last := piece[:len(piece)-1], piece[len(piece)-1]
	switch {
	case piece == "\n" && s.afterReturn:
	case last != '\n' && last != '\r':
		s.rest = append(s.rest, piece...)
	case len(s.rest) > 0:
		o.line(s, string(s.rest)+text)
		s.rest = s.rest[:0]
	default:
		o.line(s, text)
	}
	s.afterReturn = last == '\r'
}

func (o *Output) line(s *stream, line string) {
	o.lines = append(appendColored(append(o.lines, s.prefix...), line), '\n')
}
