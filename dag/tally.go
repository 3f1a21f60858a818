package dag

import "github.com/axcrew/axcrew/proto"

// tally counts a run's tasks by status. A superseded task leaves it once it has ended.
type tally struct {
	counts map[proto.TaskStatus]int
	// failed and cancelled leave out the tasks that are excused.
	failed, cancelled int
}

func (y *tally) count(t *task, n int) {
	if t.superseded && t.status.Ended() {
		return
	}
	y.counts[t.status] += n
	if y.counts[t.status] == 0 {
		delete(y.counts, t.status)
	}
	switch {
	case t.status == proto.TaskFailed && !t.isExcused():
		y.failed += n
	case t.status == proto.TaskCancelled && !t.isExcused():
		y.cancelled += n
	}
}

func (y *tally) unfinished() bool {
	for status := range y.counts {
		if !status.Ended() {
			return true
		}
	}
	return false
}

// isExcused reports whether the run's outcome does not depend on the task's.
func (t *task) isExcused() bool {
	for within := t; within != nil; within = within.parent {
		if within.superseded || within.isDelegated() || within.spec.AllowFailure && !t.wasRefused() {
			return true
		}
	}
	return false
}

// passes reports whether the task lets its dependants run.
func (t *task) passes() bool {
	return t.status == proto.TaskCompleted || t.status == proto.TaskFailed && t.spec.AllowFailure && !t.wasRefused()
}

// wasRefused reports whether a gate has failed the task. That is never allowed, or allowFailure would skip the gate.
func (t *task) wasRefused() bool {
	return t.result.Cause == proto.CauseDenied || t.result.Cause == proto.CauseExpired
}
