package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// changedFiles returns what the tasks' paths are matched against, or nil if every task is to run.
func (f *runFlags) changedFiles(cmd *cobra.Command, repo *upload) ([]string, error) {
	if f.since == "" {
		return nil, nil
	}
	start := proto.CommitID("HEAD")
	if repo != nil {
		start = repo.start.Source.Commit
	}
	changed, err := changedSince(cmd.Context(), cmp.Or(f.repo, "."), f.since, start)
	if len(changed) > proto.MaxChangedFiles {
		connection{cmd: cmd}.tell("Over %d files differ from %s, so no task is skipped for its paths.", proto.MaxChangedFiles, f.since)
		return nil, nil
	}
	return changed, err
}

// changedSince lists the files in which a commit differs from ref, in the repository that holds dir. It is never nil.
func changedSince(ctx context.Context, dir, ref string, commit proto.CommitID) ([]string, error) {
	git := commits.Own(topOf(ctx, dir))
	from, err := git.ID(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, usagef("--since: this folder's repository has no commit %q\nFetch it first: a CI job's checkout often has only one", ref)
	}
	changed, err := appendChanged(ctx, []string{}, git, "", from, commit)
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	return changed, nil
}

// appendChanged adds both names of a renamed file, and the files of a submodule that has moved. If those cannot be compared, all count.
func appendChanged(ctx context.Context, changed []string, git commits.Git, dir string, from, to proto.CommitID) ([]string, error) {
	edits, err := git.EditsBetween(ctx, from, to)
	for _, e := range edits {
		name := path.Join(dir, e.Path)
		changed = append(changed, name)
		if e.From != "" {
			changed = append(changed, path.Join(dir, e.From))
		}
		if e.After.Mode != commits.SubmoduleMode || err != nil {
			continue
		}
		inner, checkedOut := git.CheckedOut(ctx, e.Path)
		before, after := proto.CommitID(e.Before[0].ID), proto.CommitID(e.After.ID)
		if !checkedOut || !inner.Has(ctx, after) {
			return nil, fmt.Errorf("the submodule %s has changed, and is not checked out\nRun `git submodule update --init --recursive`", name)
		}
		if e.From != "" || !inner.Has(ctx, before) {
			before = emptyTree
		}
		changed, err = appendChanged(ctx, changed, inner, name, before, after)
	}
	return changed, err
}

// emptyTree is known to every repository.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
