package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/compaction"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// minCompaction is the fewest bytes of old events that are worth a snapshot.
const minCompaction = 256 << 10

var errCrewChanged = errors.New("the crew's records changed while they were being read")

// readCrew returns the crew's events up to a position: those of the latest snapshot, that snapshot, and those after it.
func (s *Scheduler) readCrew(ctx context.Context, upTo eventlog.Position) (all []events.Event, err error) {
	after, err := s.Log.End(ctx, eventlog.Snapshot)
	if err != nil {
		return nil, err
	}
	var snapshot eventlog.Commit // the last may have been left unfinished
	for snapshot, err = range s.Log.Commits(ctx, eventlog.Snapshot, 0, min(after, upTo)) {
		if err != nil {
			return nil, err
		}
	}
	snapshots, err := snapshot.Events()
	if err != nil {
		return nil, err
	}
	if n := len(snapshots); n > 0 { // a restore from a backup can join several in one commit
		all = slices.Concat(snapshots[n-1].Payload.(events.CrewCompacted).Events, snapshots[n-1:])
	}
	for c, err := range s.Log.Commits(ctx, eventlog.Crew, snapshot.Position, upTo) {
		if err != nil {
			return nil, err
		}
		more, err := c.Events()
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	// A follower reads while the leader deletes, but nothing is deleted without a later snapshot.
	if latest, err := s.Log.End(ctx, eventlog.Snapshot); err != nil || latest > upTo {
		return nil, cmp.Or(err, errCrewChanged)
	}
	return all, nil
}

// Compact deletes the crew's events from before a time, once there are many. It first writes a snapshot of
// all that still has an effect, so a crash at any point loses nothing. It is called inside [Scheduler.Undisturbed].
func (s *Scheduler) Compact(ctx context.Context, before time.Time) error {
	head := s.Feed.Head()
	old, oldBytes, err := s.crewBefore(ctx, before, head.Position)
	if err != nil || oldBytes < minCompaction {
		return err
	}
	all, err := s.readCrew(ctx, head.Position)
	if err != nil {
		return err
	}
	snapshot := events.CrewCompacted{Events: compaction.Keep(all, before, s.Clock())}
	superseded, err := change(ctx, s, func() (eventlog.Position, error) {
		if end, err := s.Log.End(ctx, eventlog.Crew); err != nil || end > head.Position || s.draft != nil || len(s.own) > 0 {
			return 0, cmp.Or(err, errCrewChanged)
		}
		if snapshot.Versions, err = s.versionsInUse(); err != nil {
			return 0, err
		}
		s.Access.Reset(slices.Values(snapshot.Events))
		s.emitResource(snapshot)
		s.moveHorizon(events.HorizonMoved{Seq: max(s.horizon.Seq, old.Seq)})
		s.Feed.SetHorizon(s.horizon.Seq)
		return s.head.Position, nil
	})
	if err != nil {
		return err
	}
	s.Logger.Info("deleted old records of the crew", "bytes", oldBytes, "why", "they are older than --keep-for")
	return cmp.Or(s.Log.PurgeThrough(ctx, eventlog.Snapshot, superseded), s.Log.PurgeThrough(ctx, eventlog.Crew, old.Position),
		s.Log.PurgePresence(ctx, old.Seq), s.Log.Purge(ctx, eventlog.Horizon, 1))
}

// crewBefore returns where the crew's commits from before a time end, and their size.
func (s *Scheduler) crewBefore(ctx context.Context, before time.Time, upTo eventlog.Position) (end eventlog.Head, bytes int, err error) {
	for c, err := range s.Log.Commits(ctx, eventlog.Crew, 0, upTo) {
		if err != nil {
			return end, 0, err
		}
		committed, err := c.Events()
		if err != nil || !committed[len(committed)-1].Time.Before(before) {
			return end, bytes, err
		}
		end, bytes = c.Head, bytes+len(c.Data)
	}
	return end, bytes, nil
}

// versionsInUse leaves out a deleted Task's once none of its runs can be found by its key.
func (s *Scheduler) versionsInUse() (versions []events.TaskVersion, err error) {
	for ref, saves := range s.Catalog().Versions() {
		hasRuns, err := s.Index.HasKeyWithPrefix(taskKeyPrefix(ref))
		if err != nil {
			return nil, err
		}
		if _, saved := s.Catalog().Source(ref); saved || hasRuns {
			versions = append(versions, events.TaskVersion{Task: ref, Saves: saves})
		}
	}
	return versions, nil
}

// taskKeyPrefix starts the keys of an applied Task's runs. No header can hold a line break, so no submission has such a key.
func taskKeyPrefix(ref proto.Ref) string { return "\n" + ref.Atespace + "/" + ref.Name + "/" }
