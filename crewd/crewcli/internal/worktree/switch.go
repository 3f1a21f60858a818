package worktree

import (
	"context"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// Switch checks out a branch that has the work of that name and base. Uncommitted changes that
// the work started from, or that an [Apply] of it made, are in the branch, and so are not in the way.
func Switch(ctx context.Context, dir, branch, name string, base proto.CommitID) error {
	// Hooks can be files of the repository, which a task may have written.
	git := commits.Own(dir).Config("core.hooksPath", commits.Nowhere)
	refusal := git.Do(ctx, "switch", "--quiet", "--no-guess", branch)
	if refusal == nil || !mayMoveHead(ctx, git, branch) {
		return refusal
	}
	result, err := git.ID(ctx, "rev-parse", "--verify", "refs/heads/"+branch)
	if err != nil {
		return err
	}
	if _, err := Apply(ctx, dir, Work{name, base, result}); err != nil {
		return err
	}
	if err := git.Do(ctx, "symbolic-ref", "-m", "ax continue", "HEAD", "refs/heads/"+branch); err != nil {
		return err
	}
	return git.Do(ctx, "reset", "--quiet")
}

// mayMoveHead reports whether nothing is lost if HEAD and the index go to a branch, and the files stay.
func mayMoveHead(ctx context.Context, git commits.Git, branch string) bool {
	// Creating it again is refused while a work tree has it checked out.
	isFree := git.Do(ctx, "branch", "--force", "--no-track", branch, "refs/heads/"+branch) == nil
	isAhead := git.Do(ctx, "merge-base", "--is-ancestor", "HEAD", "refs/heads/"+branch) == nil
	isMerging := git.Do(ctx, "rev-parse", "--quiet", "--verify", "MERGE_HEAD") == nil
	changes, err := git.List(ctx, "status", "--porcelain", "--no-renames", "--untracked-files=no", "-z")
	isOnlyStaged := func(change string) bool { return change[0] != ' ' && change[1] != ' ' } // The index alone has that version.
	return isFree && isAhead && !isMerging && err == nil && !slices.ContainsFunc(changes, isOnlyStaged)
}
