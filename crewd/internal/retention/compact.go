package retention

import (
	"cmp"
	"context"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/compaction"
	"github.com/axcrew/axcrew/crewd/internal/resources"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
)

// minCompaction is the fewest bytes of old events that are worth a snapshot.
const minCompaction = 256 << 10

// compact deletes the crew's events that are past the age limit, once there are many. It
// first writes a snapshot of all that still has an effect, so a crash at any point loses nothing.
func (k *Keeper) compact(ctx context.Context) error {
	now := k.parts.Clock()
	if now.Sub(k.compacted) < min(k.age, tidyEvery) {
		return nil
	}
	err := k.compactBefore(ctx, now.Add(-k.age))
	if err == nil {
		k.compacted = now
	}
	return err
}

func (k *Keeper) compactBefore(ctx context.Context, before time.Time) error {
	head := k.parts.Feed.Head()
	old, oldBytes, err := k.crewBefore(ctx, before, head.Position)
	if err != nil || oldBytes < minCompaction {
		return err
	}
	all, err := k.parts.Log.CrewEvents(ctx, head.Position)
	if err != nil {
		return err
	}
	versions, err := k.versionsInUse()
	if err != nil {
		return err
	}
	snapshot := events.CrewCompacted{Events: compaction.Keep(all, before, k.parts.Clock()), Versions: versions}
	horizon, err := scheduler.Do(ctx, k.parts.Scheduler, func(tx *scheduler.Tx) (uint64, error) {
		if end, err := k.parts.Log.End(ctx, eventlog.Crew); err != nil || end > head.Position || tx.HasEmitted() {
			return 0, cmp.Or(err, eventlog.ErrCrewChanged)
		}
		tx.Emit(snapshot)
		tx.Emit(events.HorizonMoved{Seq: max(tx.Horizon().Seq, old.Seq)})
		return tx.Horizon().Seq, nil
	})
	if err != nil {
		return err
	}
	k.parts.Feed.SetHorizon(horizon)
	k.parts.Logger.Info("deleted old records of the crew", "bytes", oldBytes, "why", "they are older than --keep-for")
	return cmp.Or(k.parts.Log.PurgeThrough(ctx, eventlog.Snapshot, head.Position), k.parts.Log.PurgeThrough(ctx, eventlog.Crew, old.Position),
		k.parts.Log.PurgePresence(ctx, old.Seq), k.parts.Log.Purge(ctx, eventlog.Horizon, 1))
}

// crewBefore returns where the crew's commits from before a time end, and their size.
func (k *Keeper) crewBefore(ctx context.Context, before time.Time, upTo eventlog.Position) (end eventlog.Head, bytes int, err error) {
	for c, err := range k.parts.Log.Commits(ctx, eventlog.Crew, 0, upTo) {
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

// versionsInUse returns the versions of the Tasks that are saved, or whose runs can still be found by their keys.
func (k *Keeper) versionsInUse() (versions []events.TaskVersion, err error) {
	for ref, saves := range k.parts.Resources.Catalog().Versions() {
		hasRuns, err := k.parts.Index.HasKeyWithPrefix(resources.TaskKeyPrefix(ref))
		if err != nil {
			return nil, err
		}
		if _, saved := k.parts.Resources.Catalog().Source(ref); saved || hasRuns {
			versions = append(versions, events.TaskVersion{Task: ref, Saves: saves})
		}
	}
	return versions, nil
}
