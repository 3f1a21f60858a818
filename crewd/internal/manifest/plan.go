package manifest

import (
	"slices"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

const tooManyTasks = "the workflow has more than the limit of %d tasks"

// planner turns a workflow into a plan.
type planner struct {
	*yamlfile.Report
	doc        *item
	named      scope
	params     map[string]string
	declared   map[string]bool
	workspaces *workspaces

	// tasks are the plan's, and written has the source of each.
	tasks   []proto.TaskSpec
	written []*task
	// draft is the task being expanded. It is here so that each does not need an allocation.
	draft proto.TaskSpec
	// index finds the first task of a name, and groups the names of a matrix's tasks.
	index  map[string]int
	groups map[string][]string
	// bytes and needs are running totals.
	bytes, needs int
}

func newPlanner(r *yamlfile.Report, found *contents, doc *item, args Arguments) *planner {
	n, named := len(doc.workflow.Tasks.items), scope{found, doc.Atespace}
	p := &planner{
		Report: r, doc: doc, named: named, tasks: make([]proto.TaskSpec, 0, n), written: make([]*task, 0, n),
		index: make(map[string]int, n), groups: map[string][]string{},
		workspaces: &workspaces{scope: named, defined: named.hasWorkspaces(doc.workflow), source: args.Source, used: map[string]bool{}},
	}
	p.params, p.declared = args.bind(r, doc.workflow.Params, doc.pos)
	p.workspaces.partial, p.workspaces.params, p.workspaces.declared = args.Partial, p.params, p.declared
	return p
}

func (p *planner) plan() *proto.Plan {
	spec := p.doc.workflow
	if len(spec.Tasks.items) == 0 && p.OK() {
		p.Add(spec.Tasks.Or(spec.Or(p.doc.pos)), "the workflow has no tasks. List them under spec.tasks")
	}
	spec.Defaults.check(p.Report)
	defaults := &work{settings: spec.Defaults}
	for i := range spec.Tasks.items {
		if t := &spec.Tasks.items[i]; t.Given() && !p.Stopped {
			t.check(p.Report)
			t.applyDefaults(defaults)
			t.Resources.check(p.Report)
			t.checkOutsideAgent(p.Report)
			p.named.addGateway(t)
			p.expand(t)
		}
	}
	for i := 0; i < len(p.tasks) && !p.Stopped; i++ {
		p.link(i)
	}
	if p.Stopped {
		return nil
	}
	order, problems := dag.Check(p.tasks)
	for i, problem := range problems {
		// The tasks of a matrix repeat each other's mistakes.
		if t := p.written[problem.Task]; !p.Stopped && (len(t.Matrix.entries) == 0 || i < yamlfile.MaxProblems) {
			p.reportGraph(problem)
		}
	}
	p.checkExpressions(order)
	p.workspaces.checkSource(p.doc.pos)
	plan := &proto.Plan{Name: p.doc.Name, Title: p.title(), Params: p.params, Budget: spec.Budget.spec(), Repos: p.workspaces.repos, Tasks: p.tasks}
	if p.doc.Atespace != proto.DefaultAtespace {
		plan.Atespace = p.doc.Atespace
	}
	return plan
}

// spend counts bytes against the plan's limit, and reports whether to go on.
func (p *planner) spend(at pos, bytes int) bool {
	if p.bytes += bytes; p.bytes > maxPlanBytes {
		p.Refuse(at, "defaults, matrices and needs expand the workflow past the limit of %d MiB", maxPlanBytes>>20)
	}
	return !p.Stopped
}

// expand adds the task to the plan, or the tasks of its matrix.
func (p *planner) expand(t *task) {
	spec := &p.draft
	t.copyTo(spec)
	if t.needsDevice() {
		spec.Workspaces = p.workspaces.bind(t)
	}
	if spec.UseModel = p.named.modelOf(t); spec.UseModel != nil {
		spec.Model = ""
	}
	n, size := t.combinations(p.Report), spec.Size()
	switch {
	case len(p.tasks)+n > proto.MaxTasks:
		p.Refuse(t.Matrix.Or(t.pos), tooManyTasks, proto.MaxTasks)
	case size > proto.MaxTaskBytes:
		p.Refuse(t.pos, "task %.200q has more than the limit of %d bytes of text", t.Name.value, proto.MaxTaskBytes)
	}
	if !p.spend(t.pos, size) || !t.Name.Given() || len(t.Name.value) > maxNameBytes {
		return
	}
	_, isTask := p.index[spec.Name]
	if members := p.groups[spec.Name]; members != nil || isTask && len(t.Matrix.entries) > 0 {
		p.Add(t.Name.pos, "there is already a task named %q", spec.Name)
		return
	}
	if len(t.Matrix.entries) == 0 {
		p.append(t, spec)
		return
	}
	spec.Group = spec.Name
	p.tasks = slices.Grow(p.tasks, n)
	for i := range n {
		spec.Name, spec.Matrix = t.combination(i, n)
		if j, taken := p.index[spec.Name]; taken && p.written[j] == t || len(spec.Name) > maxNameBytes {
			spec.Name = numbered(spec.Name, i)
		}
		if p.groups[spec.Name] != nil {
			p.Add(t.Name.pos, "the matrix makes a task named %q, which is the name of another matrix", spec.Name)
		}
		bytes := size
		for key, value := range spec.Matrix {
			bytes += len(key) + len(value) + proto.ItemBytes
		}
		if !p.spend(t.Matrix.pos, bytes) {
			return
		}
		p.groups[spec.Group] = append(p.groups[spec.Group], spec.Name)
		p.append(t, spec)
	}
}

func (p *planner) append(t *task, spec *proto.TaskSpec) {
	if _, taken := p.index[spec.Name]; !taken {
		p.index[spec.Name] = len(p.tasks)
	}
	p.tasks, p.written = append(p.tasks, *spec), append(p.written, t)
}
