package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/device/draft"

	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/proto"
)

// checkout is an attempt's private copy of a repository.
type checkout struct {
	*Workspace
	repo  proto.Repo
	cache repocache.Repo
	// target is where the task sees it, and objects where it sees the cache's objects.
	target, objects string
	draft.Origin
}

// fill checks out the merge of what the task's needs left.
func (c *checkout) fill(ctx context.Context) (err error) {
	if c.Base, err = c.fetchBase(ctx); err != nil {
		return err
	}
	c.Heads = c.Handover.Heads[c.repo.Name]
	if len(c.Heads) == 0 {
		c.Heads = []proto.CommitID{c.Base}
	}
	if err := c.obtainHeads(ctx); err != nil {
		return err
	}
	git, err := c.cache.Clone(ctx, c.layout.onDevice(c.target), "axcrew/"+string(c.Attempt.Run))
	if err == nil {
		err = git.Do(ctx, "tag", "base", string(c.Base))
	}
	if err == nil {
		c.Start, c.Conflicts, err = git.Merge(ctx, c.Heads, c.Handover.Author, c.Handover.StartedAt)
	}
	if err != nil {
		return fmt.Errorf("cannot check out %s: %w", c.repo.Name, err)
	}
	return nil
}

// refill gives a resumed checkout back what it borrows, in case the cache was dropped while no daemon was using it.
func (c *checkout) refill(ctx context.Context) error {
	if c.repo.Source == nil && !c.cache.Git.Has(ctx, c.Base) {
		if _, err := c.cache.Fetch(ctx, c.remote(), c.Base); err != nil {
			return err
		}
	}
	return c.obtainHeads(ctx)
}

func (c *checkout) obtainHeads(ctx context.Context) error {
	download := func(ctx context.Context, id proto.CommitID, to *os.File) error {
		return c.gateway().Get(ctx, proto.ObjectCommit, string(id), to)
	}
	for _, head := range c.Heads {
		if err := c.cache.Write(ctx, func() error { return c.cache.Git.Obtain(ctx, head, download) }); err != nil {
			return fmt.Errorf("cannot get %s of %s: %w", head, c.repo.Name, err)
		}
	}
	return nil
}

// fetchBase returns the commit that the whole run starts from. The first
// attempts to need a remote each propose what they find, and the gateway picks one.
func (c *checkout) fetchBase(ctx context.Context) (proto.CommitID, error) {
	base := c.Handover.Bases[c.repo.Name]
	if c.repo.Source != nil {
		return base, nil
	}
	if base == "" {
		found, err := c.cache.Fetch(ctx, c.remote(), "")
		if err != nil {
			return "", err
		}
		if err := c.cache.Git.CheckCarried(ctx, found); err != nil {
			return "", fmt.Errorf("%s: %w", c.repo.URL, err)
		}
		order, err := c.reporter.Await(ctx, proto.Report{Base: &proto.RepoCommit{Repo: c.repo.Name, Commit: found}}, func(order proto.Order) bool { return order.Bases[c.repo.Name] != "" })
		if err != nil {
			return "", err
		}
		base = order.Bases[c.repo.Name]
	}
	if c.cache.Git.Has(ctx, base) {
		return base, nil
	}
	return c.cache.Fetch(ctx, c.remote(), base)
}

func (c *checkout) remote() repocache.Remote {
	remote := repocache.Remote{Repo: c.repo, Reach: c.device.Reach.For(c.Submitter.Role)}
	if c.repo.Secret != nil {
		remote.Credential = c.Credentials[*c.repo.Secret]
	}
	return remote
}

// borrowAt points the checkout at the cache's objects, by the name that they have where it is used.
// If the task has ruined its .git, that is for it or for a draft to find.
func (c *checkout) borrowAt(objects ...string) {
	root, err := c.inTask(c.target)
	if err != nil {
		return
	}
	defer root.Close()
	// The task may have put anything there, a pipe included, so it is replaced and not opened.
	_ = root.Remove(repocache.Alternates)
	_ = root.WriteFile(repocache.Alternates, []byte(strings.Join(objects, "\n")+"\n"), 0o644)
}

// fromWorkingFolder returns the path of one of the repository's files as the task would write it.
func (c *checkout) fromWorkingFolder(file string) string {
	return strings.TrimPrefix(path.Join(c.target, file), c.WorkingFolder()+"/")
}
