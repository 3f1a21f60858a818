package retention

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/crewd/internal/quota"
	"github.com/axcrew/axcrew/proto"
)

// sourceGrace is how long a source waits for a run that was about to start from it.
const sourceGrace = time.Hour

// sources protects repositories that were sent with --repo, until their runs have started.
type sources struct {
	sync.Mutex
	// wanted is by owner in the object store. It is complete from the time since.
	wanted map[string]want
	since  time.Time
}

type want struct {
	// requests use the source now. runs are expected to start from it, the last of them announced at.
	requests, runs int
	at             time.Time
}

func (w want) lasts(now time.Time) bool {
	return w.requests > 0 || w.runs > 0 && now.Sub(w.at) <= sourceGrace
}

func (k *Keeper) changeWant(owner string, change func(*want)) {
	k.sources.Lock()
	defer k.sources.Unlock()
	now := k.parts.Clock()
	maps.DeleteFunc(k.sources.wanted, func(_ string, w want) bool { return !w.lasts(now) })
	w := k.sources.wanted[owner]
	change(&w)
	k.sources.wanted[owner] = w
}

// ExpectRun keeps a source until one more run has started from it, or for an hour.
func (k *Keeper) ExpectRun(owner string) {
	k.changeWant(owner, func(w *want) { w.runs, w.at = w.runs+1, k.parts.Clock() })
}

// HoldSource keeps a source until release is called. Unless a run has started from it by then, one is expected.
func (k *Keeper) HoldSource(owner string) (release func(started bool)) {
	k.changeWant(owner, func(w *want) { w.requests++ })
	return func(started bool) {
		k.changeWant(owner, func(w *want) {
			w.requests--
			if started {
				w.runs = max(w.runs-1, 0)
			} else {
				w.runs, w.at = max(w.runs, 1), k.parts.Clock()
			}
		})
	}
}

func (k *Keeper) isWanted(owner string) bool {
	k.sources.Lock()
	defer k.sources.Unlock()
	return k.sources.wanted[owner].lasts(k.parts.Clock())
}

func sourceOf(run proto.RunSummary) string {
	return objects.SourceOwner(run.Submitter.Token, run.Lineage)
}

func canBeRetried(run proto.RunSummary) bool { return !run.Archived }

func isRunning(run proto.RunSummary) bool { return run.Status == proto.RunRunning }

// dropSourcesOf deletes the sources of some runs, unless a run can still use them.
func (k *Keeper) dropSourcesOf(ctx context.Context, runs []proto.RunSummary) error {
	owners := map[string]bool{}
	for _, run := range runs {
		if run.Lineage != "" {
			owners[sourceOf(run)] = true
		}
	}
	return k.dropSources(ctx, owners, canBeRetried, "no run needs it")
}

// dropSources deletes sources, apart from those that are wanted or that a run needs.
func (k *Keeper) dropSources(ctx context.Context, owners map[string]bool, needs func(proto.RunSummary) bool, why string) error {
	if len(owners) == 0 {
		return nil
	}
	k.sources.Lock() // a run is in the index before its source is released
	defer k.sources.Unlock()
	err := k.parts.Index.Oldest(func(run proto.RunSummary) bool {
		if needs(run) {
			delete(owners, sourceOf(run))
		}
		return len(owners) > 0
	})
	if err != nil {
		return err
	}
	for owner := range owners {
		if k.sources.wanted[owner].lasts(k.parts.Clock()) {
			continue
		}
		if err := k.parts.Objects.Purge(ctx, owner); err != nil {
			return err
		}
		k.ledger.Forget(owner, quota.Source)
		k.parts.Logger.Info("deleted a repository", "source", owner, "why", why)
	}
	return nil
}
