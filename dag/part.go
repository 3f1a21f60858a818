package dag

import (
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Len returns how many tasks the run has.
func (r *Run) Len() int { return len(r.tasks) }

// Part returns the run with only the tasks at some positions, so that a large
// one can be described a little at a time. It shares r's state, and is only for viewing.
// Its view writes over spare, if that has room.
func (r *Run) Part(positions []int, spare []proto.Task) *Run {
	part := *r
	part.spare = spare
	part.tasks = make([]*task, len(positions))
	for i, position := range positions {
		part.tasks[i] = r.tasks[position]
	}
	return &part
}

// Affected returns the positions of the tasks whose views an event about a task can change.
func (r *Run) Affected(e events.Event) (positions []int) {
	t := r.byName[e.Task]
	affected := []*task{t}
	if t.status.Ended() {
		affected = append(affected, followersOf(t)...)
	}
	switch e.Payload.(type) {
	case events.TaskGrown:
		affected = append(affected, t.offspring()...)
	case events.TaskRequeued:
		affected = append(affected, followersOf(t)...)
	}
	for _, t := range affected {
		positions = append(positions, t.position)
	}
	return positions
}

// AwaitsDevice reports whether the task at a position is ready, or held by a device that is silent.
func (r *Run) AwaitsDevice(position int) bool {
	t := r.tasks[position]
	return t.status == proto.TaskReady || t.live != nil && !t.live.lostAt.IsZero()
}
