package display

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/axcrew/axcrew/proto"
)

// Duration rounds d to what a person cares about: 12ms, 1.3s, 4m5s, 2h10m, 3d.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	case d < time.Hour:
		return proto.Duration(d.Round(time.Second)).String()
	case d < 2*day:
		return proto.Duration(d.Round(time.Minute)).String()
	}
	return fmt.Sprintf("%dd", d.Round(day)/day)
}

// Took says how long something lasted, or has so far. It is empty if it never started.
func Took(start, end time.Time) string {
	if start.IsZero() {
		return ""
	}
	if end.IsZero() {
		end = time.Now()
	}
	return Duration(end.Sub(start))
}

// When says how far t is from now, as "5m ago" or "in 2h". It is empty for the zero time.
func When(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	d := time.Until(t).Round(time.Second)
	length := proto.Duration(d.Abs()).String()
	if d.Abs() >= 2*time.Minute {
		length = Duration(d.Abs().Round(time.Minute))
	}
	if d > 0 {
		return "in " + length
	}
	return length + " ago"
}

// Plural returns "1 task" or "2 tasks".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Counts says how many tasks are in each state, as "3 completed, 1 running".
func Counts(counts map[proto.TaskStatus]int) string {
	var parts []string
	for _, status := range []proto.TaskStatus{
		proto.TaskCompleted, proto.TaskFailed, proto.TaskCancelled, proto.TaskSkipped,
		proto.TaskRunning, proto.TaskWaiting, proto.TaskSuspended, proto.TaskReady, proto.TaskPending,
	} {
		if n := counts[status]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status))
		}
	}
	return strings.Join(parts, ", ")
}

// Some lists the first few names, and says how many more there are.
func Some(names []string) string {
	const most = 4
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
}

// Usage says what agents have spent. It is empty if none has run.
func Usage(u proto.Usage) string {
	var known []string
	if u.Steps > 0 || u.Tokens() > 0 { // an outside agent may report only dollars
		known = append(known, Plural(u.Steps, "step"), fmt.Sprintf("%d tokens", u.Tokens()))
	}
	if u.USD > 0 {
		known = append(known, fmt.Sprintf("$%.4f", u.USD))
	}
	return strings.Join(known, ", ")
}

// Width returns how many columns of a terminal s takes.
func Width(s string) int {
	n := 0
	for _, r := range s {
		switch {
		case r <= unicode.MaxASCII:
			n++
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case width.LookupRune(r).Kind() == width.EastAsianWide, width.LookupRune(r).Kind() == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

// Pad makes s at least so many columns wide.
func Pad(s string, columns int) string { return s + strings.Repeat(" ", max(0, columns-Width(s))) }

// Clip makes s at most so many columns wide, and marks the cut.
func Clip(s string, columns int) string {
	if Width(s) <= columns {
		return s
	}
	for i, r := range s {
		if columns -= Width(string(r)); columns < 1 {
			return s[:i] + "…"
		}
	}
	return s
}

// Table lines up rows of untrusted cells.
func Table(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		widths = append(widths, make([]int, max(0, len(row)-len(widths)))...)
		for i, cell := range row {
			widths[i] = max(widths[i], Width(Line(cell)))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if line.WriteString(Line(cell)); i < len(row)-1 {
				line.WriteString(Pad("", widths[i]+2-Width(Line(cell))))
			}
		}
		b.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return b.String()
}

// Kept says where the work is that a task could not hand on.
func Kept(k *proto.Kept) string {
	if k == nil {
		return ""
	}
	return fmt.Sprintf("on %s in %s, until %s: %s", k.Device, k.Path, k.Until.Local().Format("2006-01-02 15:04"), k.Reason)
}

// Revision says how often an agent has gone on with its conversation, as "revision 2", if it has.
func Revision(t proto.Task) string {
	if t.Conversation == 0 || t.Attempt <= t.Conversation {
		return ""
	}
	return fmt.Sprint("revision ", t.Attempt-t.Conversation)
}

// Status gives a task's status, and says if that does not count for its run.
func Status(t proto.Task) string {
	switch {
	case t.Superseded:
		return "superseded"
	case t.Excused && t.Status == proto.TaskFailed:
		return "failed (allowed)"
	}
	return string(t.Status)
}

// Values gives the matrix values of a task that is named by a number.
func Values(t proto.Task) string {
	var values []string
	for _, key := range slices.Sorted(maps.Keys(t.Matrix)) {
		values = append(values, t.Matrix[key])
	}
	return strings.Join(values, ", ")
}
