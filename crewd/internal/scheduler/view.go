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
	// The rest is the latest turn's, which the next writes over: view has only the tasks at positions, of size in all.
	size      int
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
	described := describedTasks{tasks: []proto.Task{}}
	for described.take(draft); !draft.finished; described.take(draft) {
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
	run := draft.view
	run.Tasks = described.inOrder()
	return run, nil
}

// describedTasks collects the turns of a draft. A task is large, so it is copied once if it can be.
type describedTasks struct {
	tasks []proto.Task
	// ranks has, for each position in the run, one more than the task's index in tasks, or 0.
	ranks []int
}

func (d *describedTasks) take(draft *draftView) {
	d.ranks = append(d.ranks, make([]int, max(0, draft.size-len(d.ranks)))...)
	if draft.since == 0 {
		d.tasks = slices.Grow(d.tasks, len(d.ranks)-len(d.tasks))
	}
	for i, position := range draft.positions {
		if rank := d.ranks[position]; rank > 0 {
			d.tasks[rank-1] = draft.view.Tasks[i]
		} else {
			d.tasks = append(d.tasks, draft.view.Tasks[i])
			d.ranks[position] = len(d.tasks)
		}
	}
}

func (d *describedTasks) inOrder() []proto.Task {
	ranks := slices.DeleteFunc(d.ranks, func(rank int) bool { return rank == 0 })
	if slices.IsSorted(ranks) {
		return d.tasks
	}
	tasks := make([]proto.Task, len(ranks))
	for i, rank := range ranks {
		tasks[i] = d.tasks[rank-1]
	}
	return tasks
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
	draft.view, draft.size, draft.finished = s.crew.View(r.Part(draft.positions, draft.view.Tasks)), r.Len(), draft.next == r.Len()
	draft.view.Seq = s.head.Seq
	if draft.finished {
		draft.view.Repos = r.Repos()
	}
}
