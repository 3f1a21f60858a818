package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/progress"
)

// progressInterval is how often a task's output says how a long fetch or push is going.
const progressInterval = 4 * time.Second

// checkout is an attempt's private copy of a repository.
type checkout struct {
	*Workspace
	repo  proto.Repo
	cache repocache.Repo
	// target is where the task sees it, and objects where it sees the cache's objects.
	target, objects string
	outline         commits.Outline
	// unopened is set from when it is filled until the task's first sandbox opens.
	unopened bool
	draft.Origin
	reuse
}

// fill checks out the merge of heads, or the base if there are none.
func (c *checkout) fill(ctx context.Context, heads []proto.CommitID) (err error) {
	ctx, stop := c.watch(ctx, "Fetching")
	defer stop()
	if c.Base, err = c.settleBase(ctx); err != nil {
		return err
	}
	c.Heads = heads
	if len(c.Heads) == 0 {
		c.Heads = []proto.CommitID{c.Base}
	}
	if err := c.stock(ctx); err != nil {
		return err
	}
	clone := repocache.Clone{Outline: c.outline, Base: c.Base}
	if !proto.IsBranch(clone.Branch) {
		clone.Branch = "axcrew/" + string(c.Attempt.Run)
	}
	if err := c.checkOutTop(ctx, clone); err != nil {
		return fmt.Errorf("cannot check out %s: %w", c.repo.Name, err)
	}
	c.unopened = true
	return c.addBranches(ctx)
}

// stock sees that the cache has the checkout's own commits and its outline.
func (c *checkout) stock(ctx context.Context) (err error) {
	c.outline, err = c.top().outlineAt(ctx, c.Base)
	for i := 0; i < len(c.Heads) && err == nil; i++ {
		err = c.obtain(ctx, c.Heads[i])
	}
	if source := c.repo.Source; err == nil && source != nil && source.Outline != "" {
		c.outline, err = c.sentOutline(ctx, source.Outline)
	}
	return err
}

// refill gives a resumed checkout back what it borrows, in case the cache was dropped while no daemon was using it.
func (c *checkout) refill(ctx context.Context) error {
	if err := c.stock(ctx); err != nil {
		return err
	}
	if _, err := c.obtainBranches(ctx); err != nil {
		return err
	}
	return c.top().refill(ctx, c.Origin)
}

func (m member) refill(ctx context.Context, o draft.Origin) error {
	if len(o.Submodules) == 0 {
		return nil
	}
	for _, head := range o.Heads {
		submodules, err := m.cache.Git.Submodules(ctx, head)
		if err != nil {
			return err
		}
		for _, s := range submodules {
			began := o.Submodules[s.Path]
			inner, err := m.submodule(s)
			if err != nil || began.Start == "" {
				continue
			}
			if err := inner.obtain(ctx, s.Commit); err != nil {
				return inner.explain(err)
			}
			if err := inner.refill(ctx, draft.Origin{Heads: []proto.CommitID{s.Commit}, Submodules: began.Submodules}); err != nil {
				return err
			}
		}
	}
	return nil
}

// obtain gets one of the run's commits into the cache.
func (c *checkout) obtain(ctx context.Context, id proto.CommitID) error {
	if err := c.top().obtain(ctx, id); err != nil {
		return fmt.Errorf("cannot get %s of %s: %w", id, c.repo.Name, err)
	}
	return nil
}

// obtainWhole also gets what a commit has come to refer to since the base, so that a task can check it out with no network.
func (c *checkout) obtainWhole(ctx context.Context, id proto.CommitID) error {
	if err := c.obtain(ctx, id); err != nil {
		return err
	}
	return c.top().obtainParts(ctx, c.Base, id)
}

