package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// subflow is a workflow that has been planned for a use.
type subflow struct {
	*planner
	// depth is 1 if it uses no other.
	depth int
}

// checkUse applies the rules for uses and with.
func (t *task) checkUse(r *yamlfile.Report) {
	if t.With.Given() && !t.Uses.Given() {
		r.Add(t.With.pos, "with is for a task that uses a workflow")
	}
	if !t.Uses.Given() {
		return
	}
	for f := range t.given {
		if !slices.Contains([]string{"approval", "approvalTimeout", "allowFailure"}, f.key) {
			r.Add(t.Uses.pos, "a task that uses a workflow takes no %s. Set that in the workflow, and pass values through with", f.key)
		}
	}
}

// use plans the workflow that a task uses, if it does, and checks the values that it gives that.
func (p *planner) use(t *task) {
	name := t.Uses.value
	switch at := slices.Index(p.using, name); {
	case !t.Uses.Given():
		return
	case strings.ContainsAny(name, "/@"):
		p.Add(t.Uses.pos, "uses names a Workflow, and there are no actions. The repository is checked out already; for the rest, write a script under run")
		return
	case at >= 0:
		p.Add(t.Uses.pos, "these workflows use each other in a circle: %s -> %s", strings.Join(p.using[at:], " -> "), name)
		return
	}
	used := p.used[name]
	if used == nil && len(p.using) <= proto.MaxNesting {
		doc := p.named.require(proto.KindWorkflow, t.Uses, t.pos)
		if doc == nil {
			return
		}
		used = p.planUsed(doc, t.Uses.pos)
	}
	if used == nil || len(p.using)-1+used.depth > proto.MaxNesting {
		p.Add(t.Uses.pos, "workflows can use each other at most %d deep", proto.MaxNesting)
		return
	}
	p.checkWith(t, used)
}

func (p *planner) planUsed(doc *item, at pos) *subflow {
	r := p.Report
	saved := !slices.Contains(p.named.all, doc)
	if saved { // its positions are in another file
		r = &yamlfile.Report{File: doc.Name}
	}
	used := &subflow{planner: p.of(r, doc, Arguments{Partial: true}), depth: 1}
	used.planTasks()
	for _, t := range doc.workflow.Tasks.items {
		if inner := p.used[t.Uses.value]; inner != nil {
			used.depth = max(used.depth, inner.depth+1)
		}
	}
	if saved && !r.OK() {
		p.Add(at, "in the saved workflow %s: %s", doc.Name, r.Problems()[0].Message)
	}
	if doc.workflow.Budget.Given() || doc.workflow.Concurrency.Given() {
		p.Warn(at, "the budget and the concurrency of %s have no effect here: its tasks are part of this run", doc.Name)
	}
	p.used[doc.Name] = used
	return used
}

func (p *planner) checkWith(t *task, used *subflow) {
	given := mapOf(t.With)
	for _, e := range t.With.entries {
		if name := e.key.value; !used.declared[name] {
			p.Add(e.key.pos, "%.80q is not one of the params of %s%s", name, t.Uses.value, p.Suggest(name, maps.Keys(used.declared)))
		}
	}
	for _, e := range used.doc.workflow.Params.entries {
		if _, ok := given[e.key.value]; !ok && e.value.required() {
			p.Add(t.With.Or(t.Uses.pos), "%s needs the parameter %.80q. Give it under with", t.Uses.value, e.key.value)
		}
	}
}

// subflows returns the workflows that have been used, as a plan has them.
func (p *planner) subflows() map[string]*proto.Subflow {
	if len(p.used) == 0 {
		return nil
	}
	all := map[string]*proto.Subflow{}
	for name, used := range p.used {
		all[name] = &proto.Subflow{Params: used.params, Tasks: used.tasks, Outputs: mapOf(used.doc.workflow.Outputs)}
	}
	return all
}

// usesWorkspaces reports whether a workflow, or any that it uses, has or names a Workspace.
func (s scope) usesWorkspaces(doc *item, seen map[*item]bool) bool {
	if doc == nil || seen[doc] {
		return false
	}
	seen[doc] = true
	for i := range doc.workflow.Tasks.items {
		t := &doc.workflow.Tasks.items[i]
		if len(t.Workspaces.items) > 0 || t.Uses.Given() && s.usesWorkspaces(s.find(proto.KindWorkflow, t.Uses.value), seen) {
			return true
		}
	}
	return len(doc.workflow.Defaults.Workspaces.items) > 0 || slices.ContainsFunc(s.all, func(it *item) bool { return it.workspace != nil })
}

// findAgent looks for a task or a matrix, and says whether it is an agent's. OUTER.INNER looks
// into a used workflow. The index is that of the task of this workflow that it is, or is part of.
func (p *planner) findAgent(name string) (i int, isAgent, exists bool) {
	if members := p.groups[name]; members != nil {
		name = members[0]
	}
	if i, exists = p.index[name]; exists {
		return i, p.written[i].Prompt.Given(), true
	}
	for dot, c := range name {
		if i, known := p.index[name[:dot]]; c == '.' && known && p.used[p.tasks[i].Uses] != nil {
			_, isAgent, exists = p.used[p.tasks[i].Uses].findAgent(name[dot+1:])
			return i, isAgent, exists
		}
	}
	return 0, false, false
}
