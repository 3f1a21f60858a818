package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/lfs"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/proto"
)

// Push sends each repository's merged work to its remote. No code of the task's has run, so git is safe here.
func (ws *Workspace) Push(ctx context.Context) (result proto.Result, err error) {
	if !proto.IsBranch(ws.Task.Push) {
		return result, fmt.Errorf("%.80q is not the name of a branch", ws.Task.Push)
	}
	result.Outputs = map[string]string{"branch": ws.Task.Push}
	for _, c := range ws.checkouts {
		published := c.outline.Published()
		if c.repo.Source == nil {
			published = []proto.CommitID{c.Base}
		}
		ctx, stop := c.watch(ctx, "Pushing")
		err := c.top().push(ctx, commits.Clean(ws.layout.onDevice(c.target)), c.Base, c.Start, published)
		stop()
		if err != nil {
			return result, report.Failf(proto.CausePush, "%v", err)
		}
		result.Outputs["commit"] = string(c.Start)
	}
	return result, nil
}

// push sends a commit after all that it refers to, so that the remote never has a link or a pointer that leads nowhere.
// The remote has the published commits already.
func (m member) push(ctx context.Context, git commits.Git, base, id proto.CommitID, published []proto.CommitID) error {
	submodules, err := git.Submodules(ctx, id)
	if err != nil {
		return err
	}
	if len(submodules) > 0 {
		if err := m.pushSubmodules(ctx, git, submodules, base, published); err != nil {
			return err
		}
	}
	if err := m.pushContent(ctx, git, id, published); err != nil {
		return err
	}
	if err := m.origin.Push(ctx, git, id, m.Task.Push); err != nil {
		return err
	}
	m.say("Pushed %s to %s of %s", id, m.Task.Push, m.origin.URL)
	return nil
}

func (m member) pushSubmodules(ctx context.Context, git commits.Git, submodules []commits.Submodule, base proto.CommitID, published []proto.CommitID) error {
	atBase, err := linksIn(ctx, git, base)
	if err != nil {
		return err
	}
	const most = 20 // a submodule's own remote may have thousands of tags
	known, err := linksIn(ctx, git, published[:min(len(published), most)]...)
	if err != nil {
		return err
	}
	for _, s := range submodules {
		if inner, err := m.submodule(s); err == nil && !slices.Contains(known[s.Path], s.Commit) {
			if err := inner.pushIfNew(ctx, atBase[s.Path], s.Commit); err != nil {
				return inner.explain(err)
			}
		}
	}
	return nil
}

// pushIfNew pushes a submodule's commit unless its remote has it. A gate shows the work in one only from its commit at the base.
func (m member) pushIfNew(ctx context.Context, atBase []proto.CommitID, id proto.CommitID) error {
	published, err := m.cache.Published(ctx, m.origin)
	if err == nil {
		err = m.obtain(ctx, id)
	}
	if err != nil {
		return err
	}
	unpublished, err := commits.Given(m.cache.Git, commits.Not(published), "\n").Text(ctx, "rev-list", "--max-count=1", string(id), "--stdin")
	switch {
	case err != nil || unpublished == "":
		return err
	case len(atBase) == 0 || m.obtain(ctx, atBase[0]) != nil:
		return errors.New("the run did not start with it at this path, and it has commits that its remote lacks. Pull the work, and push it yourself")
	}
	return m.push(ctx, m.cache.Git, atBase[0], id, published)
}

func (m member) pushContent(ctx context.Context, git commits.Git, id proto.CommitID, published []proto.CommitID) error {
	pointers, err := git.PointersIn(ctx, append(commits.Not(published), string(id))...)
	if err != nil || len(pointers) == 0 {
		return err
	}
	lacking, err := m.obtainContent(ctx, pointers)
	if err != nil || len(lacking) == len(pointers) && !git.UsesLFS(ctx, id) { // they only look like pointers
		return err
	}
	return m.origin.MoveContent(ctx, lfs.Upload, lfsSettings(ctx, git, id), m.cache.Store(), pointers)
}
