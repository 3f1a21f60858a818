package manifest

import (
	"slices"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/matrix"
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
	*whole
}

// whole is what the planners of a workflow, and of those that it uses, have in common.
type whole struct {
	changed []string
	// count, bytes and needs are running totals.
	count, bytes, needs int
	// used has the workflows that have been planned for a use, and using those that are being planned, outermost first.
	used  map[string]*subflow
	using []string
}

func newPlanner(r *yamlfile.Report, found *contents, doc *item, args Arguments) *planner {
	named := scope{found, doc.Atespace}
	p := (&planner{
		named: named, whole: &whole{changed: args.Changed, used: map[string]*subflow{}},
		workspaces: &workspaces{scope: named, defined: named.usesWorkspaces(doc, map[*item]bool{}), source: args.Source, used: map[string]bool{}},
	}).of(r, doc, args)
	p.workspaces.partial, p.workspaces.params, p.workspaces.declared, p.workspaces.prose = args.Partial, p.params, p.declared, args.Prose
	return p
}

// of returns a planner for a workflow that is part of the same plan.
func (p *planner) of(r *yamlfile.Report, doc *item, args Arguments) *planner {
	n := len(doc.workflow.Tasks.items)
	next := &planner{
		Report: r, doc: doc, named: p.named, workspaces: p.workspaces, whole: p.whole,
		tasks: make([]proto.TaskSpec, 0, n), written: make([]*task, 0, n), index: make(map[string]int, n), groups: map[string][]string{},
	}
	next.params, next.declared = args.bind(r, doc.workflow.Params, doc.pos)
	return next
}

func (p *planner) plan() *proto.Plan {
	p.planTasks()
	if p.Stopped {
		return nil
	}
	p.workspaces.checkSource(p.doc.pos)
	p.checkProse(p.workspaces.prose)
	plan := &proto.Plan{
		Name: p.doc.Name, Title: p.title(), Params: p.params, Budget: p.doc.workflow.Budget.spec(),
		Concurrency: p.concurrency(), Repos: p.workspaces.repos, Subflows: p.subflows(), Tasks: p.tasks,
	}
	if p.doc.Atespace != proto.DefaultAtespace {
		plan.Atespace = p.doc.Atespace
	}
	return plan
}

func (p *planner) planTasks() {
	spec := p.doc.workflow
	if len(spec.Tasks.items) == 0 && p.OK() {
		p.Add(spec.Tasks.Or(spec.Or(p.doc.pos)), "the workflow has no tasks. List them under spec.tasks")
	}
	p.using = append(p.using, p.doc.Name)
	defer func() { p.using = p.using[:len(p.using)-1] }()
	spec.Defaults.check(p.Report)
	defaults := spec.Defaults.asWork()
	for i := range spec.Tasks.items {
		if t := &spec.Tasks.items[i]; t.Given() && !p.Stopped {
			p.settle(t, defaults)
			p.use(t)
			p.expand(t)
		}
	}
	for i := 0; i < len(p.tasks) && !p.Stopped; i++ {
		p.link(i)
		p.checkFrom(i)
	}
	if p.Stopped {
		return
	}
	order, problems := dag.Check(p.tasks)
	for i, problem := range problems {
		// The tasks of a matrix repeat each other's mistakes.
		if t := p.written[problem.Task]; !p.Stopped && (!t.Matrix.Given() || i < yamlfile.MaxProblems) {
			p.reportGraph(problem)
		}
	}
	p.checkExpressions(order)
}

// settle checks a task as it is written, and gives it its defaults.
func (p *planner) settle(t *task, defaults *work) {
	if t.settled {
		return
	}
	t.settled = true
	t.check(p.Report)
	t.checkFlow(p.Report)
	t.checkUse(p.Report)
	t.applyDefaults(defaults)
	t.Resources.check(p.Report)
	t.checkOutsideAgent(p.Report)
	p.named.addGateway(t)
}

// spend counts bytes against the plan's limit, and reports whether to go on.
func (p *planner) spend(at pos, bytes int) bool {
	if p.bytes += bytes; p.bytes > proto.MaxPlanBytes {
		p.Refuse(at, "defaults, matrices and needs expand the workflow past the limit of %d MiB", proto.MaxPlanBytes>>20)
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
	spec.Skip = t.whyUntouched(p.changed)
	var (
		combinations []map[string]string
		err          error
	)
	if t.Matrix.isLate() {
		*spec = fanOf(*spec, *t.Matrix.Matrix)
	} else if t.Matrix.Given() {
		combinations, err = matrix.Combinations(*t.Matrix.Matrix)
		if err == nil && len(combinations) == 0 {
			p.Add(t.Matrix.pos, "the matrix has no combination left")
		}
	}
	n, size := len(combinations), spec.Size()
	p.count += max(n, 1)
	switch {
	case p.count > proto.MaxTasks || err != nil:
		p.Refuse(t.Matrix.Or(t.pos), tooManyTasks, proto.MaxTasks)
	case size > proto.MaxTaskBytes:
		p.Refuse(t.pos, "task %.200q has more than the limit of %d bytes of text", t.Name.value, proto.MaxTaskBytes)
	}
	if !p.spend(t.pos, size) || !t.Name.Given() || len(t.Name.value) > maxNameBytes {
		return
	}
	_, isTask := p.index[spec.Name]
	if members := p.groups[spec.Name]; members != nil || isTask && n > 0 {
		p.Add(t.Name.pos, "there is already a task named %q", spec.Name)
		return
	}
	if n == 0 {
		p.append(t, spec)
		return
	}
	spec.Group = spec.Name
	p.tasks, p.written = slices.Grow(p.tasks, n), slices.Grow(p.written, n)
	members := make([]string, 0, n)
	for i, values := range combinations {
		spec.Name, spec.Matrix = t.nameOf(values, i), values
		if j, taken := p.index[spec.Name]; taken && p.written[j] == t || len(spec.Name) > maxNameBytes {
			spec.Name = numbered(spec.Name, i)
		}
		if p.groups[spec.Name] != nil || spec.Name == spec.Group && i > 0 {
			p.Add(t.Name.pos, "the matrix makes a task named %q, which is the name of another matrix", spec.Name)
		}
		bytes := size
		for key, value := range spec.Matrix {
			bytes += len(key) + len(value) + proto.ItemBytes
		}
		if !p.spend(t.Matrix.pos, bytes) {
			return
		}
		members = append(members, spec.Name)
		p.append(t, spec)
	}
	p.groups[spec.Group] = members
}

// fanOf returns the task that makes a copy of each for every combination, once its own needs have ended.
func fanOf(each proto.TaskSpec, m proto.Matrix) proto.TaskSpec {
	return proto.TaskSpec{Name: each.Name, If: each.If, Flow: proto.Flow{Skip: each.Skip, Fan: &proto.Fan{Matrix: m, Each: &each}}}
}

func (p *planner) append(t *task, spec *proto.TaskSpec) {
	if _, taken := p.index[spec.Name]; !taken {
		p.index[spec.Name] = len(p.tasks)
	}
	p.tasks, p.written = append(p.tasks, *spec), append(p.written, t)
}
