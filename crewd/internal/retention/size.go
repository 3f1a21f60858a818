package retention

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/crewd/internal/quota"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/proto"
)

// reclaimLag is how long JetStream may take to give the room of what was deleted back to the disk.
const reclaimLag = 3 * time.Minute

// logReaders is how many runs are measured at a time. On a busy gateway each read waits for a flush, so one reader would fall behind.
const logReaders = 32

// history is what is kept of the runs that have ended.
type history struct {
	runs map[string]proto.RunSummary
	// items can be evicted. workBytes cannot.
	items     []quota.Item
	workBytes int64
}

// fit evicts until history is within its size. What unfinished runs hold costs no other run anything.
func (k *Keeper) fit(ctx context.Context) error {
	stored, err := k.Stored(ctx)
	if err != nil || stored <= k.keepBytes || stored == k.fitted {
		return err
	}
	h, err := k.survey(ctx)
	if err == nil {
		err = k.evict(ctx, h, quota.Budget(k.keepBytes, h.workBytes), "history is larger than --keep-size")
	}
	if err == nil {
		k.fitted = stored
	}
	return err
}

// relieveDisk evicts when the disk is too full for runs to start, if that is enough to let them.
func (k *Keeper) relieveDisk(ctx context.Context) error {
	now, free := k.parts.Clock(), k.parts.FreeDisk()
	if free >= quota.MinFreeForRuns || now.Sub(k.relieved) < reclaimLag {
		return nil
	}
	missing := 2*quota.MinFreeForRuns - free
	if stored, err := k.Stored(ctx); err != nil || stored < missing {
		return err
	}
	h, err := k.survey(ctx)
	if err != nil {
		return err
	}
	k.relieved = now
	var evictable int64
	for _, item := range h.items {
		evictable += item.Bytes
	}
	if evictable < missing {
		return nil
	}
	return k.evict(ctx, h, evictable-missing, "the disk is too full for runs to start")
}

// Stored returns the size of the log and the objects.
func (k *Keeper) Stored(ctx context.Context) (int64, error) {
	logBytes, logErr := k.parts.Log.Size(ctx)
	objectBytes, err := k.parts.Objects.Size(ctx)
	return int64(logBytes + objectBytes), cmp.Or(logErr, err)
}

// evict deletes logs, artifacts and sources until the rest fit a budget.
func (k *Keeper) evict(ctx context.Context, h history, budget int64, why string) (err error) {
	var logs []proto.RunSummary
	sources := map[string]bool{}
	for _, item := range quota.Evict(h.items, budget) {
		switch item.Class {
		case quota.Log:
			logs = append(logs, h.runs[item.Owner])
		case quota.Source:
			sources[item.Owner] = true
		default:
			err = cmp.Or(err, k.dropArtifacts(ctx, h.runs[item.Owner].ID, why))
		}
	}
	accounts := k.ledger.Accounts()
	leftObjects := func(id proto.RunID) bool { return accounts[string(id)].Total() > 0 }
	_, logErr := k.expire(ctx, logs, expiry{why: why, archive: leftObjects})
	return cmp.Or(err, logErr, k.dropSources(ctx, sources, isRunning, why))
}

func (k *Keeper) survey(ctx context.Context) (history, error) {
	h, accounts := history{runs: map[string]proto.RunSummary{}}, k.ledger.Accounts()
	lastUse, inUse := map[string]proto.RunSummary{}, map[string]bool{}
	err := k.parts.Index.Oldest(func(run proto.RunSummary) bool {
		if isRunning(run) {
			inUse[sourceOf(run)] = true
		} else {
			h.runs[string(run.ID)], lastUse[sourceOf(run)] = run, run
		}
		return true
	})
	if err != nil {
		return h, err
	}
	logs, err := k.measureLogs(ctx, h.runs)
	add := func(owner string, run proto.RunSummary, class quota.Class, bytes int64) {
		h.items = append(h.items, quota.Item{Owner: owner, Holder: k.parts.Access.Holder(run.Submitter.Token), Class: class, Bytes: bytes, EndedAt: run.EndedAt})
	}
	for owner, run := range h.runs {
		add(owner, run, quota.Artifacts, accounts[owner].Usage[quota.Artifacts])
		if !run.Archived {
			add(owner, run, quota.Log, logs[run.ID].Bytes)
		}
	}
	for owner, run := range lastUse {
		if !inUse[owner] && !k.isWanted(owner) {
			add(owner, run, quota.Source, accounts[owner].Usage[quota.Source])
		}
	}
	for _, account := range accounts {
		h.workBytes += account.Usage[quota.Work]
	}
	return h, err
}

// measureLogs returns the sizes of ended runs' logs. It reads those whose sizes the index lacks, and adds them to it.
func (k *Keeper) measureLogs(ctx context.Context, runs map[string]proto.RunSummary) (map[proto.RunID]readmodel.LogSize, error) {
	sizes, err := k.parts.Index.LogSizes()
	if err != nil {
		return nil, err
	}
	var (
		reading  errgroup.Group
		mu       sync.Mutex
		measured = map[proto.RunID]readmodel.LogSize{}
	)
	reading.SetLimit(logReaders)
	for _, run := range runs {
		if run.Archived || sizes[run.ID].Seq == run.Seq {
			continue
		}
		reading.Go(func() error {
			bytes, err := k.parts.Log.SizeOfRun(ctx, run.ID, k.parts.Feed.Head().Position)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				measured[run.ID] = readmodel.LogSize{Seq: run.Seq, Bytes: bytes}
			}
			return err
		})
	}
	err = reading.Wait()
	maps.Copy(sizes, measured)
	k.parts.Index.Update(readmodel.Change{LogSizes: measured})
	return sizes, err
}

// dropArtifacts deletes a run's artifacts, and stops if the run is retried meanwhile.
func (k *Keeper) dropArtifacts(ctx context.Context, run proto.RunID, why string) error {
	owner := string(run)
	for object, err := range k.parts.Objects.Of(ctx, owner) {
		if err != nil {
			return err
		}
		if classOf(object.Key) != quota.Artifacts {
			continue
		}
		if live, err := k.parts.Scheduler.IsLive(ctx, run); err != nil || live {
			return err
		}
		if err := k.parts.Objects.Unname(ctx, object.Key); err != nil {
			return err
		}
	}
	k.ledger.Forget(owner, quota.Artifacts)
	k.parts.Logger.Info("deleted a run's artifacts", "run", run, "why", why)
	_, err := k.parts.Objects.PurgeUnnamed(ctx, owner)
	if err != nil {
		k.littered.Store(true)
	}
	return err
}
