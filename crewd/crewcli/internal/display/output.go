package display

import (
	"bytes"
	"io"
	"maps"
	"slices"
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
}

type stream struct {
	prefix       string
	rest         []byte
	afterReturn  bool
	conversation Conversation
}

// NewOutput returns an Output that leaves errors for w to remember. See [Conversation.Brief].
func NewOutput(w io.Writer, brief bool) *Output {
	return &Output{w, brief, map[string]*stream{}}
}

// Event writes the lines that e completes.
func (o *Output) Event(e events.Event) {
	switch p := e.Payload.(type) {
	case events.TaskOutput:
		s := o.stream(e.Task)
		o.write(s, append([]byte(s.conversation.End()), p.Bytes()...))
	case events.AgentUpdate:
		s := o.stream(e.Task)
		o.write(s, []byte(s.conversation.Next(p)))
	case events.TaskCompleted, events.TaskFailed, events.TaskCancelled, events.TaskRetrying:
		o.end(e.Task)
	}
}

// Close writes the lines that tasks have not finished.
func (o *Output) Close() {
	for _, task := range slices.Sorted(maps.Keys(o.tasks)) {
		o.end(task)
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
		o.line(s, s.rest)
	}
	delete(o.tasks, task)
}

// write takes a carriage return for the end of a line, as CI systems do.
func (o *Output) write(s *stream, data []byte) {
	for len(data) > 0 {
		if s.afterReturn {
			data = bytes.TrimPrefix(data, []byte("\n"))
		}
		end := slices.IndexFunc(data, func(c byte) bool { return c == '\n' || c == '\r' })
		if s.afterReturn = end >= 0 && data[end] == '\r'; end < 0 {
			s.rest = append(s.rest, data...)
			break
		}
		o.line(s, append(s.rest, data[:end]...))
		s.rest, data = s.rest[:0], data[end+1:]
	}
	if cut := len(s.rest) - 1; cut >= longestLine {
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(s.rest[cut]); i++ {
			cut--
		}
		o.line(s, s.rest[:cut])
		s.rest = slices.Clone(s.rest[cut:])
	}
}

func (o *Output) line(s *stream, line []byte) {
	_, _ = io.WriteString(o.w, s.prefix+colored(string(line))+"\n")
}
