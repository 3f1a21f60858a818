package crewcli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/worktree"
	"github.com/axcrew/axcrew/proto"
)

// apply writes the work of a run or a task to the files of the repository in dir, and returns those that it has changed.
func (p pull) apply(ctx context.Context, s connection, dir, name string) ([]string, error) {
	to, wanted, err := p.locate(ctx, s, dir, name)
	if err != nil {
		return nil, err
	}
	// The base is not the work of a run that failed: applying it would take an earlier revision back.
	if _, task := splitTask(name); task == "" && len(wanted.heads) == 0 && to.run.Status != proto.RunCompleted {
		return nil, fmt.Errorf("nothing was applied, because no task of %s has completed with changes", name)
	}
	result, err := to.fetch(ctx, wanted.heads)
	if err != nil {
		return nil, err
	}
	outcome, err := worktree.Apply(ctx, dir, worktree.Work{Name: string(to.run.ID), Base: to.base, Result: result})
	if _, changed := errors.AsType[*worktree.ChangedError](err); changed {
		return nil, fmt.Errorf("%w\nPut them back as they were, or get the work as a branch to merge: axcrew pull %s", err, name)
	} else if err != nil {
		return nil, err
	}
	switch {
	case len(outcome.Written) > 0:
		s.tell("Applied %s to %s: %s.", name, display.Plural(len(outcome.Written), "file"), commits.Some(outcome.Written))
	case result == to.base:
		s.tell("%s has changed no file.", name)
	default:
		s.tell("Your files have the work of %s already.", name)
	}
	if len(outcome.New) > 0 {
		s.tell("New files go with a later run only once you `git add` them: %s.", commits.Some(outcome.New))
	}
	if len(outcome.Edited) > 0 {
		s.tell("It has nothing new for %s, so your edits there stay.", commits.Some(outcome.Edited))
	}
	for _, side := range wanted.branches {
		s.tell("Its branch %s is not applied. To get it, pull without --apply.", side.Name)
	}
	return outcome.Written, nil
}

// recoverSource fetches what was sent with --repo, if the repository in dir has the same history but not that commit.
// No branch holds a commit of uncommitted changes, so other clones never had it, and git drops it in time.
func (h homecoming) recoverSource(ctx context.Context, dir string) {
	if h.run.Lineage == "" || len(h.run.Repos) == 0 || h.run.Repos[0].Base == "" || h.git.Has(ctx, h.run.Repos[0].Base) {
		return
	}
	if here, err := client.OpenRepository(ctx, dir); err == nil && here.Source.Lineage == h.run.Lineage {
		_ = h.obtain(ctx, h.run.Repos[0].Base) // The caller finds it missing, and says what to do.
	}
}

// compare returns `git diff`, with the given flags, of where a run started and the work of it or of a task. It changes no file or ref.
func (p pull) compare(ctx context.Context, s connection, dir, name string, flags ...string) (string, error) {
	to, wanted, err := p.locate(ctx, s, dir, name)
	if err != nil {
		return "", err
	}
	result, err := to.fetch(ctx, wanted.heads)
	if err != nil {
		return "", err
	}
	return to.git.Text(ctx, slices.Concat([]string{"diff-tree", "-r", "--find-renames"}, flags, []string{string(to.base), string(result)})...)
}
