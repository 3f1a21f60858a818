package dag

import (
	"fmt"

	"github.com/axcrew/axcrew/proto"
)

// group is the tasks of a matrix, or of a delegation.
type group struct {
	members []*task
	// seated counts those that are under way, or between two attempts.
	seated int
	// No member before next waits for a seat.
	next int
}

func (t *task) seat(seated bool) {
	if t.group == nil || t.seated == seated {
		return
	}
	t.seated = seated
	if seated {
		t.group.seated++
	} else {
		t.group.seated--
	}
}

// lacksSeat reports whether maxParallel holds the task back.
func (t *task) lacksSeat() bool {
	return t.spec.MaxParallel > 0 && t.group != nil && !t.seated && t.group.seated >= t.spec.MaxParallel
}

// fillSeats starts the first members that wait for nothing else, as far as there is room.
func (d *decision) fillSeats(g *group) {
	for i := g.next; i < len(g.members); i++ {
		t := g.members[i]
		if t.lacksSeat() {
			return
		}
		if t.canAdvance() {
			d.advance(t)
		}
		if i == g.next && (t.seated || t.status.Ended()) {
			g.next++
		}
	}
}

// failFast cancels the rest of a failed task's matrix, if that asks for it.
func (d *decision) failFast(failed *task) {
	if !failed.spec.FailFast || failed.group == nil || failed.passes() || failed.superseded {
		return
	}
	reason := fmt.Sprintf("%q failed, and the matrix has failFast", failed.spec.Name)
	for _, t := range failed.group.members {
		if t.growth != nil {
			d.stopWithin(t, reason)
		} else {
			d.stop(t, proto.CauseCancelled, reason)
		}
	}
}
