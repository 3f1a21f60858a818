package retention

import (
	"context"

	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/crewd/internal/quota"
	"github.com/axcrew/axcrew/proto"
)

// count fills the ledger from the store.
func (k *Keeper) count(ctx context.Context) error {
	submitters, err := k.submitters()
	if err != nil {
		return err
	}
	for object, err := range k.parts.Objects.All(ctx) {
		if err != nil {
			return err
		}
		sender := submitters[proto.RunID(object.Owner)]
		if !isRun(object.Owner) {
			sender = objects.SourceSender(object.Owner)
		}
		k.ledger.Count(k.claim(object.Key, sender), object.Size, object.Sequence)
	}
	k.ledger.EndCount()
	k.counted = true
	return nil
}

// submitters returns the token of every run, by its ID.
func (k *Keeper) submitters() (map[proto.RunID]proto.TokenID, error) {
	tokens := map[proto.RunID]proto.TokenID{}
	err := k.parts.Index.Oldest(func(run proto.RunSummary) bool {
		tokens[run.ID] = run.Submitter.Token
		return true
	})
	return tokens, err
}

// tidy deletes what nothing needs: at the start of a term, after a failure, and now and then.
func (k *Keeper) tidy(ctx context.Context) error {
	now, littered := k.parts.Clock(), k.littered.Swap(false)
	if !littered && now.Sub(k.tidied) <= tidyEvery {
		return nil
	}
	k.tidied = now
	for _, step := range []func(context.Context) error{k.dropPartialUploads, k.dropStrays} {
		if err := step(ctx); err != nil {
			k.littered.Store(true)
			return err
		}
	}
	return nil
}

func (k *Keeper) dropPartialUploads(ctx context.Context) error {
	unnamed, err := k.parts.Objects.CountChunks(ctx)
	if err != nil {
		return err
	}
	for object, err := range k.parts.Objects.All(ctx) {
		if err != nil {
			return err
		}
		unnamed[object.Owner] -= len(object.Chunks)
	}
	for owner, chunks := range unnamed {
		if chunks == 0 {
			continue
		}
		n, err := k.parts.Objects.PurgeUnnamed(ctx, owner)
		if n > 0 {
			k.parts.Logger.Info("deleted partial uploads", "owner", owner, "uploads", n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dropStrays deletes the objects of runs that are gone, and the sources of runs that never started.
func (k *Keeper) dropStrays(ctx context.Context) error {
	runs, err := k.submitters()
	if err != nil {
		return err
	}
	sources := map[string]bool{}
	for owner := range k.ledger.Accounts() {
		_, indexed := runs[proto.RunID(owner)]
		switch {
		case !isRun(owner):
			if k.parts.Clock().Sub(k.sources.since) > sourceGrace { // or an earlier leader may have promised to keep it
				sources[owner] = true
			}
		case !indexed && proto.CodeOf(k.checkOwner(ctx, owner)) == proto.CodeGone:
			if err := k.parts.Objects.Purge(ctx, owner); err != nil {
				return err
			}
			k.ledger.Forget(owner, quota.Work, quota.Artifacts)
			k.parts.Logger.Info("deleted a late upload", "run", owner)
		}
	}
	return k.dropSources(ctx, sources, canBeRetried, "no run needs it")
}
