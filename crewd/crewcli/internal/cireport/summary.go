package cireport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// These keep a summary under GitHub's limit of 1 MiB.
const (
	mostRows    = 200
	longestCell = 300
)

// Summary returns Markdown for a GitHub step summary, with failed tasks first.
func Summary(run proto.Run) string {
	var b strings.Builder
	fmt.Fprintf(&b, "### %s %s in %s\n\n", code(run.Workflow), run.Status, display.Took(run.ClockStart(), run.EndedAt))
	fmt.Fprintf(&b, "Run %s: %s.\n\n", code(string(run.ID)), display.Counts(run.Counts))
	b.WriteString("| Task | Status | Device | Time | Reason |\n|---|---|---|---|---|\n")
	tasks := slices.Concat(
		slices.DeleteFunc(current(run.Tasks), func(t proto.Task) bool { return !t.FailsRun() }),
		slices.DeleteFunc(current(run.Tasks), proto.Task.FailsRun))
	for _, t := range tasks[:min(mostRows, len(tasks))] {
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s |\n", code(t.Name), display.Status(t), code(t.DeviceName), display.Took(t.StartedAt, t.EndedAt), code(t.Reason))
	}
	if more := len(tasks) - mostRows; more > 0 {
		fmt.Fprintf(&b, "\nAnd %d more.\n", more)
	}
	return b.String() + "\n"
}

var inCode = strings.NewReplacer("`", "'", "|", "¦")

// code makes untrusted text a code span, in which no link, image or HTML takes effect.
func code(s string) string {
	if s == "" {
		return ""
	}
	return "`" + inCode.Replace(display.Clip(display.Line(s), longestCell)) + "`"
}
