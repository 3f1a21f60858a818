package dag

import (
	"slices"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Queued reports whether the run waits for its turn in its concurrency group, and since when.
// Such a run always does at first, and again whenever it is retried or revised after it has ended.
func (r *Run) Queued() (since time.Time, queued bool) { return r.openedAt, r.queued && !r.Ended() }

// AtGate reports whether the run has yet to be allowed to start. Until then it wants no turn.
func (r *Run) AtGate() bool {
	return r.Plan.Gate != "" && r.byName[r.Plan.Gate].status != proto.TaskCompleted
}

// Admit gives a queued run its turn.
func (r *Run) Admit(now time.Time) []events.Event {
	if _, queued := r.Queued(); !queued {
		return nil
	}
	d := r.decide(events.InputTurn, now)
	d.emit(nil, events.RunAdmitted{})
	d.unblocked = slices.Clone(r.tasks)
	return d.settle()
}
