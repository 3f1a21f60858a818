package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// maxExpiry bounds the runs that are expired in one step.
const maxExpiry = 1024

// Retention says how much history is kept. A run that has not ended is never touched.
type Retention struct {
	// Age is how long a run is kept after it has ended.
	Age time.Duration
	// Bytes bounds the log and the objects together. Past it, the oldest runs
	// go, but their commits and artifacts only when no run has a log left.
	Bytes uint64
}

// Retain applies the limits until ctx ends.
func (s *Scheduler) Retain(ctx context.Context, limits Retention) {
	for tick := time.Tick(min(max(limits.Age/10, 100*time.Millisecond), 10*time.Second)); ; {
		if err := s.Undisturbed(func() error { return s.sweep(ctx, limits) }); err != nil && ctx.Err() == nil {
			s.Logger.Error("cannot delete old runs", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// Undisturbed calls read while nothing is being deleted.
func (s *Scheduler) Undisturbed(read func() error) error {
	s.deleting.Lock()
	defer s.deleting.Unlock()
	return read()
}

func (s *Scheduler) sweep(ctx context.Context, limits Retention) error {
	if !s.purged { // the last deletion was interrupted, or was another process's
		horizon, err := look(ctx, s, func() events.HorizonMoved { return s.horizon })
		if err == nil {
			err = cmp.Or(s.forgetDeleted(ctx, horizon.Seq), s.purge(ctx, horizon))
		}
		if err != nil {
			return err
		}
	}
	if err := cmp.Or(s.Log.PurgeMarks(ctx), s.dropStraySources(ctx)); err != nil {
		return err
	}
	cutoff := s.clock().Add(-limits.Age)
	for expired := maxExpiry; expired == maxExpiry; {
		runs, err := s.oldest(maxExpiry, cutoff, func(run proto.RunSummary) bool { return run.EndedAt.Before(cutoff) })
		if err == nil {
			expired, err = s.expire(ctx, runs, false)
		}
		if err != nil {
			return err
		}
	}
	// Nothing says what a run takes up, so the steps start small and grow.
	for n, archive := 1, true; ; n = min(2*n, maxExpiry) {
		logBytes, logErr := s.Log.Size(ctx)
		objectBytes, err := s.Objects.Size(ctx)
		if err = cmp.Or(logErr, err); err != nil || logBytes+objectBytes <= limits.Bytes {
			return err
		}
		runs, err := s.oldest(n, s.clock(), func(run proto.RunSummary) bool { return run.Archived != archive })
		if err != nil || len(runs) == 0 && !archive {
			return err
		}
		if len(runs) == 0 {
			n, archive = 1, false
			runs, err = s.oldest(n, s.clock(), func(run proto.RunSummary) bool { return run.Archived })
		}
		if _, failure := s.expire(ctx, runs, archive); err != nil || failure != nil {
			return cmp.Or(err, failure)
		}
	}
}

// forgetDeleted takes the runs out of the index that another node deleted while it led.
func (s *Scheduler) forgetDeleted(ctx context.Context, horizon uint64) error {
	var suspects, deleted []proto.RunID
	err := s.Index.Oldest(func(run proto.RunSummary) bool {
		if run.Seq <= horizon {
			suspects = append(suspects, run.ID)
		}
		return horizon > 0
	})
	for _, id := range suspects {
		if proto.CodeOf(s.CheckRun(ctx, id)) == proto.CodeNotFound {
			deleted = append(deleted, id)
		}
	}
	return cmp.Or(err, s.Index.Forget(nil, deleted))
}

// oldest returns up to n wanted runs that have ended, among those that started before a time.
func (s *Scheduler) oldest(n int, before time.Time, wanted func(proto.RunSummary) bool) (runs []proto.RunSummary, err error) {
	err = s.Index.Oldest(func(run proto.RunSummary) bool {
		if run.Status != proto.RunRunning && wanted(run) {
			runs = append(runs, run)
		}
		return len(runs) < n && run.StartedAt.Before(before)
	})
	return runs, err
}

func leftWork(t proto.Task) bool { return len(t.Commits) > 0 || t.Artifacts > 0 }

// expire deletes runs, apart from any that has just been retried, and returns
// how many it did. With archive, those that left commits or artifacts keep them.
func (s *Scheduler) expire(ctx context.Context, runs []proto.RunSummary, archive bool) (int, error) {
	if len(runs) == 0 {
		return 0, nil
	}
	var archives []proto.Run
	s.purged = false
	horizon, err := do(ctx, s, func() error {
		horizon := events.HorizonMoved{Seq: s.horizon.Seq}
		for _, summary := range runs {
			run, _, err := s.Index.EndedRun(summary.ID)
			switch {
			case err != nil:
				return err
			case s.crew.Run(run.ID) != nil || run.Seq != summary.Seq:
				continue
			case archive && slices.ContainsFunc(run.Tasks, leftWork):
				run.Archived = true
				horizon.Archived, archives = append(horizon.Archived, run.ID), append(archives, run)
			default:
				horizon.Deleted = append(horizon.Deleted, run.ID)
				s.keepStatus(run)
			}
			horizon.Seq = max(horizon.Seq, run.Seq)
		}
		for _, run := range archives {
			s.own = append(s.own, events.Event{Time: s.now, Run: run.ID, Payload: events.RunArchived{Run: run}})
		}
		s.horizon = horizon
		s.emit(horizon)
		return nil
	}, func() events.HorizonMoved {
		s.Index.Update(readmodel.Change{Runs: archives})
		return s.horizon
	})
	if err == nil {
		err = s.purge(ctx, horizon)
	}
	if err == nil {
		err = s.dropSourcesOf(ctx, runs)
	}
	return len(horizon.Archived) + len(horizon.Deleted), err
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
	err := cmp.Or(s.Index.Forget(horizon.Archived, horizon.Deleted), s.Log.Purge(ctx, eventlog.Horizon, 1), s.Log.PurgePresence(ctx, horizon.Seq))
	s.purged = err == nil
	return err
}

// expiring reports whether the latest deletion takes a run's events.
func (s *Scheduler) expiring(id proto.RunID) bool {
	return slices.Contains(s.horizon.Archived, id) || slices.Contains(s.horizon.Deleted, id)
}
