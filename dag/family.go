package dag

import (
	"cmp"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// family is a task's place among those that add tasks, and those that are added.
type family struct {
	// parent has added the task. It is nil for one that was submitted.
	parent *task
	frame  *frame
	// growth is set once a task with a fan or a used workflow has added its tasks.
	growth *growth
	// superseded is whether its parent, or one further up, has made its tasks anew.
	superseded bool
	// discarded counts an agent's attempts whose work must not come back.
	discarded int
	// delegatedAt is where a delegated task starts.
	delegatedAt proto.Heads
}

// growth is the tasks that stand in for one.
type growth struct {
	// last has those of tasks that no other needs.
	tasks, last []*task
	frame       *frame
	// start is where those without needs start.
	start proto.Heads
}

func (t *task) isDelegated() bool { return t.spec.Depth > 0 }

func (t *task) isOfFan() bool { return t.joiner() != nil && t.parent.spec.Fan != nil }

// joiner returns the parent that ends once the task and its siblings have, if it has one.
func (t *task) joiner() *task {
	if t.superseded || t.isDelegated() {
		return nil
	}
	return t.parent
}

// declaredName is the same for all that one task of a workflow has become, however often it was made anew.
func (t *task) declaredName() string {
	switch name := cmp.Or(t.spec.Group, t.spec.Name); {
	case t.isOfFan():
		return t.parent.declaredName()
	case t.joiner() != nil:
		return t.parent.declaredName() + "." + name[len(t.frame.prefix):]
	default:
		return name
	}
}

// addTasks appends pending tasks, which may need each other and those that the
// run already has. All of them together must pass [Check]. parent can be nil.
func (r *Run) addTasks(parent *task, p events.TasksAdded) {
	first := len(r.tasks)
	if first == 0 {
		r.byName = make(map[string]*task, len(p.Tasks))
	}
	r.tasks = slices.Grow(r.tasks, len(p.Tasks))
	for i := range p.Tasks {
		r.addTask(&p.Tasks[i])
	}
	added := slices.Clip(r.tasks[first:])
	for _, t := range added {
		for _, name := range t.spec.Needs {
			need := r.byName[name]
			t.needs, need.dependants = append(t.needs, need), append(need.dependants, t)
			if !need.status.Ended() {
				t.unended++
			}
		}
	}
	r.markReviewed(added)
	switch {
	case parent == nil:
		r.notePrompts(added)
	case parent.spec.IsAgent():
		r.adoptDelegated(parent, added)
	default:
		r.adopt(parent, added, p.Prefix)
	}
}

func (r *Run) addTask(spec *proto.TaskSpec) {
	t := &task{spec: spec, position: len(r.tasks)}
	t.status = proto.TaskPending
	r.tasks, r.byName[spec.Name] = append(r.tasks, t), t
	r.count(t, 1)
	r.keepsArtifacts = r.keepsArtifacts || len(spec.Artifacts) > 0 || spec.IsAgent() || len(spec.Workspaces) > 0
	if spec.IsAgent() {
		t.thread = &thread{}
	}
	if spec.Group != "" {
		t.group = cmp.Or(r.groups[spec.Group], &group{})
		r.groups[spec.Group], t.group.members = t.group, append(t.group.members, t)
	}
}

// adopt makes tasks a parent's growth.
func (r *Run) adopt(parent *task, tasks []*task, prefix string) {
	r.fix(parent)
	g := &growth{tasks: tasks, frame: parent.frame, start: parent.start}
	if used := r.Plan.Subflows[parent.spec.Uses]; used != nil {
		g.frame = &frame{prefix, map[string]string{}}
		maps.Copy(g.frame.params, used.Params)
		maps.Copy(g.frame.params, parent.filled.With)
	}
	for _, t := range tasks {
		t.parent, t.frame, t.reviewed = parent, g.frame, t.reviewed || parent.reviewed
		if len(t.dependants) == 0 {
			g.last = append(g.last, t)
		}
	}
	parent.growth, parent.unended = g, parent.unended+len(tasks)
}

// within returns all that a task has added, and that those have, in order. It leaves out what is superseded.
func (t *task) within() []*task {
	found := reach(t.offspring(), (*task).offspring)
	return slices.SortedFunc(maps.Keys(found), byPosition)
}

func (t *task) offspring() []*task {
	switch {
	case t.growth != nil:
		return t.growth.tasks
	case t.thread != nil:
		return t.thread.delegated
	}
	return nil
}

// stopWithin cancels all that a task has added. Those that come last go first, so that none outlives its parent.
func (d *decision) stopWithin(t *task, reason string) {
	for _, inner := range slices.Backward(t.within()) {
		d.stop(inner, proto.CauseCancelled, reason)
	}
}

// supersede leaves a task's growth to the history.
func (r *Run) supersede(parent *task) {
	for _, t := range parent.growth.tasks {
		if !t.status.Ended() {
			parent.unended--
		}
	}
	for _, t := range slices.Backward(parent.within()) { // how a task counts depends on its parent
		r.count(t, -1)
		t.superseded = true
		r.count(t, 1)
	}
	parent.growth = nil
	delete(r.groups, parent.spec.Name)
	// An agent downstream has built on those tasks' work, which must not come back with its own.
	for t := range reach(followersOf(parent), followersOf) {
		t.discard()
	}
}

// discard has an agent's next attempt start afresh, whatever revisions come before that.
func (t *task) discard() {
	if t.thread != nil {
		t.thread.continues, t.discarded = false, t.attempts
	}
}
