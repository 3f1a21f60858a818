package dag

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const (
	overtakenReason  = "the work that it follows is being revised"
	supersededReason = "the tasks that it was one of are being made anew"
)

// revise returns agents that have ended, and all that follow them, to pending. sender is the task whose `revise` asks for it, if one does.
func (d *decision) revise(agents []*task, sender string) {
	again, anew := rerunOf(reach(agents, followersOf), nil)
	d.emit(nil, events.RunRevised{Tasks: namesOf(again), Sender: sender})
	d.restart(again, anew)
}

// rerunOf divides the tasks that are to run again. Those that have grown make their tasks anew if their needs
// are among them, or if they are asked to; the old ones are then left out. Both lists are in the run's order.
func rerunOf(chosen map[*task]bool, asked []*task) (again, anew []*task) {
	keepsItsTasks := map[*task]bool{}
	for _, t := range slices.SortedFunc(maps.Keys(chosen), byPosition) {
		if t.superseded || t.parent != nil && !keepsItsTasks[t.parent] {
			continue
		}
		again = append(again, t)
		switch {
		case t.growth == nil:
		case slices.Contains(asked, t) || slices.ContainsFunc(t.needs, func(need *task) bool { return chosen[need] }):
			anew = append(anew, t)
		default:
			keepsItsTasks[t] = true
		}
	}
	return again, anew
}

func byPosition(a, b *task) int { return cmp.Compare(a.position, b.position) }

// restart follows the event that has made tasks pending again.
func (d *decision) restart(again, anew []*task) {
	for _, t := range anew {
		d.stopWithin(t, supersededReason)
		d.emit(t, events.TaskSuperseded{})
	}
	for _, t := range again {
		if t.stale {
			d.stop(t, proto.CauseCancelled, overtakenReason)
			continue
		}
		d.withdraw(t)
		d.unblock(t)
	}
}

func (r *Run) applyRevision(p events.RunRevised, at time.Time) {
	if r.Ended() {
		r.open(at)
	}
	if sender := r.byName[p.Sender]; sender != nil {
		r.revisions[r.loopOf(sender)]++
	}
	for _, name := range p.Tasks {
		if t := r.byName[name]; t.live != nil {
			t.stale = true
		} else {
			r.requeue(t)
		}
	}
	for _, name := range p.Tasks {
		if t := r.byName[name]; t.unended > 0 {
			t.goOn()
		}
	}
	if r.hasStandingGates {
		r.noteStandingGates()
	}
}

// comeBack has a task run again that a revision or a message has had to wait for.
func (d *decision) comeBack(t *task) {
	switch {
	case !t.status.Ended() || t.superseded || d.cancelling != nil:
	case t.stale:
		d.emit(t, events.TaskRequeued{})
		d.unblock(t)
	case t.recalled:
		d.revise([]*task{t}, "")
	}
}
