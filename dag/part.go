package dag

import "github.com/axcrew/axcrew/proto"

// Len returns how many tasks the run has.
func (r *Run) Len() int { return len(r.tasks) }

// Part returns the run with only the tasks at some positions, so that a large
// one can be described a little at a time. It shares r's state, and is only for viewing.
func (r *Run) Part(positions []int) *Run {
	part := *r
	part.tasks = make([]*task, len(positions))
	for i, position := range positions {
		part.tasks[i] = r.tasks[position]
	}
	return &part
}

// Affected returns the positions of the tasks whose views an event about the named task can change.
func (r *Run) Affected(name string) []int {
	t := r.byName[name]
	positions := []int{t.position}
	if t.status.Ended() {
		for _, dependant := range t.dependants {
			positions = append(positions, dependant.position)
		}
	}
	return positions
}

// AwaitsDevice reports whether the task at a position is ready, or held by a device that is silent.
func (r *Run) AwaitsDevice(position int) bool {
	t := r.tasks[position]
	return t.status == proto.TaskReady || t.live != nil && !t.live.lostAt.IsZero()
}

// Repos returns where each of the run's repositories stands.
func (r *Run) Repos() []proto.RepoState { return r.repoStates() }
