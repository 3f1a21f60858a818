package yamlfile

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
)

// Pos is a place in the file. A value that the file does not have has the zero Pos.
type Pos struct{ line, column int32 }

// Start is the place of a problem with the whole file.
var Start = Pos{1, 1}

// PosOf returns where a node starts.
func PosOf(n *yaml.Node) Pos { return Pos{int32(n.Line), int32(n.Column)} }

// Line counts from 1.
func (p Pos) Line() int32 { return p.line }

// Given reports whether the file has the value.
func (p Pos) Given() bool { return p.line > 0 }

// Or returns p if it is given, and otherwise fallback.
func (p Pos) Or(fallback Pos) Pos { return cmp.Or(p, fallback) }

func (p *Pos) place(at Pos) { *p = at }

// Report collects a file's problems.
type Report struct {
	// File is only for messages.
	File     string
	Warnings []proto.Problem
	// TooLarge is set if the file is past a limit.
	TooLarge bool
	// Stopped is set once there is no point in reading on.
	Stopped bool

	problems []proto.Problem
	// added counts the problems with their repeats, and compared the names that suggestions have been sought among.
	added, compared int
}

// Add notes a problem.
func (r *Report) Add(at Pos, format string, args ...any) {
	r.added++
	if r.Stopped {
		return
	}
	at = at.Or(Start)
	p := proto.Problem{File: r.File, Line: int(at.line), Column: int(at.column), Message: fmt.Sprintf(format, args...)}
	// Aliases, defaults and matrices lead to the same mistake many times.
	if !slices.Contains(r.problems, p) {
		r.problems = append(r.problems, p)
		r.Stopped = len(r.problems) == MaxProblems
	}
}

// Warn notes something that does not keep the file from being used.
func (r *Report) Warn(at Pos, format string, args ...any) {
	p := proto.Problem{File: r.File, Line: int(at.line), Column: int(at.column), Message: fmt.Sprintf(format, args...)}
	if len(r.Warnings) < MaxProblems && !slices.Contains(r.Warnings, p) {
		r.Warnings = append(r.Warnings, p)
	}
}

// Has reports whether there is a problem at a place already.
func (r *Report) Has(at Pos) bool {
	return slices.ContainsFunc(r.problems, func(p proto.Problem) bool { return p.Line == int(at.line) && p.Column == int(at.column) })
}

// Refuse reports that the file is past a limit, and ends the reading.
func (r *Report) Refuse(at Pos, format string, args ...any) {
	r.Add(at, format, args...)
	r.TooLarge, r.Stopped = r.TooLarge || !r.Stopped, true
}

// Problems returns them in the order of the file.
func (r *Report) Problems() []proto.Problem {
	slices.SortStableFunc(r.problems, func(a, b proto.Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return r.problems
}

// Message has a line for each problem.
func (r *Report) Message() string {
	var lines []string
	for _, p := range r.Problems() {
		lines = append(lines, p.String())
	}
	return strings.Join(lines, "\n")
}

// OK reports whether there are no problems so far.
func (r *Report) OK() bool { return len(r.problems) == 0 }

// Suggest returns a sentence, to append to a message, that offers the choice
// nearest to word, or else lists the choices if they are few.
func (r *Report) Suggest(word string, from iter.Seq[string]) string {
	if r.Stopped || len(word) > maxWordBytes || r.compared > maxCompared {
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
