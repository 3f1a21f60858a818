package manifest

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
)

// pos is a place in the file. A value that the file does not have has the zero pos.
type pos struct{ line, column int32 }

var start = pos{1, 1}

func posOf(n *yaml.Node) pos { return pos{int32(n.Line), int32(n.Column)} }

func (p pos) set() bool { return p.line > 0 }

func (p pos) or(fallback pos) pos { return cmp.Or(p, fallback) }

func (p *pos) place(at pos) { *p = at }

// report collects a file's problems.
type report struct {
	file     string
	problems []proto.Problem
	warnings []proto.Problem
	tooLarge bool
	// compared counts the names that suggestions have been sought among.
	compared int
	// stopped is set once there is no point in reading on.
	stopped bool
}

func (r *report) add(at pos, format string, args ...any) {
	if r.stopped {
		return
	}
	at = at.or(start)
	p := proto.Problem{File: r.file, Line: int(at.line), Column: int(at.column), Message: fmt.Sprintf(format, args...)}
	// Aliases, defaults and matrices lead to the same mistake many times.
	if !slices.Contains(r.problems, p) {
		r.problems = append(r.problems, p)
		r.stopped = len(r.problems) == maxProblems
	}
}

// warn notes something that does not keep the file from being used.
func (r *report) warn(at pos, format string, args ...any) {
	p := proto.Problem{File: r.file, Line: int(at.line), Column: int(at.column), Message: fmt.Sprintf(format, args...)}
	if len(r.warnings) < maxProblems && !slices.Contains(r.warnings, p) {
		r.warnings = append(r.warnings, p)
	}
}

// has reports whether there is a problem at a place already.
func (r *report) has(at pos) bool {
	return slices.ContainsFunc(r.problems, func(p proto.Problem) bool { return p.Line == int(at.line) && p.Column == int(at.column) })
}

// refuse reports that the file is past a limit, and ends the reading.
func (r *report) refuse(at pos, format string, args ...any) {
	r.add(at, format, args...)
	r.tooLarge, r.stopped = r.tooLarge || !r.stopped, true
}

func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b proto.Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	lines := make([]string, len(r.problems))
	for i, p := range r.problems {
		lines[i] = p.String()
	}
	e := &proto.Error{Code: proto.CodeInvalid, Message: strings.Join(lines, "\n"), Problems: r.problems}
	switch {
	case r.tooLarge:
		e.Code, e.Hint = proto.CodeTooLarge, "Split the work over several runs, or move long text into the repository."
	case len(r.problems) == maxProblems:
		e.Hint = fmt.Sprintf("These are the first %d problems. Fix them, then check again with `axcrew validate`.", maxProblems)
	default:
		e.Hint = "Nothing was run or saved. `axcrew validate FILE` checks a file without a gateway."
	}
	return e
}

// suggest returns a sentence, to append to a message, that offers the choice
// nearest to word, or else lists the choices if they are few.
func (r *report) suggest(word string, from iter.Seq[string]) string {
	if r.stopped || len(word) > maxNameBytes || r.compared > maxCompared {
		return ""
	}
	choices := slices.Sorted(from)
	r.compared += len(choices)
	best, within := "", min(3, (len(word)+2)/3)+1
	lower := strings.ToLower(word)
	for _, choice := range choices {
		if max(len(choice)-len(word), len(word)-len(choice)) >= within {
			continue
		}
		if distance := levenshtein.ComputeDistance(lower, strings.ToLower(choice)); distance < within {
			best, within = choice, distance
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf(". Did you mean %q?", best)
	case len(choices) > 0 && len(choices) <= 24:
		return ". The choices are: " + strings.Join(choices, ", ")
	}
	return ""
}

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
