package dag

import (
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// RestoredReason is why a task fails that may have run since the backup was taken.
const RestoredReason = "outcome unknown: the gateway was restored from a backup that was taken before the task ended"

// Doubt deals with a run that was unfinished in a backup, and of which any part
// may have run since. Only an attempt that its device still holds can go on.
func (r *Run) Doubt(now time.Time) []events.Event {
	d := r.decide(events.InputRestore, now)
	d.emit(nil, events.RunRestored{})
	for _, t := range r.tasks {
		if t.live == nil {
			d.stop(t, proto.CauseUnknown, RestoredReason)
		}
	}
	return d.settle()
}

func (r *Run) applyDoubt() {
	for _, t := range r.tasks {
		if !t.status.Ended() {
			// No retry follows by itself, and a later attempt passes over the numbers that may have been used.
			t.doubted, t.failures, t.skipped = true, t.spec.Retries, t.spec.Retries+1
		}
	}
}

// Doubted reports whether a task's attempt may have ended without this gateway's knowledge.
func (r *Run) Doubted(name string) bool { return r.byName[name].doubted }
