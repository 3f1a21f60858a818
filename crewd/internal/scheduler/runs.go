package scheduler

import (
	"cmp"
	"context"
	"errors"

	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// Submit starts a run, or joins the one that has the same key.
func (s *Scheduler) Submit(ctx context.Context, planned events.RunPlanned) (run proto.Run, joined bool, err error) {
	var (
		draft draftView
		ended *readmodel.Run // if it has ended at once
	)
	key := s.LookUp(planned.Key)
	earlier, err := Do(ctx, s, func(tx *Tx) (readmodel.Submission, error) {
		earlier, err := tx.Earlier(key)
		if err == nil && earlier.Run == "" {
			r := tx.Submit(planned)
			draft.id = r.ID()
			tx.AfterCommit(func() {
				if r.Ended() {
					ended = new(indexed(r, s.head.Seq))
				} else {
					s.advance(&draft, r)
				}
			})
		}
		return earlier, err
	})
	switch {
	case err != nil:
		return proto.Run{}, false, err
	case ended != nil:
		return ended.Whole(), false, nil
	case earlier.Run == "":
		run, err = s.finishView(ctx, &draft)
		return run, false, err
	case earlier.Digest != planned.Digest:
		return proto.Run{}, false, proto.Errorf(proto.CodeConflict,
			"the key %q already belongs to %s, which has another file, parameters or commit", planned.Key, earlier.Run).
			WithHint("Use a new key for a new run.")
	}
	run, err = s.GetRun(ctx, earlier.Run)
	return run, true, err
}

// IsLive reports whether the loop has a run, which it does until that ends.
func (s *Scheduler) IsLive(ctx context.Context, id proto.RunID) (bool, error) {
	return Do(ctx, s, func(tx *Tx) (bool, error) { return tx.Crew.Run(id) != nil, nil })
}

// CheckRun refuses the ID of a run that does not exist. It costs the same for a run of any size.
func (s *Scheduler) CheckRun(ctx context.Context, id proto.RunID) error {
	if !id.Valid() {
		return noSuchRun(id)
	}
	found, err := s.parts.Log.Has(ctx, eventlog.OfRun(id))
	if err != nil || found {
		return err
	}
	if archived, err := s.parts.Log.Has(ctx, eventlog.OfArchive(id)); err != nil || archived {
		return cmp.Or(err, eventsGone(id))
	}
	return noSuchRun(id)
}

func eventsGone(id proto.RunID) error {
	return proto.Errorf(proto.CodeGone, "retention has deleted the events of %s", id).
		WithHint("Its outcome, commits and artifacts may remain: axcrew describe run %s", id)
}

func noSuchRun(id proto.RunID) error {
	return proto.Errorf(proto.CodeNotFound, "there is no run %q", id).WithHint("List them with: axcrew get runs")
}

// Replay derives a run's decisions again from its log.
func (s *Scheduler) Replay(ctx context.Context, id proto.RunID) (proto.Replay, error) {
	if err := s.CheckRun(ctx, id); err != nil {
		return proto.Replay{}, err
	}
	return dag.Replay(s.parts.Log.Events(ctx, s.parts.Feed.Head().Position, eventlog.WholeRun(id)...))
}

// Decide applies a person's request to a run, which is read back from the log if it has ended.
func (s *Scheduler) Decide(ctx context.Context, id proto.RunID, request crew.Request) (proto.RunSummary, error) {
	var summary proto.RunSummary
	if err := s.CheckRun(ctx, id); err != nil {
		return summary, err
	}
	// A long log takes seconds to read, so that is done here, and again in the loop only if it has changed meanwhile.
	restored := restoration{id: id}
	if live, err := s.IsLive(ctx, id); err == nil && !live {
		_, _ = restored.from(ctx, s.parts.Log) // the loop reports any error
	}
	err := s.Do(ctx, func(tx *Tx) (err error) {
		if s.expiring(id) {
			return eventsGone(id)
		}
		r := tx.Crew.Run(id)
		if r == nil {
			tx.endsEpoch = true
			r, err = restored.from(ctx, s.parts.Log)
		}
		if errors.Is(err, dag.ErrNoRun) {
			return noSuchRun(id)
		} else if err != nil {
			return err
		}
		tx.AfterCommit(func() {
			summary = r.Summary()
			summary.Seq = tx.Seq()
		})
		return tx.Crew.Decide(r, request)
	})
	return summary, err
}

// restoration is a run as read from the log, up to the position end.
type restoration struct {
	id  proto.RunID
	run *dag.Run
	end eventlog.Position
}

// from returns the run as the log has it now.
func (r *restoration) from(ctx context.Context, log *eventlog.Log) (*dag.Run, error) {
	end, err := log.End(ctx, eventlog.OfRun(r.id))
	if err == nil && (r.run == nil || end != r.end) {
		r.run, err = dag.Restore(log.ReadRun(r.id, end).Events(log.Commits(ctx, eventlog.OfRun(r.id), 0, end)))
		r.end = end
	}
	return r.run, err
}
