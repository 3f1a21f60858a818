package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/dag/expr"
)

// placed is an expression and where it was written.
type placed struct {
	pos
	*expr.Expression
}

// reading is one task's use of another's status or outputs.
type reading struct {
	pos
	reader, read int
}

// checkExpressions checks their syntax, and that what they refer to will be
// there. The tasks are in the given order, which is nil if they have a cycle.
func (p *planner) checkExpressions(order []int) {
	var (
		expressions []placed
		readings    []reading
	)
	for i, t := range p.written {
		if p.Stopped {
			return
		}
		if i == 0 || t != p.written[i-1] {
			expressions = p.expressionsOf(t)
		}
		for _, e := range expressions {
			// A name that cannot be computed lacks a parameter or a matrix key, and those are listed first.
			refs, _ := e.References(expr.Scope{Params: p.params, Matrix: p.tasks[i].Matrix})
			for _, ref := range refs {
				if read, isTask := p.checkReference(e.pos, i, ref); isTask {
					readings = append(readings, reading{e.pos, i, read})
				}
			}
		}
	}
	if order != nil {
		p.checkUpstream(readings, order)
	}
}

func (p *planner) expressionsOf(t *task) []placed {
	var all []placed
	for _, v := range t.templates(p.Report) {
		template, err := expr.ParseTemplate(v.value)
		if err != nil {
			p.Add(v.pos, "%v", err)
			continue
		}
		for _, e := range template.Expressions {
			all = append(all, placed{v.pos, e})
		}
	}
	if strings.TrimSpace(t.If.value) == "" {
		return all
	}
	condition := expr.Unwrap(t.If.value)
	e, err := expr.Parse(condition)
	switch {
	case err == nil:
		all = append(all, placed{t.If.pos, e})
	case strings.Contains(condition, expr.Open):
		p.Add(t.If.pos, "if is one expression. Write it without ${{ }}")
	default:
		p.Add(t.If.pos, "%v", err)
	}
	return all
}

// checkReference returns the index of the task that the ith refers to, if it does.
func (p *planner) checkReference(at pos, i int, ref expr.Reference) (read int, isTask bool) {
	matrix := p.tasks[i].Matrix
	switch ref.Source {
	case expr.Param:
		if !p.declared[ref.Name] && !p.Has(at) {
			p.Add(at, "%.200q is not one of the workflow's params%s", ref.Name, p.Suggest(ref.Name, maps.Keys(p.declared)))
		}
	case expr.Matrix:
		if _, known := matrix[ref.Name]; !known && !ref.Defaulted && !p.Has(at) {
			p.Add(at, "task %q has no matrix.%.200s%s", p.written[i].Name.value, ref.Name, p.Suggest(ref.Name, maps.Keys(matrix)))
		}
	case expr.Status, expr.Output:
		if read, isTask = p.index[ref.Name]; isTask || p.Has(at) {
			break
		}
		if members := p.groups[ref.Name]; members != nil {
			p.Add(at, "%q is a matrix. Name one of its tasks, such as %q", ref.Name, members[0])
		} else {
			p.Add(at, "there is no task %.200q%s", ref.Name, p.Suggest(ref.Name, p.namesBesides(p.written[i])))
		}
	}
	return read, isTask
}

// checkUpstream requires that each task that is read has ended before its reader starts.
//
// It takes the tasks that are read 64 at a time, gives each a bit, and passes
// the bits down the graph as far as the last of their readers.
func (p *planner) checkUpstream(readings []reading, order []int) {
	if len(readings) == 0 {
		return
	}
	rank := make([]int, len(order))
	for r, i := range order {
		rank[i] = r
	}
	needs := make([][]int, len(order)) // as ranks, by rank
	for r, i := range order {
		for _, name := range p.tasks[i].Needs {
			if j, known := p.index[name]; known {
				needs[r] = append(needs[r], rank[j])
			}
		}
	}
	slices.SortStableFunc(readings, func(a, b reading) int { return cmp.Compare(rank[a.read], rank[b.read]) })

	reaches := make([]uint64, len(order)) // by rank; a task has its own bit
	for len(readings) > 0 {
		first := rank[readings[0].read]
		n, last := 0, first
		for ; n < len(readings) && rank[readings[n].read] < first+64; n++ {
			last = max(last, rank[readings[n].reader])
		}
		for r := first; r <= last; r++ {
			reaches[r] = 1 << (r - first)
			for _, need := range needs[r] {
				if need >= first {
					reaches[r] |= reaches[need]
				}
			}
		}
		for _, use := range readings[:n] {
			if reader, read := rank[use.reader], rank[use.read]; (reader <= read || reaches[reader]>>(read-first)&1 == 0) && !p.Has(use.pos) {
				name := p.tasks[use.read].Name
				p.Add(use.pos, "task %q reads tasks.%s, which does not run before it. Add %q to its needs", p.tasks[use.reader].Name, name, name)
			}
		}
		readings = readings[n:]
	}
}
