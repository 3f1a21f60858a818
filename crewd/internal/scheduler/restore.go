package scheduler

import (
	"context"
	"fmt"
	"slices"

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

	c := crew.New()
	var registry []events.Event
	for e, err := range s.Log.Events(ctx, eventlog.Crew, head.Position) {
		if err != nil {
			return err
		}
		c.Apply(e)
		registry = append(registry, e)
	}
	for id, at := range point.Seen {
		c.Seen(id, at)
	}
	ids, err := s.runsToRead(ctx, point)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, flushEvery) {
		if err := s.restoreRuns(ctx, c, batch); err != nil {
			return err
		}
	}
	s.Index.Update(readmodel.Change{Position: head.Position})
	s.restoreLimits(registry)
	s.Access.Reset(slices.Values(registry))
	s.Feed.SkipTo(head)
	c.Resume(clock())
	s.crew = c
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

func (s *Scheduler) restoreRuns(ctx context.Context, c *crew.Crew, ids []proto.RunID) error {
	change := readmodel.Change{Keys: map[string]readmodel.Submission{}}
	for _, id := range ids {
		r, err := dag.Restore(s.Log.Events(ctx, eventlog.OfRun(id), s.head.Position))
		if err != nil {
			return fmt.Errorf("restore %s: %w", id, err)
		}
		if !r.Ended() {
			c.Adopt(r)
		}
		if r.Key != "" {
			change.Keys[r.Key] = readmodel.Submission{Run: id, Digest: r.Digest}
		}
		change.Runs, change.Approvals = append(change.Runs, s.indexed(r)), append(change.Approvals, r.Approvals()...)
	}
	s.Index.Update(change)
	return s.Index.Flush()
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
