package dag

import (
	"fmt"
	"slices"
	"strings"
)

// upstream returns the task's needs. One that has none, and is part of another's growth, follows that one's.
func (t *task) upstream() []*task {
	if len(t.needs) == 0 && t.joiner() != nil {
		return t.parent.upstream()
	}
	return t.needs
}

// sourcesOf returns the tasks that a task's outcome directly depends on.
func sourcesOf(t *task) []*task {
	if t.growth != nil {
		return slices.Concat(t.growth.last, t.upstream())
	}
	return t.upstream()
}

// followersOf returns the tasks that wait for a task.
func followersOf(t *task) []*task {
	if parent := t.joiner(); parent != nil {
		return append(slices.Clip(t.dependants), parent)
	}
	return t.dependants
}

// reach returns the tasks, with all that next leads to from them.
func reach(tasks []*task, next func(*task) []*task) map[*task]bool {
	found := map[*task]bool{}
	for tasks = slices.Clone(tasks); len(tasks) > 0; tasks = tasks[1:] {
		if t := tasks[0]; !found[t] {
			found[t] = true
			tasks = append(tasks, next(t)...)
		}
	}
	return found
}

// find returns the task that a name means within a frame. OUTER.INNER means the latest that OUTER has made.
func (r *Run) find(f *frame, name string) *task {
	t := r.byName[f.qualify(name)]
	if t != nil && !t.superseded {
		return t
	}
	for i, c := range name {
		if c != '.' {
			continue
		}
		if outer := r.byName[f.qualify(name[:i])]; outer != nil && outer.growth != nil && outer.spec.Uses != "" {
			if inner := r.find(outer.growth.frame, name[i+1:]); inner != nil {
				return inner
			}
		}
	}
	return t
}

// named returns the task that has a name within a frame, or the tasks of the matrix that has it.
func (r *Run) named(f *frame, name string) []*task {
	t := r.find(f, name)
	switch {
	case t != nil && t.spec.Fan != nil && t.growth != nil:
		return t.growth.tasks
	case t != nil:
		return []*task{t}
	case r.groups[f.qualify(name)] != nil:
		return r.groups[f.qualify(name)].members
	}
	return nil
}

func namesOf(tasks []*task) (names []string) {
	for _, t := range tasks {
		names = append(names, t.spec.Name)
	}
	return names
}

// someOf names the first few tasks, and counts the rest.
func someOf(tasks []*task, most int) string {
	names := strings.Join(namesOf(tasks[:min(len(tasks), most)]), ", ")
	if len(tasks) > most {
		return fmt.Sprintf("%s and %d more", names, len(tasks)-most)
	}
	return names
}
