package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/catalog"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// flushEvery bounds the runs held in memory while the index is rebuilt.
const flushEvery = 500

// restore builds the state from the log, and brings the index up to date. It
// reads the unfinished runs and those that the index is behind on, and no others.
func (s *Scheduler) restore(ctx context.Context) error {
	head, err := s.Log.Head(ctx)
	if err != nil {
		return err
	}
	point, err := s.Index.RestartPoint()
	if err != nil {
		return err
	}
	if point.Position > head.Position {
		return fmt.Errorf("the log ends at position %d, but once reached %d: its files are damaged, and tasks that ran may be missing from it.\n"+
			"Restore them from a backup, or delete index.db to carry on with what is left", head.Position, point.Position)
	}
	s.head = head

	c, saved := crew.New(), catalog.New()
	registry, err := s.readCrew(ctx, head.Position)
	if err != nil {
		return err
	}
	var restoredAt uint64
	for _, e := range registry {
		c.Apply(e)
		saved.Apply(e)
		if e.Kind() == (events.GatewayRestored{}).Kind() {
			restoredAt = e.Seq
		}
	}
	for e, err := range s.Log.Events(ctx, eventlog.Marks, head.Position) {
		if err != nil {
			return err
		}
		saved.Apply(e)
	}
	for id, at := range point.Seen {
		c.Seen(id, at)
	}
	s.horizon = events.HorizonMoved{}
	for e, err := range s.Log.Events(ctx, eventlog.Horizon, head.Position) {
		if err != nil {
			return err
		}
		s.horizon = e.Payload.(events.HorizonMoved)
	}
	s.Feed.SetHorizon(s.horizon.Seq)
	c.Tick(s.clock())
	ids, err := s.runsToRead(ctx, point)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, flushEvery) {
		if err := s.restoreRuns(ctx, c, batch, restoredAt); err != nil {
			return err
		}
	}
	s.Index.Update(readmodel.Change{Position: head.Position})
	s.restoreLimits(registry)
	s.Access.Reset(slices.Values(registry))
	s.saved.Store(saved)
	s.nextDue = saved.NextDue()
	s.Feed.SkipTo(head)
	c.Resume(s.clock())
	s.crew, s.restored = c, true
	return nil
}

func (s *Scheduler) runsToRead(ctx context.Context, point readmodel.RestartPoint) ([]proto.RunID, error) {
	ids, listed := point.Unfinished, map[proto.RunID]bool{}
	for _, id := range ids {
		listed[id] = true
	}
	for c, err := range s.Log.Commits(ctx, eventlog.All, point.Position, s.head.Position) {
		if err != nil {
			return nil, err
		}
		if id, ok := c.Subject.Run(); ok && !listed[id] {
			ids, listed[id] = append(ids, id), true
		}
	}
	return ids, nil
}

// restoreRuns reads runs into the index, and the unfinished ones into the crew. restoredAt is the seq of the latest restore from a backup.
func (s *Scheduler) restoreRuns(ctx context.Context, c *crew.Crew, ids []proto.RunID, restoredAt uint64) error {
	change := readmodel.Change{Keys: map[string]readmodel.Submission{}}
	for _, id := range ids {
		r, last, err := s.readRun(ctx, id)
		if errors.Is(err, dag.ErrNoRun) {
			if change.Runs, err = s.appendArchive(ctx, change.Runs, id); err == nil {
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("restore %s: %w", id, err)
		}
		indexed := s.indexed(r)
		indexed.Seq = last
		change.Runs, change.Approvals = append(change.Runs, indexed), append(change.Approvals, r.Approvals()...)
		if !r.Ended() {
			c.Adopt(r)
		}
		if !r.Ended() && last < restoredAt {
			_ = c.Decide(r, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Doubt(now), nil })
		}
		if r.Key != "" {
			change.Keys[r.Key] = readmodel.Submission{Run: id, Digest: r.Digest}
		}
	}
	s.Index.Update(change)
	return s.Index.Flush()
}

// readRun also returns the seq of the run's last event.
func (s *Scheduler) readRun(ctx context.Context, id proto.RunID) (r *dag.Run, last uint64, err error) {
	if s.expiring(id) {
		return nil, 0, dag.ErrNoRun
	}
	r, err = dag.Restore(func(yield func(events.Event, error) bool) {
		for e, err := range s.Log.Events(ctx, eventlog.OfRun(id), s.head.Position) {
			if last = max(last, e.Seq); !yield(e, err) {
				return
			}
		}
	})
	return r, last, err
}

// appendArchive adds what is left of a run that has lost its events, if anything is.
func (s *Scheduler) appendArchive(ctx context.Context, runs []proto.Run, id proto.RunID) ([]proto.Run, error) {
	for e, err := range s.Log.Events(ctx, eventlog.OfArchive(id), s.head.Position) {
		if err != nil {
			return nil, err
		}
		runs = append(runs, e.Payload.(events.RunArchived).Run)
	}
	return runs, nil
}

// indexed returns what the index keeps of a run. An unfinished one's tasks are asked of the crew instead.
func (s *Scheduler) indexed(r *dag.Run) proto.Run {
	view := proto.Run{RunSummary: r.Summary()}
	if r.Ended() {
		view = r.View()
	}
	view.Seq = s.head.Seq
	return view
}
