package scheduler

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/proto"
)

// sourceGrace keeps a source that was just sent or found, for the run that is about to start from it.
const sourceGrace = time.Hour

// sources tracks what has been sent with --repo, by its owner in the object store.
type sources struct {
	sync.Mutex
	used map[string]time.Time
	// arriving has the owner of each upload that is under way.
	arriving []string
	// searched is when strays were last looked for. It starts as the time from which used is complete.
	searched time.Time
}

// KeepSource keeps what a token has sent on a line from being deleted for a while.
func (s *Scheduler) KeepSource(sender proto.TokenID, line string) {
	s.sources.Lock()
	defer s.sources.Unlock()
	now := s.Clock()
	maps.DeleteFunc(s.sources.used, func(_ string, at time.Time) bool { return now.Sub(at) > sourceGrace })
	s.sources.used[objects.SourceOwner(sender, line)] = now
}

// ReceiveSource calls upload, and keeps the line however long that takes, and for a while after.
func (s *Scheduler) ReceiveSource(sender proto.TokenID, line string, upload func() error) error {
	owner := objects.SourceOwner(sender, line)
	s.sources.Lock()
	s.sources.arriving = append(s.sources.arriving, owner)
	s.sources.Unlock()
	defer func() {
		s.KeepSource(sender, line)
		s.sources.Lock()
		defer s.sources.Unlock()
		i := slices.Index(s.sources.arriving, owner)
		s.sources.arriving = slices.Delete(s.sources.arriving, i, i+1)
	}()
	return upload()
}

// dropSourcesOf deletes what was sent for runs that are gone.
func (s *Scheduler) dropSourcesOf(ctx context.Context, deleted []proto.RunSummary) error {
	owners := map[string]bool{}
	for _, run := range deleted {
		if run.Line != "" {
			owners[objects.SourceOwner(run.Submitter.Token, run.Line)] = true
		}
	}
	return s.dropUnused(ctx, owners)
}

// dropStraySources deletes, now and then, what was sent for runs that never started.
func (s *Scheduler) dropStraySources(ctx context.Context) error {
	if s.Clock().Sub(s.sources.searched) <= sourceGrace {
		return nil
	}
	s.sources.searched = s.Clock()
	owners := map[string]bool{}
	for object, err := range s.Objects.All(ctx) {
		if err != nil {
			return err
		}
		if !proto.RunID(object.Owner).Valid() {
			owners[object.Owner] = true
		}
	}
	return s.dropUnused(ctx, owners)
}

// dropUnused deletes the sources that no run starts from, or is about to.
func (s *Scheduler) dropUnused(ctx context.Context, owners map[string]bool) error {
	err := s.Index.Oldest(func(run proto.RunSummary) bool {
		delete(owners, objects.SourceOwner(run.Submitter.Token, run.Line))
		return len(owners) > 0
	})
	s.sources.Lock()
	defer s.sources.Unlock()
	for owner := range owners {
		if err == nil && s.Clock().Sub(s.sources.used[owner]) > sourceGrace && !slices.Contains(s.sources.arriving, owner) {
			err = s.Objects.Purge(ctx, owner)
		}
	}
	return err
}