// sentOutline returns the one that came with --repo, once the cache has all that it names.
func (c *checkout) sentOutline(ctx context.Context, name string) (commits.Outline, error) {
	outline, saved := c.cache.Outline(name)
	if saved {
		return outline, nil
	}
	data, err := c.gateway().Bytes(ctx, proto.ObjectContent, name)
	if err == nil {
		err = json.Unmarshal(data, &outline)
	}
	if err == nil {
		err = c.obtainOutlined(ctx, outline)
	}
	if err != nil {
		return outline, fmt.Errorf("cannot get the branches and tags of %s: %w", c.repo.Name, err)
	}
	c.cache.SaveOutline(name, outline)
	return outline, nil
}

func (c *checkout) obtainOutlined(ctx context.Context, outline commits.Outline) error {
	for _, id := range append([]proto.CommitID{outline.Commit}, outline.Published()...) {
		if err := c.obtain(ctx, id); err != nil {
			return err
		}
	}
	for _, inner := range outline.Submodules {
		if !inner.LeftOut && !c.repo.NoSubmodules {
			if err := c.obtainOutlined(ctx, inner); err != nil {
				return err
			}
		}
	}
	return c.cache.Write(ctx, func() error { return c.cache.Git.AddPack(ctx, outline.TagObjects) })
}

// settleBase returns the commit that the whole run starts from. The first
// attempts to need a remote each propose what they find, and the gateway picks one.
func (c *checkout) settleBase(ctx context.Context) (proto.CommitID, error) {
	if base := c.Handover.Bases[c.repo.Name]; base != "" {
		return base, nil
	}
	found, _, err := c.top().fetch(ctx, "")
	if err != nil {
		return "", err
	}
	proposal := proto.Report{Base: &proto.RepoCommit{Repo: c.repo.Name, Commit: found}}
	order, err := c.reporter.Await(ctx, proposal, func(order proto.Order) bool { return order.Bases[c.repo.Name] != "" })
	return order.Bases[c.repo.Name], err
}

func (c *checkout) remote() repocache.Remote {
	remote := repocache.Remote{
		URL: c.repo.URL, Ref: c.repo.Branch, Depth: c.repo.Depth, Reach: c.device.Reach.For(c.Submitter.Role), Scratch: c.dir,
		Login: repocache.Login{For: c.repo.URL, KnownHosts: c.repo.KnownHosts},
	}
	if c.repo.Secret != nil {
		remote.Login.Secret = c.Credentials[*c.repo.Secret]
	}
	if source := c.repo.Source; source != nil {
		remote.URL, remote.Depth = cmp.Or(remote.URL, source.Origin), 0
	}
	return remote
}

// say adds a line of the device's own to the task's output.
func (ws *Workspace) say(format string, args ...any) {
	ws.reporter.Post(proto.Report{Output: []byte(ws.reporter.Secrets.Mask(fmt.Sprintf(format, args...)) + "\n")})
}

func (c *checkout) watch(ctx context.Context, doing string) (_ context.Context, stop func()) {
	return progress.Watch(ctx, doing+" "+c.repo.Name, progressInterval, func(line string) { c.say("%s", line) })
}

// borrowAt points the checkout and its submodules at the cache's objects, by the name that they have where it is used.
// If the task has ruined its .git, that is for it or for a draft to find.
func (c *checkout) borrowAt(objects ...string) { c.borrowIn(c.layout.open, objects...) }

func (c *checkout) borrowIn(open func(target string) (*os.Root, error), objects ...string) {
	root, err := open(c.target)
	if err != nil {
		return
	}
	defer root.Close()
	for _, gitDir := range append(c.GitDirs(), ".git") {
		// The task may have put anything there, a pipe included, so it is replaced and not opened.
		file := path.Join(gitDir, repocache.Alternates)
		_ = root.Remove(file)
		_ = root.WriteFile(file, []byte(strings.Join(objects, "\n")+"\n"), 0o644)
	}
}

// fromWorkingFolder returns the path of one of the repository's files as the task would write it.
func (c *checkout) fromWorkingFolder(file string) string {
	return strings.TrimPrefix(path.Join(c.target, file), c.WorkingFolder()+"/")
}
