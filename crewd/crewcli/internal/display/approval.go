package display

import (
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

const margin = "  │ "

// Ask shows all that a person would be agreeing to, as lines behind a margin.
func Ask(id proto.RequestID, ask proto.Ask) string {
	var b strings.Builder
	b.WriteString(Block(margin, ask.Detail))
	if len(ask.Arguments) > 0 {
		b.WriteString(margin + Line(ask.Tool+" "+string(ask.Arguments)) + "\n")
	}
	for _, v := range ask.Env {
		if v.Secret != nil {
			b.WriteString(margin + Line(fmt.Sprintf("env %s from the secret %s", v.Name, v.Secret)) + "\n")
		} else {
			b.WriteString(margin + Line("env "+v.Name+"="+v.Value) + "\n")
		}
	}
	for _, review := range ask.Changes {
		b.WriteString(listing(id, review))
	}
	b.WriteString(Block(margin, ask.Diff))
	for i, choice := range ask.Choices {
		fmt.Fprintf(&b, "%s%d. %s\n", margin, i+1, Line(choice))
	}
	return b.String()
}

// listing shows a line of work's commits and files.
func listing(id proto.RequestID, r proto.Review) string {
	lines := []string{fmt.Sprintf("%s, up to task %s: %s, %s, +%d -%d",
		r.Repo, r.Task, Plural(r.Totals.Commits, "commit"), Plural(r.Totals.Files, "file"), r.Totals.Added, r.Totals.Removed)}
	for _, c := range r.Commits {
		lines = append(lines, fmt.Sprintf("  %.12s %s (%s)", c.ID, c.Subject, c.Author))
	}
	for _, f := range r.Files {
		name, size := f.Path, fmt.Sprintf("+%d -%d", f.Added, f.Removed)
		if f.From != "" {
			name = f.From + " -> " + name
		}
		if f.Binary {
			size = "binary"
		}
		if f.Status == proto.FileUndone {
			size += ", only in an earlier commit"
		}
		lines = append(lines, fmt.Sprintf("  %-8s %s (%s)", f.Status, name, size))
	}
	if !r.Whole() {
		lines = append(lines, "  … and more. List them all with: axcrew describe approval "+string(id))
	}
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(margin + Line(line) + "\n")
	}
	return b.String()
}

// HowToAnswer gives the commands that resolve an approval.
func HowToAnswer(id proto.RequestID, kind proto.AskKind) string {
	if kind == proto.AskQuestion {
		return fmt.Sprintf("Answer with `axcrew answer %s TEXT`, or decline with `axcrew deny %[1]s`.", id)
	}
	if kind == proto.AskGate {
		return fmt.Sprintf("Answer with `axcrew approve %s` or `axcrew deny %[1]s`, or request changes with `axcrew reply %[1]s TEXT`.", id)
	}
	return fmt.Sprintf("Answer with `axcrew approve %s` or `axcrew deny %[1]s`.", id)
}

// Resolution says how an approval ended, as "denied by sam: not today".
func Resolution(r proto.Resolution) string {
	s := string(r.Status)
	if r.By.Name != "" {
		s += " by " + r.By.Name
	}
	if words := r.Reason + r.Text; words != "" {
		s += ": " + words
	}
	return s
}
