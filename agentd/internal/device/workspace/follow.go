package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/proto"
)

// follower moves the submodules that a running task did not start with to the commits that a merge has linked.
// A draft links what is checked out in one, and so would take the merge back.
type follower struct {
	// git runs in a sandbox, which sees the repository's cache at that path.
	git   commits.Git
	cache string
}

// follow sees to the submodules of a commit that has been merged into a member, at any depth.
func (f follower) follow(ctx context.Context, m member, o draft.Origin, id proto.CommitID) error {
	submodules, err := m.cache.Git.Submodules(ctx, id)
	for _, s := range submodules {
		inner, leftOut := m.submodule(s)
		if leftOut != nil {
			continue
		}
		began := o.Submodules[s.Path]
		failure := inner.obtain(ctx, s.Commit)
		linked, _ := f.git.In(path.Clean(m.subdir)).ID(ctx, "rev-parse", "--quiet", "--verify", "HEAD:"+s.Path)
		if failure == nil && began.Start == "" && linked == s.Commit {
			failure = f.checkOut(ctx, inner, s.Commit)
		}
		if failure == nil && (began.Start != "" || linked == s.Commit) {
			failure = f.follow(ctx, inner, began.Origin, s.Commit)
		}
		err = errors.Join(err, inner.explain(failure))
	}
	return err
}

// checkOut keeps the commit under a remote's ref, which tells a draft that other devices can get it.
func (f follower) checkOut(ctx context.Context, m member, id proto.CommitID) error {
	root, err := m.layout.open(path.Join(m.target, m.subdir))
	if err != nil {
		return err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return err
	}
	steps := [][]string{
		{"fetch", "--quiet", "--update-shallow", "--no-tags", "--no-recurse-submodules", "--", f.cache, string(id) + ":refs/remotes/crew/" + string(id)},
		{"checkout", "--quiet", "--detach", string(id)},
	}
	if len(entries) == 0 {
		steps = append([][]string{{"init", "--quiet", "--template="}, {"remote", "add", "--", "origin", m.origin.URL}}, steps...)
	}
	git := f.git.In(m.subdir).Env("GIT_DIR=.git") // never the enclosing repository
	for i := 0; i < len(steps) && err == nil; i++ {
		err = git.Do(ctx, steps[i]...)
	}
	return gitSays(err)
}
