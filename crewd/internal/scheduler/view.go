package scheduler

import (
	"context"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// viewStep is how many tasks the loop describes in one turn.
const viewStep = 2048

// draftView is a description of a live run that is made over several turns of
// the loop, so that a large run holds up no other. The finished view is of one moment.
type draftView struct {
	id  proto.RunID
	run *dag.Run
	// next is the position of the first task that is yet to be described. stale has earlier ones that have changed since.
	next  int
	stale map[int]bool
	// The rest is the latest turn's: view has only the tasks at positions, out of total.
	view      proto.Run
	positions []int
	total     int
	finished  bool
}

// GetRun describes a run and its tasks.
func (s *Scheduler) GetRun(ctx context.Context, id proto.RunID) (proto.Run, error) {
	return s.finishView(ctx, &draftView{id: id})
}

func (s *Scheduler) finishView(ctx context.Context, draft *draftView) (proto.Run, error) {
	tasks := draft.view.Tasks
	for !draft.finished {
		// It is not cancelled, or the loop would keep the draft.
		err := s.Do(context.WithoutCancel(ctx), func(tx *Tx) error {
			tx.AfterCommit(func() { s.advance(draft, tx.Crew.Run(draft.id)) })
			return nil
		})
		if err != nil {
			return proto.Run{}, err
		}
		if draft.total > len(tasks) {
			tasks = append(tasks, make([]proto.Task, draft.total-len(tasks))...)
		}
		for i, position := range draft.positions {
			tasks[position] = draft.view.Tasks[i]
		}
	}
	if draft.run != nil {
		draft.view.Tasks = tasks
		return draft.view, nil
	}
	run, found, err := s.parts.Index.EndedRun(draft.id)
	if err == nil && !found {
		err = noSuchRun(draft.id)
	}
	return run, err
}

// advance takes a draft's turn. r is nil if the run is no longer live, which finishes the draft without a view.
func (s *Scheduler) advance(draft *draftView, r *dag.Run) {
	if r != draft.run {
		*draft = draftView{id: draft.id, run: r}
	}
	delete(s.drafts, draft)
	if r == nil {
		draft.finished = true
		return
	}
	draft.positions, draft.stale = slices.Collect(maps.Keys(draft.stale)), map[int]bool{}
	for end := min(draft.next+viewStep, r.Len()); draft.next < end; draft.next++ {
		draft.positions = append(draft.positions, draft.next)
	}
	draft.view, draft.total, draft.finished = s.crew.View(r.Part(draft.positions)), r.Len(), draft.next == r.Len()
	if draft.finished {
		draft.view.Seq, draft.view.Repos = s.head.Seq, r.Repos()
	} else {
		s.drafts[draft] = true
	}
}

// note marks what committed events have made stale.
func (d *draftView) note(committed []events.Event) {
	for _, e := range committed {
		switch {
		case e.Run != d.id:
		case e.Task == "": // any task may have changed
			d.next = 0
			clear(d.stale)
		default:
			for _, position := range d.run.Affected(e.Task) {
				if position < d.next {
					d.stale[position] = true
				}
			}
		}
	}
}
