package workspace

import (
	"context"
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// Snapshot commits and uploads what a running agent has changed so far, for the tasks that it delegates to start from.
// Its checkouts move to those commits, with their files as they are, so that those tasks' work merges cleanly.
func (ws *Workspace) Snapshot(ctx context.Context) (map[string]proto.CommitID, error) {
	snapshot := map[string]proto.CommitID{}
	for _, c := range ws.checkouts {
		if ws.Task.NoCommit {
			break
		}
		err := c.draft(ctx, "", false, func(d *draft.Draft) error {
			if len(d.Withheld) > 0 {
				return fmt.Errorf("%s. %s", c.describe(d.Withheld[0]), d.Withheld[0].Repair)
			}
			if d.Commit == "" {
				return nil
			}
			snapshot[c.repo.Name] = d.Commit
			return d.Send(ctx, &carrier{checkout: c}, d.Commit)
		})
		if id := snapshot[c.repo.Name]; err == nil && id != "" {
			err = c.withGit(ctx, func(git commits.Git) error { return git.Do(ctx, "reset", "--quiet", string(id)) })
		}
		if err != nil {
			return nil, fmt.Errorf("your work so far cannot be committed: %w", err)
		}
	}
	return snapshot, nil
}

// Absorb merges a delegated task's commits into a running agent's checkouts, if it completed, and says how that went.
// What is not merged is left on a branch, and the files as they were.
func (ws *Workspace) Absorb(ctx context.Context, result proto.JobResult) (string, error) {
	var account []string
	for _, c := range ws.checkouts {
		id, branch := result.Commits[c.repo.Name], "crew/"+result.Task
		if !id.Valid() {
			continue
		}
		if err := c.obtain(ctx, id); err != nil {
			return "", err
		}
		err := c.withGit(ctx, func(git commits.Git) error {
			why := "it did not complete"
			if result.Status == proto.TaskCompleted {
				why = mergeOrLeave(ctx, git, id, result.Task)
			}
			if why == "" {
				account = append(account, "Its changes to "+c.target+" are merged into your files.")
				return nil
			}
			account = append(account, fmt.Sprintf("Its changes to %s are NOT merged, since %s. They are on the git branch %s.", c.target, why, branch))
			return git.Do(ctx, "branch", "--force", branch, string(id))
		})
		if err != nil {
			return "", err
		}
	}
	return strings.Join(account, "\n"), nil
}

// mergeOrLeave returns why a commit is not merged, or "" if it is.
func mergeOrLeave(ctx context.Context, git commits.Git, id proto.CommitID, task string) string {
	err := git.Do(ctx, "merge", "--quiet", "--no-verify", "--message", "Merge the work of "+task, string(id))
	if err == nil {
		return ""
	}
	conflicts, _ := git.List(ctx, "diff", "--name-only", "--diff-filter=U", "-z")
	if len(conflicts) == 0 {
		return "git says: " + oneLine(err)
	}
	if err := git.Do(ctx, "merge", "--abort"); err != nil {
		return "the merge has stopped halfway, at conflicts in " + commits.Some(conflicts)
	}
	return "they conflict in " + commits.Some(conflicts)
}

// withGit lends use git in a sandbox with no network or secrets.
func (c *checkout) withGit(ctx context.Context, use func(commits.Git) error) error {
	box, err := c.openBare(ctx, sandbox.Spec{})
	if err != nil {
		return err
	}
	defer box.Close()
	return use(c.gitIn(box))
}
