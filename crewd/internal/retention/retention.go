// Package retention keeps a gateway's history within its limits of age and size. It admits uploads, and deletes what has to go.
package retention

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/crewd/internal/quota"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/crewd/internal/resources"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxExpiry bounds the runs that are deleted in one step.
	maxExpiry = 1024
	// tidyEvery is how often the stores are searched for what nothing needs.
	tidyEvery = time.Hour
)

// Limits say how much history is kept. A run that has not ended is never touched.
type Limits struct {
	// Age is how long a run is kept after it has ended.
	Age time.Duration
	// Bytes bounds what is kept of the runs that have ended. Logs and artifacts give way to it, and commits never do.
	Bytes uint64
}

// Parts are what a keeper works with.
type Parts struct {
	Scheduler *scheduler.Scheduler
	Log       *eventlog.Log
	Feed      *feed.Feed
	Index     *readmodel.Store
	Objects   *objects.Store
	Access    *access.Registry
	Resources *resources.Store
	// FreeDisk tells how many bytes the store's disk has left.
	FreeDisk func() int64
	Clock    func() time.Time
	Logger   *slog.Logger
}

// Keeper serves one term of a leader. It is safe for concurrent use.
type Keeper struct {
	parts     Parts
	age       time.Duration
	keepBytes int64
	ledger    *quota.Ledger
	sources   sources
	// littered says that an upload or a deletion may have left chunks behind.
	littered atomic.Bool

	// deleting is held while anything is deleted, and guards the rest.
	deleting sync.Mutex
	// purged says that the latest deletion is known to be complete, and counted that the ledger has been filled.
	purged, counted bool
	// tidied, compacted and relieved are when each was last done.
	tidied, compacted, relieved time.Time
	// fitted is the size of the stores when history was last found to fit.
	fitted int64
}

// New returns a keeper, which deletes nothing until [Keeper.Run].
func New(parts Parts, limits Limits) *Keeper {
	keepBytes := int64(min(limits.Bytes, math.MaxInt64))
	k := &Keeper{parts: parts, age: limits.Age, keepBytes: keepBytes, ledger: quota.NewLedger(keepBytes, parts.FreeDisk)}
	k.sources.wanted, k.sources.since = map[string]want{}, parts.Clock()
	return k
}

// Run applies the limits until ctx ends. Whatever fails is tried again.
func (k *Keeper) Run(ctx context.Context) {
	for tick := time.Tick(min(max(k.age/10, 100*time.Millisecond), 10*time.Second)); ; {
		if err := k.exclusively(ctx, k.sweep); err != nil && ctx.Err() == nil {
			k.parts.Logger.Error("cannot apply retention", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// Undisturbed calls work while nothing else deletes.
func (k *Keeper) Undisturbed(work func() error) error {
	k.deleting.Lock()
	defer k.deleting.Unlock()
	return work()
}

// exclusively calls work once nothing else deletes, earlier deletions are complete, and the ledger is filled.
func (k *Keeper) exclusively(ctx context.Context, work func(context.Context) error) error {
	return k.Undisturbed(func() error {
		err := k.finishDeleting(ctx)
		if err == nil && !k.counted {
			err = k.count(ctx)
		}
		if err != nil {
			return err
		}
		return work(ctx)
	})
}

func (k *Keeper) sweep(ctx context.Context) error {
	for _, step := range []func(context.Context) error{k.tidy, k.parts.Log.PurgeMarks, k.expireOld, k.fit, k.relieveDisk, k.compact} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) expireOld(ctx context.Context) error {
	cutoff := k.parts.Clock().Add(-k.age)
	var runs []proto.RunSummary
	err := k.parts.Index.Oldest(func(run proto.RunSummary) bool {
		if run.Status != proto.RunRunning && run.EndedAt.Before(cutoff) {
			runs = append(runs, run)
		}
		return run.StartedAt.Before(cutoff)
	})
	if err == nil {
		_, err = k.expire(ctx, runs, expiry{why: "it is older than --keep-for"})
	}
	return err
}

// Delete deletes a run that has ended, with its events and objects.
func (k *Keeper) Delete(ctx context.Context, id proto.RunID, by proto.Actor) error {
	return k.exclusively(ctx, func(ctx context.Context) error {
		run, err := k.parts.Scheduler.GetRun(ctx, id)
		if err != nil {
			return err
		}
		n, err := k.expire(ctx, []proto.RunSummary{run.RunSummary}, expiry{why: fmt.Sprintf("%s (%s) asked", by.Name, by.Token), asked: true})
		if err == nil && n == 0 {
			return proto.Errorf(proto.CodeConflict, "%s has not ended", id).WithHint("Wait for it, or first run: axcrew cancel %s", id)
		}
		return err
	})
}

// expire returns how many of the runs it has archived or deleted.
func (k *Keeper) expire(ctx context.Context, runs []proto.RunSummary, how expiry) (n int, err error) {
	for batch := range slices.Chunk(runs, maxExpiry) {
		done, err := k.expireBatch(ctx, batch, how)
		n += len(done.Archived) + len(done.Deleted)
		err = errors.Join(err, k.dropSourcesOf(ctx, batch))
		if err != nil {
			k.littered.Store(true)
			return n, err
		}
	}
	return n, nil
}
