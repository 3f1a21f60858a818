package manifest

import (
	"iter"
	"slices"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
)

// link sets the needs of the ith task.
func (p *planner) link(i int) {
	spec, seen := &p.tasks[i], map[string]bool{}
	for _, need := range p.written[i].Needs.items {
		names, bytes := p.meaning(need, i), len(need.value)
		for _, name := range names {
			if bytes += len(name); !seen[name] {
				seen[name], spec.Needs = true, append(spec.Needs, name)
			}
		}
		if p.needs += len(names); p.needs > proto.MaxNeeds {
			p.Refuse(need.pos, "the tasks have more than the limit of %d needs in all. "+
				"Between two large groups of tasks, put one task that runs nothing", proto.MaxNeeds)
		}
		if !p.spend(need.pos, bytes) {
			return
		}
	}
}

// meaning returns the names of the tasks that a need of the ith task stands for.
func (p *planner) meaning(need text, i int) []string {
	name, err := expr.Render(need.value, expr.Scope{Matrix: p.tasks[i].Matrix})
	switch {
	case err != nil:
		p.Add(need.pos, "needs can use only the task's own matrix: %v", err)
	case p.groups[name] != nil:
		return p.groups[name]
	case name != "":
		return []string{name}
	case need.Given():
		p.Add(need.pos, "a need is empty")
	}
	return nil
}

func (p *planner) reportGraph(problem dag.Problem) {
	t := p.written[problem.Task]
	if problem.Need == "" {
		p.Add(t.Name.pos, "%s, at line %d", problem.Message, p.written[p.index[p.tasks[problem.Task].Name]].Name.Line())
		return
	}
	at := t.Needs.items[slices.IndexFunc(t.Needs.items, func(need text) bool {
		return slices.Contains(p.meaning(need, problem.Task), problem.Need)
	})].pos
	if p.Has(at) {
		return
	}
	if _, exists := p.index[problem.Need]; !exists {
		problem.Message += p.Suggest(problem.Need, p.namesBesides(t))
	}
	p.Add(at, "%s", problem.Message)
}

// namesBesides lists the tasks and matrices that t could refer to.
func (p *planner) namesBesides(t *task) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i, other := range p.written {
			spec := &p.tasks[i]
			opensGroup := spec.Group != "" && (i == 0 || p.written[i-1] != other)
			if other != t && (opensGroup && !yield(spec.Group) || !yield(spec.Name)) {
				return
			}
		}
	}
}
