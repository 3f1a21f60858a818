package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
)

// placed is an expression and where it was written.
type placed struct {
	pos
	*expr.Expression
	// own is whether it is evaluated as its task ends, and so can read that task. early is whether it is before the task has matrix values.
	own, early bool
}

// reading is one task's use of another, which must be upstream.
type reading struct {
	pos
	reader, read int
	// revises is whether it sends that one's work back. Otherwise it reads its status or outputs.
	revises bool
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
				for _, read := range p.checkReference(e, i, ref) {
					readings = append(readings, reading{e.pos, i, read, false})
				}
			}
		}
		readings = append(readings, p.checkRevise(i)...)
	}
	p.checkOutputs()
	if order != nil {
		p.checkUpstream(readings, order)
	}
}

func (p *planner) expressionsOf(t *task) []placed {
	templates := slices.Concat(t.templates(p.Report), t.From.items, textsOf(&t.With))
	all := slices.Concat(p.parse(templates, placed{}), p.parseCondition(t.If, "if", placed{}), p.parse(t.Matrix.lists, placed{early: true}))
	if !t.Revise.Given() {
		return all
	}
	return slices.Concat(all, p.parse([]text{t.Revise.Message}, placed{own: true}), p.parseCondition(t.Revise.If, "revise.if", placed{own: true}))
}

// parse returns the expressions in some templates, each marked as like is.
func (p *planner) parse(templates []text, like placed) (all []placed) {
	for _, v := range templates {
		if !hasExpression(v) {
			continue
		}
		template, err := expr.ParseTemplate(v.value)
		if err != nil {
			p.Add(v.pos, "%v", err)
			continue
		}
		for _, e := range template.Expressions {
			all = append(all, placed{v.pos, e, like.own, like.early})
		}
	}
	return all
}

func (p *planner) parseCondition(written text, what string, like placed) []placed {
	if strings.TrimSpace(written.value) == "" {
		return nil
	}
	condition := expr.Unwrap(written.value)
	e, err := expr.Parse(condition)
	switch {
	case err == nil:
		return []placed{{written.pos, e, like.own, like.early}}
	case strings.Contains(condition, expr.Open):
		p.Add(written.pos, "%s is one expression. Write it without ${{ }}", what)
	default:
		p.Add(written.pos, "%v", err)
	}
	return nil
}

// checkReference returns the indexes of the tasks that must be upstream of the ith for a reference to work.
func (p *planner) checkReference(e placed, i int, ref expr.Reference) []int {
	t, spec := p.written[i], &p.tasks[i]
	switch {
	case p.Has(e.pos) || ref.Source == expr.Run:
	case ref.Source == expr.Param:
		p.checkParam(e.pos, ref.Name)
	case ref.Source == expr.Event:
		p.Add(e.pos, eventIsForTriggers, ref.Name)
	case ref.Source == expr.Matrix:
		has := func(key string) bool {
			_, known := spec.Matrix[key]
			return known || t.Matrix.isLate() && !e.early && t.Matrix.mayHave(key)
		}
		if !ref.Defaulted && !anyStart(ref.Name, has) {
			p.Add(e.pos, "task %q has no matrix.%.200s%s", t.Name.value, ref.Name, p.Suggest(ref.Name, maps.Keys(spec.Matrix)))
		}
	case e.own && (ref.Name == spec.Name || ref.Name == t.Name.value):
	case p.groups[ref.Name] != nil && slices.ContainsFunc(t.Needs.items, func(need text) bool { return need.value == ref.Name }):
	default:
		return p.indexesOf(ref.Name, e.pos, t)
	}
	return nil
}

// anyStart reports whether has accepts a dotted name, or what comes before any of its dots.
func anyStart(name string, has func(string) bool) bool {
	for i, c := range name + "." {
		if c == '.' && has(name[:i]) {
			return true
		}
	}
	return false
}

func (p *planner) checkParam(at pos, name string) {
	if !anyStart(name, func(key string) bool { return p.declared[key] }) {
		p.Add(at, "%.200q is not one of the workflow's params%s", name, p.Suggest(name, maps.Keys(p.declared)))
	}
}

// indexesOf returns that of the task with a name, or those of the matrix with it.
func (p *planner) indexesOf(name string, at pos, reader *task) (indexes []int) {
	if i, isTask := p.index[name]; isTask {
		return []int{i}
	}
	members := p.groups[name]
	if members == nil {
		p.Add(at, "there is no task %.200q%s", name, p.Suggest(name, p.namesBesides(reader)))
	}
	if p.spend(at, len(members)*proto.ItemBytes) {
		for _, member := range members {
			indexes = append(indexes, p.index[member])
		}
	}
	return indexes
}

// checkRevise requires that the ith task sends work back to an agent, if to any task. It returns what must be upstream.
func (p *planner) checkRevise(i int) (readings []reading) {
	t := p.written[i]
	if !t.Revise.Given() || t.Revise.Task.value == "" || p.Has(t.Revise.Task.pos) {
		return nil
	}
	receiver := t.Revise.Task
	name, err := expr.Render(receiver.value, expr.Scope{Matrix: p.tasks[i].Matrix})
	agent, isAgent, exists := p.findAgent(name)
	switch {
	case err != nil:
		p.Add(receiver.pos, "revise.task can use only a matrix whose values are written out: %v", err)
	case !exists:
		p.Add(receiver.pos, "there is no task %.200q%s", name, p.Suggest(name, p.namesBesides(t)))
	case !isAgent:
		p.Add(receiver.pos, "task %q is not an agent, so it cannot revise its work. Name a task with a prompt", name)
	case p.groups[name] == nil:
		return []reading{{receiver.pos, i, agent, true}}
	default:
		for _, member := range p.indexesOf(name, receiver.pos, t) {
			readings = append(readings, reading{receiver.pos, i, member, true})
		}
	}
	return readings
}

// checkOutputs checks the workflow's own outputs, which can read any of its tasks.
func (p *planner) checkOutputs() {
	for _, e := range p.parse(textsOf(&p.doc.workflow.Outputs), placed{}) {
		refs, _ := e.References(expr.Scope{Params: p.params})
		for _, ref := range refs {
			switch ref.Source {
			case expr.Param:
				p.checkParam(e.pos, ref.Name)
			case expr.Matrix:
				p.Add(e.pos, "a workflow's outputs have no matrix")
			case expr.Status, expr.Output:
				p.indexesOf(ref.Name, e.pos, nil)
			case expr.Event:
				p.Add(e.pos, eventIsForTriggers, ref.Name)
			case expr.Run:
			}
		}
	}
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
				name, does := p.tasks[use.read].Name, "reads tasks."
				if use.revises {
					does = "revises "
				}
				p.Add(use.pos, "task %q %s%s, which does not run before it. Add %q to its needs", p.tasks[use.reader].Name, does, name, name)
			}
		}
		readings = readings[n:]
	}
}
