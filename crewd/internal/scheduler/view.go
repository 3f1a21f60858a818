package scheduler

import (
	"context"
	"slices"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/proto"
)

// viewStep is how many tasks the loop describes in one turn.
const viewStep = 2048

// draftView is a description of a live run that is made over several turns of
// the loop, so that a large run holds up no other. The finished view is of one moment.
type draftView struct {
	id  proto.RunID
	run *dag.Run
	// since leaves out the tasks that have not changed after that seq.
	since uint64
	// next is the position of the first task that is yet to be looked at.
	next int
	// The rest is the latest turn's: view has only the tasks at positions.
	view      proto.Run
	positions []int
	finished  bool
}

// GetRun describes a run and its tasks.
func (s *Scheduler) GetRun(ctx context.Context, id proto.RunID) (proto.Run, error) {
	return s.GetRunSince(ctx, id, 0)
}

// GetRunSince describes a run with every task that has changed after a seq, and perhaps others.
func (s *Scheduler) GetRunSince(ctx context.Context, id proto.RunID, since uint64) (proto.Run, error) {
	if since > s.parts.Feed.Head().Seq { // it is from another log
		since = 0
	}
	return s.finishView(ctx, &draftView{id: id, since: since})
}

func (s *Scheduler) finishView(ctx context.Context, draft *draftView) (proto.Run, error) {
	var byPosition []*proto.Task
	for {
		for i, position := range draft.positions {
			byPosition = append(byPosition, make([]*proto.Task, max(0, position+1-len(byPosition)))...)
			byPosition[position] = &draft.view.Tasks[i]
		}
		if draft.finished {
			break
		}
		err := s.Do(ctx, func(tx *Tx) error {
			tx.AfterCommit(func() { s.advance(draft, tx.Crew.Run(draft.id)) })
			return nil
		})
		if err != nil {
			return proto.Run{}, err
		}
	}
	if draft.run == nil {
		return s.endedRun(draft.id, draft.since)
	}
	described := slices.DeleteFunc(byPosition, func(t *proto.Task) bool { return t == nil })
	run := draft.view
	run.Tasks = make([]proto.Task, len(described))
	for i, t := range described {
		run.Tasks[i] = *t
	}
	return run, nil
}

func (s *Scheduler) endedRun(id proto.RunID, since uint64) (proto.Run, error) {
	run, found, err := s.parts.Index.EndedRun(id)
	if err == nil && !found {
		err = noSuchRun(id)
	}
	if since > 0 && since >= run.Seq {
		run.Tasks = []proto.Task{}
	}
	return run, err
}

// advance takes a draft's turn. r is nil if the run is no longer live, which finishes the draft without a view.
func (s *Scheduler) advance(draft *draftView, r *dag.Run) {
	if r != draft.run {
		*draft = draftView{id: draft.id, since: draft.since, run: r}
	}
	if r == nil {
		draft.finished = true
		return
	}
	changed, lastTurn := s.changes.of(r), draft.view.Seq
	if changed.all > lastTurn {
		draft.next = 0
	}
	draft.positions = nil
	for position, seq := range changed.tasks[:draft.next] {
		if seq > lastTurn {
			draft.positions = append(draft.positions, position)
		}
	}
	all, devices := draft.since == 0 || changed.all > draft.since, s.changes.devices > draft.since
	for full := len(draft.positions) + viewStep; draft.next < r.Len() && len(draft.positions) < full; draft.next++ {
		if all || changed.tasks[draft.next] > draft.since || devices && r.AwaitsDevice(draft.next) {
			draft.positions = append(draft.positions, draft.next)
		}
	}
	draft.view, draft.finished = s.crew.View(r.Part(draft.positions)), draft.next == r.Len()
	draft.view.Seq = s.head.Seq
	if draft.finished {
		draft.view.Repos = r.Repos()
	}
}
