package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// board is a run's tasks as the gateway last described them.
type board struct {
	run       proto.RunSummary
	rows      []row
	positions map[string]int
	color     bool
}

type row proto.Task

func newBoard(run proto.Run, color bool) *board {
	b := &board{positions: make(map[string]int, len(run.Tasks)), color: color}
	b.update(run)
	return b
}

// update takes a description with all of the run's tasks, or with those that have changed. It ignores one that has been overtaken.
func (b *board) update(run proto.Run) {
	if run.Seq < b.run.Seq {
		return
	}
	b.run = run.RunSummary
	for _, t := range run.Tasks {
		if i, known := b.positions[t.Name]; known {
			b.rows[i] = row(t)
		} else {
			b.positions[t.Name], b.rows = len(b.rows), append(b.rows, row(t))
		}
	}
	if slices.ContainsFunc(run.Tasks, func(t proto.Task) bool { return t.Superseded }) {
		b.dropSuperseded()
	}
}

func (b *board) dropSuperseded() {
	b.rows = slices.DeleteFunc(b.rows, func(r row) bool { return r.Superseded })
	clear(b.positions)
	for i, r := range b.rows {
		b.positions[r.Name] = i
	}
}

// note says what the task waits for or why it did not complete, and otherwise what it follows.
func (r *row) note() string {
	awaitsNeeds := r.Status == proto.TaskPending && r.Cause == ""
	switch {
	case r.Status == proto.TaskWaiting:
		return "waiting for an answer"
	case r.Status == proto.TaskSkipped:
		return "skipped: " + r.Reason
	case r.Status == proto.TaskFailed && r.Excused:
		return "allowed to fail: " + r.Reason
	case r.Reason != "" && !awaitsNeeds:
		return r.Reason
	case display.Revision(proto.Task(*r)) != "":
		return display.Revision(proto.Task(*r))
	case r.Status == proto.TaskRunning && r.Attempt > 1:
		return fmt.Sprint("attempt ", r.Attempt)
	case len(r.Matrix) > 0:
		return display.Values(proto.Task(*r))
	case len(r.Needs) > 0:
		return "← " + display.Some(r.Needs)
	}
	return ""
}

// took returns how long the latest attempt has run, unless the task waits for another.
func (r *row) took(now time.Time) string {
	if r.Status == proto.TaskPending || r.Status == proto.TaskReady {
		return ""
	}
	return display.Took(r.StartedAt, cmp.Or(r.EndedAt, now))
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
	return slices.IndexFunc(looks, func(l look) bool { return l.status == r.Status })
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
		nameWidth = min(max(nameWidth, display.Width(r.Name)), width/3)
		deviceWidth = min(max(deviceWidth, display.Width(r.DeviceName)), width/5)
	}
	cell := func(s string, columns int) string {
		return display.Pad(display.Clip(display.Line(s), columns), columns)
	}
	var lines []string
	for _, r := range picked {
		l := looks[r.look()]
		columns := fmt.Sprintf(" %s  %s %6s  ", cell(r.Name, nameWidth), cell(r.DeviceName, deviceWidth), r.took(now))
		note := display.Clip(display.Line(r.note()), width-2-display.Width(columns))
		lines = append(lines, b.paint(l.style, l.mark)+columns+b.paint(dim, note))
	}

	ended := counts[proto.TaskCompleted] + counts[proto.TaskFailed] + counts[proto.TaskSkipped] + counts[proto.TaskCancelled]
	const barWidth = 16
	done := barWidth * ended / max(1, len(b.rows))
	summary := fmt.Sprintf(" %d/%d  %s  %s", ended, len(b.rows), display.Took(b.run.StartedAt, now), display.Counts(counts))
	bar := b.paint("36", strings.Repeat("━", done)) + b.paint(dim, strings.Repeat("─", barWidth-done))
	return append(lines, bar+display.Clip(summary, width-1-barWidth))
}
