package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/control/internal/display"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// board is the state of a run's tasks, as its events tell it from the start.
type board struct {
	run    proto.RunSummary
	rows   []row
	byName map[string]*row
	color  bool
}

type row struct {
	name, device string
	needs        []string
	status       proto.TaskStatus
	// note is what the task waits for, or why it did not complete.
	note           string
	started, ended time.Time
	// asking is how many of its approvals are pending.
	asking int
}

func newBoard(run proto.Run, color bool) *board {
	b := &board{run.RunSummary, make([]row, len(run.Tasks)), make(map[string]*row, len(run.Tasks)), color}
	for i, t := range run.Tasks {
		b.rows[i] = row{name: t.Name, needs: t.Needs, status: proto.TaskPending}
		b.byName[t.Name] = &b.rows[i]
	}
	return b
}

func (b *board) apply(e events.Event) {
	if retry, ok := e.Payload.(events.RunRetried); ok {
		for _, name := range retry.Tasks {
			if r := b.byName[name]; r != nil {
				*r = row{name: name, needs: r.needs, status: proto.TaskPending}
			}
		}
	}
	r := b.byName[e.Task]
	if r == nil {
		return
	}
	end := func(status proto.TaskStatus, note string) { r.status, r.note, r.ended = status, note, e.Time }
	switch p := e.Payload.(type) {
	case events.TaskReady:
		r.status, r.note = proto.TaskReady, "waiting for a device"
	case events.TaskStarted:
		r.status, r.note, r.device, r.started, r.ended = proto.TaskRunning, "", p.DeviceName, e.Time, time.Time{}
		if e.Attempt > 1 {
			r.note = fmt.Sprint("attempt ", e.Attempt)
		}
	case events.TaskStalled, events.TaskStopping:
		r.note = display.Happening(e)
	case events.TaskReconnected:
		r.note = ""
	case events.PermissionRequested:
		r.asking++
	case events.PermissionResolved:
		r.asking--
	case events.TaskRetrying:
		end(proto.TaskPending, display.Happening(e))
	case events.TaskCompleted:
		end(proto.TaskCompleted, "")
	case events.TaskSuspended:
		r.status = proto.TaskSuspended
	case events.TaskResumed:
		r.status = proto.TaskRunning
	case events.TaskFailed:
		end(proto.TaskFailed, p.Reason)
	case events.TaskSkipped:
		end(proto.TaskSkipped, "skipped: "+p.Reason)
	case events.TaskCancelled:
		end(proto.TaskCancelled, "cancelled")
	}
}

func (r *row) state() proto.TaskStatus {
	if r.asking > 0 {
		return proto.TaskWaiting
	}
	return r.status
}

// look is how tasks in a state are drawn.
type look struct {
	status      proto.TaskStatus
	mark, style string
}

// looks are in the order in which tasks get a row when not all of them fit.
var looks = []look{
	{proto.TaskWaiting, "?", "1;33"}, {proto.TaskRunning, "●", "36"}, {proto.TaskFailed, "✗", "31"},
	{proto.TaskSuspended, "‖", "33"}, {proto.TaskReady, "○", "33"}, {proto.TaskPending, "·", dim}, {proto.TaskCancelled, "⊘", dim},
	{proto.TaskCompleted, "✓", "32"}, {proto.TaskSkipped, "-", dim},
}

const dim = "2"

func (b *board) paint(style, s string) string {
	if !b.color || s == "" {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

func (r *row) look() int {
	state := r.state()
	return slices.IndexFunc(looks, func(l look) bool { return l.status == state })
}

// pick returns at most n rows, in the order of the file, and the count of all in each state.
func (b *board) pick(n int) (picked []*row, counts map[proto.TaskStatus]int) {
	byLook, totals := make([][]int, len(looks)), make([]int, len(looks))
	for i := range b.rows {
		l := b.rows[i].look()
		if totals[l]++; totals[l] <= n {
			byLook[l] = append(byLook[l], i)
		}
	}
	indexes := slices.Concat(byLook...)
	indexes = indexes[:min(n, len(indexes))]
	slices.Sort(indexes)
	for _, i := range indexes {
		picked = append(picked, &b.rows[i])
	}
	counts = map[proto.TaskStatus]int{}
	for l, total := range totals {
		counts[looks[l].status] = total
	}
	return picked, counts
}

// draw returns at most height lines: the tasks that matter most, then a summary.
func (b *board) draw(now time.Time, width, height int) []string {
	picked, counts := b.pick(max(0, height-1))
	var nameWidth, deviceWidth int
	for _, r := range picked {
		nameWidth = min(max(nameWidth, display.Width(r.name)), width/3)
		deviceWidth = min(max(deviceWidth, display.Width(r.device)), width/5)
	}
	cell := func(s string, columns int) string {
		return display.Pad(display.Clip(display.Line(s), columns), columns)
	}
	var lines []string
	for _, r := range picked {
		l, note := looks[r.look()], r.note
		if r.asking > 0 {
			note = "waiting for an answer"
		} else if note == "" && len(r.needs) > 0 {
			note = "← " + display.Some(r.needs)
		}
		columns := fmt.Sprintf(" %s  %s %6s  ", cell(r.name, nameWidth), cell(r.device, deviceWidth), display.Took(r.started, cmp.Or(r.ended, now)))
		note = display.Clip(display.Line(note), width-2-display.Width(columns))
		lines = append(lines, b.paint(l.style, l.mark)+columns+b.paint(dim, note))
	}

	ended := counts[proto.TaskCompleted] + counts[proto.TaskFailed] + counts[proto.TaskSkipped] + counts[proto.TaskCancelled]
	const barWidth = 16
	done := barWidth * ended / max(1, len(b.rows))
	summary := fmt.Sprintf(" %d/%d  %s  %s", ended, len(b.rows), display.Took(b.run.StartedAt, now), display.Counts(counts))
	bar := b.paint("36", strings.Repeat("━", done)) + b.paint(dim, strings.Repeat("─", barWidth-done))
	return append(lines, bar+display.Clip(summary, width-1-barWidth))
}
