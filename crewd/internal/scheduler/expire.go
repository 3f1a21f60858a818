package scheduler

import (
	"cmp"
	"context"
	"slices"

	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// Undisturbed calls work while nothing else deletes.
func (s *Scheduler) Undisturbed(work func() error) error {
	s.deleting.Lock()
	defer s.deleting.Unlock()
	return work()
}

// HasEnded reports whether a run is out of the scheduler's hands.
func (s *Scheduler) HasEnded(ctx context.Context, id proto.RunID) (bool, error) {
	return look(ctx, s, func() bool { return s.crew.Run(id) == nil })
}

// Expiry says how runs are deleted.
type Expiry struct {
	// Why goes to the gateway's output.
	Why string
	// Archive, if set, chooses the runs that lose only their events.
	Archive func(proto.RunID) bool
	// Asked is set for a person's deletion. Cursors pass over the gap that it leaves, and stay valid.
	Asked bool
}

// Expire deletes runs, apart from any that has not ended or has been retried, and returns those that it did.
// It is called inside [Scheduler.Undisturbed], after [Scheduler.FinishDeleting].
func (s *Scheduler) Expire(ctx context.Context, runs []proto.RunSummary, how Expiry) (events.HorizonMoved, error) {
	var (
		horizon  events.HorizonMoved
		archives []proto.Run
	)
	s.purged = false
	done, err := do(ctx, s, func() error {
		horizon.Seq = s.horizon.Seq
		for _, summary := range runs {
			run, found, err := s.Index.EndedRun(summary.ID)
			switch {
			case err != nil:
				return err
			case !found || s.crew.Run(run.ID) != nil || run.Seq != summary.Seq:
				continue
			case how.Archive != nil && how.Archive(run.ID):
				run.Archived = true
				horizon.Archived, archives = append(horizon.Archived, run.ID), append(archives, run)
			default:
				horizon.Deleted = append(horizon.Deleted, run.ID)
				s.keepStatus(run)
			}
			if !how.Asked {
				horizon.Seq = max(horizon.Seq, run.Seq)
			}
		}
		for _, run := range archives {
			s.own = append(s.own, events.Event{Time: s.now, Run: run.ID, Payload: events.RunArchived{Run: run}})
		}
		s.moveHorizon(horizon)
		return nil
	}, func() events.HorizonMoved {
		s.Index.Update(readmodel.Change{Runs: archives})
		if how.Asked {
			s.Feed.SkipTo(s.head) // or its events could still be read from memory
		}
		return horizon
	})
	if err != nil {
		return done, err
	}
	for _, id := range done.Archived {
		s.Logger.Info("deleted a run's log", "run", id, "why", how.Why)
	}
	for _, id := range done.Deleted {
		s.Logger.Info("deleted a run", "run", id, "why", how.Why)
	}
	err = s.purge(ctx, done)
	s.purged = err == nil
	return done, err
}

func (s *Scheduler) moveHorizon(horizon events.HorizonMoved) {
	s.horizon = horizon
	s.emit(horizon)
}

// FinishDeleting completes a deletion that was interrupted, or was another process's, and
// returns the runs that it deletes. It is called inside [Scheduler.Undisturbed].
func (s *Scheduler) FinishDeleting(ctx context.Context) ([]proto.RunID, error) {
	if s.purged {
		return nil, nil
	}
	horizon, err := look(ctx, s, func() events.HorizonMoved { return s.horizon })
	if err == nil {
		err = cmp.Or(s.purge(ctx, horizon), s.forgetDeleted(ctx))
	}
	s.purged = err == nil
	return horizon.Deleted, err
}

// forgetDeleted takes the runs out of the index that another node deleted while it led.
func (s *Scheduler) forgetDeleted(ctx context.Context) error {
	var indexed []proto.RunID
	err := s.Index.Oldest(func(run proto.RunSummary) bool {
		indexed = append(indexed, run.ID)
		return true
	})
	if err != nil {
		return err
	}
	logged, err := s.Log.Runs(ctx) // a run is in the log before it is in the index
	if err != nil {
		return err
	}
	deleted := slices.DeleteFunc(indexed, func(id proto.RunID) bool {
		return logged[id] || proto.CodeOf(s.CheckRun(ctx, id)) != proto.CodeNotFound
	})
	return s.Index.Forget(nil, deleted)
}

// purge carries out a deletion that is on record. It can be repeated.
func (s *Scheduler) purge(ctx context.Context, horizon events.HorizonMoved) error {
	s.Feed.SetHorizon(horizon.Seq)
	if err := s.Log.PurgeRuns(ctx, slices.Concat(horizon.Archived, horizon.Deleted)); err != nil {
		return err
	}
	for _, id := range horizon.Deleted {
		if err := cmp.Or(s.Log.Purge(ctx, eventlog.OfArchive(id), 0), s.Objects.Purge(ctx, string(id))); err != nil {
			return err
		}
	}
	return cmp.Or(s.Index.Forget(horizon.Archived, horizon.Deleted), s.Log.Purge(ctx, eventlog.Horizon, 1), s.Log.PurgePresence(ctx, horizon.Seq))
}

// expiring reports whether the latest deletion takes a run's events.
func (s *Scheduler) expiring(id proto.RunID) bool {
	return slices.Contains(s.horizon.Archived, id) || slices.Contains(s.horizon.Deleted, id)
}
