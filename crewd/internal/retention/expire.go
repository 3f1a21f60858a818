package retention

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/crewd/internal/quota"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// expiry says how runs are deleted.
type expiry struct {
	// why goes to the gateway's output.
	why string
	// archive, if set, chooses the runs that lose only their events.
	archive func(proto.RunID) bool
	// asked is set for a person's deletion. Cursors pass over the gap that it leaves, and stay valid.
	asked bool
}

var errOutdated = errors.New("a run may have been retried since the index was read")

// expireBatch deletes runs, apart from any that has not ended or has been retried, and returns those that it did.
func (k *Keeper) expireBatch(ctx context.Context, runs []proto.RunSummary, how expiry) (events.HorizonMoved, error) {
	k.purged = false
	done, err := k.recordDeletion(ctx, runs, how)
	for errors.Is(err, errOutdated) {
		done, err = k.recordDeletion(ctx, runs, how)
	}
	if err != nil {
		return done, err
	}
	if how.asked {
		k.parts.Feed.Forget() // or its events could still be read from memory
		runs = nil            // everything of it is searched for, even an upload that seemed to fail
	}
	for _, id := range done.Archived {
		k.parts.Logger.Info("deleted a run's log", "run", id, "why", how.why)
	}
	for _, id := range done.Deleted {
		k.parts.Logger.Info("deleted a run", "run", id, "why", how.why)
	}
	err = k.purge(ctx, done, runs)
	k.purged = err == nil
	return done, err
}

func (k *Keeper) recordDeletion(ctx context.Context, runs []proto.RunSummary, how expiry) (events.HorizonMoved, error) {
	epoch := k.parts.Scheduler.Epoch()
	ended, err := k.parts.Index.StillEnded(runs)
	if err != nil {
		return events.HorizonMoved{}, err
	}
	return scheduler.Do(ctx, k.parts.Scheduler, func(tx *scheduler.Tx) (events.HorizonMoved, error) {
		horizon := events.HorizonMoved{Seq: tx.Horizon().Seq}
		if !tx.Within(epoch) {
			return horizon, errOutdated
		}
		var archives []readmodel.Run
		for _, run := range ended {
			switch {
			case tx.Crew.Run(run.ID) != nil:
				continue
			case how.archive != nil && how.archive(run.ID):
				run.Archived = true
				horizon.Archived, archives = append(horizon.Archived, run.ID), append(archives, readmodel.Described(run))
				tx.Emit(events.RunArchived{Run: run})
			default:
				horizon.Deleted = append(horizon.Deleted, run.ID)
				k.parts.Resources.KeepStatus(tx, run)
			}
			if !how.asked {
				horizon.Seq = max(horizon.Seq, run.Seq)
			}
		}
		tx.Emit(horizon)
		tx.AfterCommit(func() { k.parts.Index.Update(readmodel.Change{Runs: archives}) })
		return horizon, nil
	})
}

// finishDeleting completes a deletion that was interrupted, or that an earlier leader began.
func (k *Keeper) finishDeleting(ctx context.Context) error {
	if k.purged {
		return nil
	}
	horizon, err := scheduler.Do(ctx, k.parts.Scheduler, func(tx *scheduler.Tx) (events.HorizonMoved, error) { return tx.Horizon(), nil })
	if err == nil {
		err = cmp.Or(k.purge(ctx, horizon, nil), k.forgetDeleted(ctx))
	}
	k.purged = err == nil
	return err
}

// forgetDeleted takes the runs out of the index that another node deleted while it led.
func (k *Keeper) forgetDeleted(ctx context.Context) error {
	indexed, err := k.submitters()
	if err != nil {
		return err
	}
	logged, err := k.parts.Log.Runs(ctx) // a run is in the log before it is in the index
	if err != nil {
		return err
	}
	deleted := slices.DeleteFunc(slices.Collect(maps.Keys(indexed)), func(id proto.RunID) bool {
		return logged[id] || proto.CodeOf(k.parts.Scheduler.CheckRun(ctx, id)) != proto.CodeNotFound
	})
	return k.parts.Index.Forget(nil, deleted)
}

// purge carries out a deletion that is on record. It can be repeated. Of the runs that are known, it looks only for what they have.
func (k *Keeper) purge(ctx context.Context, horizon events.HorizonMoved, known []proto.RunSummary) error {
	k.parts.Feed.SetHorizon(horizon.Seq)
	last, bare := map[proto.RunID]uint64{}, map[proto.RunID]bool{}
	for _, run := range known {
		last[run.ID], bare[run.ID] = run.Seq, !run.Archived && !k.ledger.Has(string(run.ID))
	}
	for _, id := range horizon.Deleted {
		k.ledger.Forget(string(id), quota.Work, quota.Artifacts)
	}
	if err := k.parts.Log.PurgeRuns(ctx, slices.Concat(horizon.Archived, horizon.Deleted), last); err != nil {
		return err
	}
	for _, id := range horizon.Deleted {
		if bare[id] {
			continue
		}
		if err := cmp.Or(k.parts.Log.Purge(ctx, eventlog.OfArchive(id), 0), k.parts.Objects.Purge(ctx, string(id))); err != nil {
			return err
		}
	}
	return cmp.Or(k.parts.Index.Forget(horizon.Archived, horizon.Deleted), k.parts.Log.Purge(ctx, eventlog.Horizon, 1), k.parts.Log.PurgePresence(ctx, horizon.Seq))
}
