package workspace

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/proto"
)

// absorption merges a commit into a checkout that is in use, and into its submodules: into all of them, or none.
type absorption struct {
	// git runs in a sandbox.
	git     commits.Git
	message string
	// done has each folder that has moved, the deepest first.
	done []absorbed
}

type absorbed struct {
	dir    string
	before proto.CommitID
}

// mergeOrLeave returns why a commit is not merged, or "" if it is.
func (c *checkout) mergeOrLeave(ctx context.Context, git commits.Git, id proto.CommitID, task string) string {
	a := absorption{git: git, message: "Merge the work of " + task}
	err := a.merge(ctx, ".", c.Origin, "", id)
	for _, step := range a.done {
		if err == nil {
			c.fillInMerged(ctx, git.In(step.dir), step.dir)
		} else if git.In(step.dir).Do(ctx, "reset", "--quiet", "--keep", string(step.before)) != nil {
			err = fmt.Errorf("%w, and %s could not be put back", err, step.dir)
		}
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

// merge takes one folder's repository to the merge with id. A submodule that is still where the other side found it goes to id itself.
func (a *absorption) merge(ctx context.Context, dir string, o draft.Origin, found, id proto.CommitID) error {
	git := a.git.In(dir)
	head, err := git.ID(ctx, "rev-parse", "HEAD")
	if err != nil {
		return gitSays(err)
	}
	submodules, err := a.mergeSubmodules(ctx, dir, o, head, id)
	if err != nil {
		return err
	}
	if head == found {
		err = gitSays(git.Do(ctx, "checkout", "--quiet", "--detach", string(id)))
	} else {
		err = a.mergeFiles(ctx, dir, id, submodules)
	}
	if err == nil {
		a.done = append(a.done, absorbed{dir, head})
	}
	return err
}

// mergeSubmodules returns the paths of those that the way to id has moved.
func (a *absorption) mergeSubmodules(ctx context.Context, dir string, o draft.Origin, head, id proto.CommitID) (merged []string, err error) {
	if len(o.Submodules) == 0 {
		return nil, nil
	}
	fork, err := a.git.In(dir).ID(ctx, "merge-base", string(head), string(id))
	if err != nil {
		return nil, gitSays(err)
	}
	edits, err := a.git.In(dir).EditsBetween(ctx, fork, id)
	if err != nil {
		return nil, gitSays(err)
	}
	for _, e := range edits {
		if began := o.Submodules[e.Path]; e.MovesSubmodule() && began.Start != "" {
			if err := a.merge(ctx, path.Join(dir, e.Path), began.Origin, proto.CommitID(e.Before[0].ID), proto.CommitID(e.After.ID)); err != nil {
				return nil, err
			}
			merged = append(merged, e.Path)
		}
	}
	return merged, nil
}

// mergeFiles settles a conflict at one of the submodules, which are merged already, by the commit that it has now.
func (a *absorption) mergeFiles(ctx context.Context, dir string, id proto.CommitID, submodules []string) error {
	git := a.git.In(dir)
	err := git.Do(ctx, "merge", "--quiet", "--no-verify", "--message", a.message, string(id))
	if err == nil {
		return nil
	}
	unmerged, _ := git.List(ctx, "diff", "--name-only", "--ignore-submodules=none", "--diff-filter=U", "-z")
	if len(unmerged) == 0 {
		return gitSays(err)
	}
	var conflicts []string
	for _, name := range unmerged {
		if !slices.Contains(submodules, name) {
			conflicts = append(conflicts, path.Join(dir, name))
		}
	}
	why := errors.New("they conflict in " + commits.Some(conflicts))
	if len(conflicts) == 0 {
		if err = commits.Given(git, unmerged, "\x00").Do(ctx, "update-index", "--add", "-z", "--stdin"); err == nil {
			err = git.Do(ctx, "commit", "--quiet", "--no-verify", "--message", a.message)
		}
		if why = gitSays(err); why == nil {
			return nil
		}
	}
	if git.Do(ctx, "merge", "--abort") != nil {
		return errors.New("the merge has stopped halfway, at conflicts in " + commits.Some(unmerged))
	}
	return why
}

func gitSays(err error) error {
	if err == nil {
		return nil
	}
	return errors.New("git says: " + oneLine(err))
}

// fillInMerged is for a checkout without git-lfs, where a merge leaves pointers. One that stays a pointer travels all the same.
func (c *checkout) fillInMerged(ctx context.Context, git commits.Git, dir string) {
	root, err := c.layout.open(path.Join(c.target, dir))
	if err != nil {
		return
	}
	defer root.Close()
	if files, err := git.LFSFiles(ctx); err == nil && !c.repo.NoLFS {
		_, _ = fillIn(root, files, c.cache.Store())
	}
}
