package progress

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Plain is the view for a pipe or a log: tasks' output on one stream, and what happens to them on another.
type Plain struct {
	// JSON puts every event on the first stream, one a line, in place of output.
	// The second then has only what the run waits for.
	JSON bool
	// Unanswerable leaves out how to answer an approval.
	Unanswerable bool

	stdout, stderr *bufio.Writer
	output         *display.Output
	started        map[string]time.Time
	// explained has the reason last given for each task.
	explained map[string]string
}

// NewPlain returns a view that writes data to stdout and progress to stderr.
func NewPlain(stdout, stderr io.Writer) *Plain {
	p := &Plain{stdout: bufio.NewWriter(stdout), stderr: bufio.NewWriter(stderr), started: map[string]time.Time{}}
	p.output = display.NewOutput(inTurn{p.stdout, p.stderr}, true)
	return p
}

// inTurn keeps two buffered streams in order, for when both go to one place.
type inTurn struct{ stream, other *bufio.Writer }

func (t inTurn) Write(data []byte) (int, error) {
	t.other.Flush()
	return t.stream.Write(data)
}

// Event implements [View].
func (p *Plain) Event(e events.Event) {
	if !p.JSON {
		p.output.Event(e)
	} else if line, err := display.JSON(e, ""); err == nil {
		_, _ = inTurn{p.stdout, p.stderr}.Write(line)
	}
	if request, ok := e.Payload.(events.PermissionRequested); ok {
		p.say(e.Task + ": " + display.Happening(e) + "\n" + display.Ask(request.RequestID, request.Ask))
		if !p.Unanswerable {
			p.Note("  " + display.HowToAnswer(request.RequestID, request.Ask.Kind))
		}
		return
	}
	if p.JSON {
		return
	}
	what := display.Happening(e)
	switch e.Payload.(type) {
	case events.RunStarted, events.RunCompleted, events.RunFailed, events.RunCancelled:
		return
	case events.TaskStarted:
		p.started[e.Task] = e.Time
	case events.TaskCompleted:
		if start, ok := p.started[e.Task]; ok {
			what += " in " + display.Took(start, e.Time)
		}
		delete(p.started, e.Task)
	}
	switch {
	case what != "" && e.Task != "":
		p.Note(e.Task + ": " + what)
	case what != "":
		p.Note(string(e.Run) + ": " + what)
	}
}

// Explain implements [View]. It gives each reason once, for all the tasks that share it.
func (p *Plain) Explain(run proto.Run) {
	const most = 5
	var reasons []string
	tasks, explained := map[string][]string{}, map[string]string{}
	for _, t := range run.Tasks {
		if t.Status != proto.TaskReady || t.Reason == "" {
			continue
		}
		if explained[t.Name] = t.Reason; p.explained[t.Name] == t.Reason {
			continue
		}
		if tasks[t.Reason] == nil {
			reasons = append(reasons, t.Reason)
		}
		tasks[t.Reason] = append(tasks[t.Reason], t.Name)
	}
	p.explained = explained
	for _, reason := range reasons[:min(most, len(reasons))] {
		p.Note(display.Line(display.Some(tasks[reason]) + ": " + waiting(reason)))
	}
	if len(reasons) > most {
		p.Note(fmt.Sprintf("More tasks wait for other reasons. See `axcrew get tasks %s`.", run.ID))
	}
}

func waiting(reason string) string {
	if strings.HasPrefix(reason, "waiting") {
		return reason
	}
	return "waiting: " + reason
}

// Note implements [View].
func (p *Plain) Note(line string) { p.say(line + "\n") }

func (p *Plain) say(text string) { _, _ = io.WriteString(inTurn{p.stderr, p.stdout}, text) }

// Refresh implements [View].
func (p *Plain) Refresh() {
	p.stdout.Flush()
	p.stderr.Flush()
}

// Close implements [View].
func (p *Plain) Close() error {
	p.output.Close()
	p.stderr.Flush()
	return p.stdout.Flush()
}
