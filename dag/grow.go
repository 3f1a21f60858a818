package dag

import (
	"slices"

	"github.com/axcrew/axcrew/proto"
)

// addTasks appends pending tasks, which may need each other and those that the
// run already has. All of them together must pass [Check].
func (r *Run) addTasks(specs []proto.TaskSpec) {
	first := len(r.tasks)
	if first == 0 {
		r.byName = make(map[string]*task, len(specs))
	}
	r.tasks = slices.Grow(r.tasks, len(specs))
	for i := range specs {
		t := &task{spec: &specs[i], position: first + i}
		t.status = proto.TaskPending
		r.tasks, r.byName[t.spec.Name] = append(r.tasks, t), t
		r.counts[proto.TaskPending]++
		r.keepsArtifacts = r.keepsArtifacts || len(t.spec.Artifacts) > 0 || t.spec.IsAgent() || len(t.spec.Workspaces) > 0
	}
	added := r.tasks[first:]
	for _, t := range added {
		for _, name := range t.spec.Needs {
			need := r.byName[name]
			t.needs, need.dependants = append(t.needs, need), append(need.dependants, t)
			if !need.status.Ended() {
				t.unended++
			}
		}
	}
	markReviewed(added)
}
