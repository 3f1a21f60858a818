package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// homecoming brings a run's commits into the user's repository.
type homecoming struct {
	connection
	git    commits.Git
	run    proto.Run
	base   proto.CommitID
	author proto.Author
}

// obtain makes sure that the repository has one of the run's commits.
func (h homecoming) obtain(ctx context.Context, id proto.CommitID) error {
	return h.git.Obtain(ctx, id, func(ctx context.Context, commit proto.CommitID, to *os.File) error {
		return h.Download(ctx, h.run.ID, proto.ObjectCommit, string(commit), to)
	})
}

// fetch returns the merge of heads, once the repository has all of it.
func (h homecoming) fetch(ctx context.Context, heads []proto.CommitID) (proto.CommitID, error) {
	if len(heads) == 0 {
		heads = []proto.CommitID{h.base}
	}
	ctx, stop := h.watch(ctx, "Pulling")
	defer stop()
	for _, head := range heads {
		if err := h.obtain(ctx, head); err != nil {
			return "", err
		}
	}
	merged, conflicts, err := h.family("").MergeAside(ctx, heads, h.author, h.run.StartedAt)
	if len(conflicts) > 0 {
		err = fmt.Errorf("the run's last tasks conflict in %s\nPull each by itself as RUN/TASK, or end the workflow with an agent task that needs them all",
			commits.Some(conflicts))
	}
	if err != nil {
		return "", err
	}
	return merged, h.complete(ctx, "", merged)
}

// branch makes a branch of the merge of heads, which are the work of what name says.
func (h homecoming) branch(ctx context.Context, name, branch string, heads []proto.CommitID) error {
	if !proto.IsBranch(branch) {
		return fmt.Errorf("%q is not the name of a branch\nChoose a shorter one with --branch", branch)
	}
	merged, err := h.fetch(ctx, heads)
	if err != nil {
		return err
	}
	if err := h.setBranch(ctx, branch, merged); err != nil {
		return err
	}
	if err := h.branchSubmodules(ctx, "", branch, merged); err != nil {
		return err
	}
	stat, _ := h.git.Text(ctx, "diff", "--shortstat", string(h.base), string(merged))
	h.tell("Pulled %s: %s. To look at it: git log -p %.12s..%s", name, cmp.Or(strings.TrimSpace(stat), "no changes"), h.base, branch)
	return nil
}

// setBranch makes a branch. One that an earlier pull has named after the run moves forward, as after a reply.
func (h homecoming) setBranch(ctx context.Context, branch string, to proto.CommitID) error {
	existing, err := h.git.ID(ctx, "rev-parse", "--quiet", "--verify", "refs/heads/"+branch)
	switch {
	case err != nil:
		return h.git.Do(ctx, "branch", "--no-track", branch, string(to))
	case existing == to:
		return nil
	case !strings.HasPrefix(branch, "axcrew/"+string(h.run.ID)) || h.git.Do(ctx, "merge-base", "--is-ancestor", string(existing), string(to)) != nil:
		return fmt.Errorf("the branch %s exists, and has other work\nChoose another name with --branch", branch)
	}
	if err := h.git.Do(ctx, "branch", "--force", "--no-track", branch, string(to)); err != nil {
		return fmt.Errorf("the branch %s cannot be moved to the new work: %w\nWhere it is checked out, use: git merge --ff-only %.12s", branch, err, to)
	}
	return nil
}
