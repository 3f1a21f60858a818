package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/lfs"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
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
		ctx, stop := c.watch(ctx, "Pushing")
		push, err := c.publish(ctx)
		stop()
		if _, explained := errors.AsType[report.Failure](err); err != nil && !explained {
			err = report.Failf(proto.CausePush, "%v", err)
		}
		if err != nil {
			return result, err
		}
		if push.Done {
			result.Outputs["commit"] = string(push.Commit)
		}
		if push.Number != 0 {
			result.Outputs["url"], result.Outputs["number"] = push.Page, strconv.Itoa(push.Number)
		}
	}
	return result, nil
}

// publish pushes one repository's work, and opens its pull request if the task has one.
func (c *checkout) publish(ctx context.Context) (push proto.Push, err error) {
	push = proto.Push{RepoCommit: proto.RepoCommit{Repo: c.repo.Name, Commit: c.Start}, Branch: c.Task.Push}
	switch {
	case !c.Task.Proposes:
		err = c.send(ctx, push)
	case c.Start == c.Base && c.Task.PullRequest.Base == "":
		c.say("Nothing has changed in %s, so there is no pull request to open", c.repo.Name)
		return push, nil
	default:
		push, err = c.propose(ctx, push)
	}
	if push.Done = err == nil; push.Done {
		c.reporter.Post(proto.Report{Push: &push})
	}
	return push, err
}

// send pushes only once the gateway knows, so that no Trigger takes the commit for a person's.
func (c *checkout) send(ctx context.Context, push proto.Push, known ...proto.CommitID) error {
	published := c.outline.Published()
	if c.repo.Source == nil {
		published = []proto.CommitID{c.Base}
	}
	_, err := c.reporter.Await(ctx, proto.Report{Push: &push}, func(order proto.Order) bool { return order.Announced == push.RepoCommit })
	if err != nil {
		return err
	}
	return c.top().push(ctx, c.ownGit(), c.Base, push.Commit, append(published, known...))
}

func (c *checkout) ownGit() commits.Git { return commits.Clean(c.layout.onDevice(c.target)) }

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
	if err := m.pushContent(ctx, git, base, id, published); err != nil {
		return err
	}
	if err := m.origin.Push(ctx, git, id, m.Task.Push); err != nil {
		return err
	}
	m.say("Pushed %s to %s of %s", id, m.Task.Push, m.origin.URL)
	return nil
}

func (m member) pushSubmodules(ctx context.Context, git commits.Git, submodules []commits.Submodule, base proto.CommitID, published []proto.CommitID) error {
	atBase, err := git.Submodules(ctx, base)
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
			if err := inner.pushIfNew(ctx, startOf(s, atBase), s.Commit); err != nil {
				return inner.explain(err)
			}
		}
	}
	return nil
}

// startOf returns the commit that the base has for a submodule, if it has it at the same path and address.
// A task can write .gitmodules, and must not choose where work and the secret go.
func startOf(s commits.Submodule, atBase []commits.Submodule) proto.CommitID {
	for _, was := range atBase {
		if was.Path == s.Path && was.URL == s.URL {
			return was.Commit
		}
	}
	return ""
}

// pushIfNew pushes a submodule's commit unless its remote has it. A gate shows the work in one only from its commit at the base.
func (m member) pushIfNew(ctx context.Context, base, id proto.CommitID) error {
	if err := m.checkOrigin(ctx); err != nil {
		return err
	}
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
	case base == "" || m.obtain(ctx, base) != nil:
		return errors.New("the run did not start with it at this path and address, and it has commits that its remote lacks. Pull the work, and push it yourself")
	}
	return m.push(ctx, m.cache.Git, base, id, published)
}

func (m member) pushContent(ctx context.Context, git commits.Git, base, id proto.CommitID, published []proto.CommitID) error {
	pointers, err := git.PointersIn(ctx, append(commits.Not(published), string(id))...)
	if err != nil || len(pointers) == 0 {
		return err
	}
	lacking, err := m.obtainContent(ctx, pointers)
	if err != nil || len(lacking) == len(pointers) && !git.UsesLFS(ctx, id) { // they only look like pointers
		return err
	}
	settings := lfsSettings(ctx, git, id)
	if repocache.Endpoint(lfs.Upload, settings) != repocache.Endpoint(lfs.Upload, lfsSettings(ctx, git, base)) {
		return errors.New("the run has changed the server in .lfsconfig. Pull the work, and push it yourself")
	}
	return m.origin.MoveContent(ctx, lfs.Upload, settings, m.cache.Store(), pointers)
}
