package scheduler

import (
	"cmp"
	"context"
	"iter"

	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// maxCopied bounds the bytes of a run's first commits that the index keeps. See [readmodel.Store.Copies].
const maxCopied = 2 << 20

// copyRoom has the bytes left for each run whose commits so far have all been given to the index.
type copyRoom map[eventlog.Subject]int

// add appends a commit to the copies for the index, if that leaves no gap and there is room.
func (room copyRoom) add(copies []eventlog.Commit, c eventlog.Commit) []eventlog.Commit {
	if room[c.Subject] < len(c.Data) {
		delete(room, c.Subject)
		return copies
	}
	room[c.Subject] -= len(c.Data)
	return append(copies, c)
}

// readRun restores a run without its output, and returns the seq of its last event. It adds to change the commits that the index should copy.
func (s *Scheduler) readRun(ctx context.Context, id proto.RunID, change *readmodel.Change) (r *dag.Run, last uint64, err error) {
	if s.expiring(id) {
		return nil, 0, dag.ErrNoRun
	}
	var copies []eventlog.Commit
	reader := s.parts.Log.ReadRun(id, s.head.Position)
	r, err = dag.Restore(reader.Events(s.commitsOf(ctx, id, &copies)))
	if err != nil || r.Ended() {
		delete(s.copyRoom, eventlog.OfRun(id))
		return r, reader.Seq, err
	}
	change.Copies, last = append(change.Copies, copies...), reader.Seq
	outputs, err := reader.Progress(ctx, r.Held())
	for task, output := range outputs {
		r.RestoreLogged(proto.AttemptID{Run: id, Task: task, Number: output.Attempt}, output.Serial, output.Bytes)
		last = max(last, output.Seq)
	}
	return r, last, err
}

// commitsOf yields a run's commits, from the index as far as that has them. It collects in copies the next few from the log.
func (s *Scheduler) commitsOf(ctx context.Context, id proto.RunID, copies *[]eventlog.Commit) iter.Seq2[eventlog.Commit, error] {
	return func(yield func(eventlog.Commit, error) bool) {
		subject := eventlog.OfRun(id)
		copied, indexErr := s.parts.Index.Copies(id)
		end, err := s.parts.Log.End(ctx, subject)
		if err := cmp.Or(indexErr, err); err != nil {
			yield(eventlog.Commit{}, err)
			return
		}
		var after eventlog.Position
		s.copyRoom[subject], end = maxCopied, min(end, s.head.Position)
		for _, c := range copied {
			if c.Position > end || !yield(c, nil) { // another node has deleted the run, if the log has less of it
				return
			}
			s.copyRoom[subject] -= len(c.Data)
			after = c.Position
		}
		for c, err := range s.parts.Log.Commits(ctx, subject, after, end) {
			if !yield(c, err) {
				return
			}
			*copies = s.copyRoom.add(*copies, c)
		}
	}
}
