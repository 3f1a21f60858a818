package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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
// reads the unfinished runs and those that the index is behind on, and none of their output.
func (s *Scheduler) restore(ctx context.Context) error {
	head, err := s.parts.Log.Head(ctx)
	if err != nil {
		return err
	}
	point, err := s.parts.Index.RestartPoint()
	if err != nil {
		return err
	}
	if point.Position > head.Position {
		return fmt.Errorf("the log ends at position %d, but once reached %d: its files are damaged, and tasks that ran may be missing from it.\n"+
			"Restore them from a backup, or delete index.db to carry on with what is left", head.Position, point.Position)
	}
	s.head, s.copyRoom, s.logSizes = head, copyRoom{}, logSizes{}

	outsideRuns, err := s.readOutsideRuns(ctx)
	if err != nil {
		return err
	}
	c := crew.New()
	var restoredAt uint64
	s.horizon = events.HorizonMoved{}
	for _, e := range outsideRuns {
		switch p := e.Payload.(type) {
		case events.GatewayRestored:
			restoredAt = e.Seq
		case events.HorizonMoved:
			s.horizon = p
		default:
			c.Apply(e)
		}
	}
	for id, at := range point.Seen {
		c.Seen(id, at)
	}
	s.parts.Feed.SetHorizon(s.horizon.Seq)
	c.Tick(s.now())
	ids, err := s.runsToRead(ctx, point)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, flushEvery) {
		if err := s.restoreRuns(ctx, c, batch, restoredAt); err != nil {
			return err
		}
	}
	s.parts.Index.Update(readmodel.Change{Position: head.Position})
	s.beginEpoch()
	for _, state := range s.states {
		state.Restore(outsideRuns)
	}
	s.parts.Feed.SkipTo(head)
	c.Resume(s.now())
	s.crew, s.changes = c, newChanges(head.Seq)
	return nil
}

// readOutsideRuns returns the events, apart from those of runs, that state depends on.
func (s *Scheduler) readOutsideRuns(ctx context.Context) ([]events.Event, error) {
	all, err := s.parts.Log.CrewEvents(ctx, s.head.Position)
	if err != nil {
		return nil, err
	}
	for e, err := range s.parts.Log.Events(ctx, s.head.Position, eventlog.Marks, eventlog.Horizon) {
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

func (s *Scheduler) runsToRead(ctx context.Context, point readmodel.RestartPoint) ([]proto.RunID, error) {
	ids, listed := point.Unfinished, map[proto.RunID]bool{}
	for _, id := range ids {
		listed[id] = true
	}
	for c, err := range s.parts.Log.Merged(ctx, []eventlog.Subject{eventlog.OfRun("*"), eventlog.OfArchive("*")}, point.Position, s.head.Position) {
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
		r, last, err := s.readRun(ctx, id, &change)
		if errors.Is(err, dag.ErrNoRun) {
			change.Runs, err = s.appendArchive(ctx, change.Runs, id)
			if err == nil {
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("restore %s: %w", id, err)
		}
		change.Runs, change.Approvals = append(change.Runs, indexed(r, last)), append(change.Approvals, r.Approvals()...)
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
	s.parts.Index.Update(change)
	return s.parts.Index.Flush()
}

// appendArchive adds what is left of a run that has lost its events, if anything is.
func (s *Scheduler) appendArchive(ctx context.Context, runs []readmodel.Run, id proto.RunID) ([]readmodel.Run, error) {
	for e, err := range s.parts.Log.Events(ctx, s.head.Position, eventlog.OfArchive(id)) {
		if err != nil {
			return nil, err
		}
		runs = append(runs, readmodel.Described(e.Payload.(events.RunArchived).Run))
	}
	return runs, nil
}

// indexed returns what the index keeps of a run. An ended one never changes again, as a retry reads it afresh from the log.
func indexed(r *dag.Run, seq uint64) readmodel.Run {
	run := readmodel.Run{RunSummary: r.Summary(), Charges: r.Charges(), Plan: r.Plan, Prompts: r.Prompts()}
	run.Seq = seq
	if r.Ended() {
		run.View = r.View
	}
	return run
}

// expiring reports whether the latest deletion takes a run's events.
func (s *Scheduler) expiring(id proto.RunID) bool {
	return slices.Contains(s.horizon.Archived, id) || slices.Contains(s.horizon.Deleted, id)
}
