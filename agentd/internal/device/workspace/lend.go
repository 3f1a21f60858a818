package workspace

import (
	"context"
	"errors"
	"fmt"
	"path"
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
		var moved map[string]proto.CommitID // by folder
		err := c.draft(ctx, "", false, func(d *draft.Draft) error {
			if len(d.Withheld) > 0 {
				return fmt.Errorf("%s. %s", c.describe(d.Withheld[0]), d.Withheld[0].Repair)
			}
			if d.Commit == "" {
				return nil
			}
			moved = d.Linked()
			moved["."], snapshot[c.repo.Name] = d.Commit, d.Commit
			return d.Send(ctx, &carrier{checkout: c}, d.Commit)
		})
		if err == nil && len(moved) > 0 {
			err = c.withGit(ctx, func(git commits.Git, _ string) (err error) {
				for dir, id := range moved {
					err = errors.Join(err, git.In(dir).Do(ctx, "reset", "--quiet", string(id)))
				}
				return err
			})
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
		if err := c.obtainWhole(ctx, id); err != nil {
			return "", err
		}
		err := c.withGit(ctx, func(git commits.Git, cache string) error {
			why := "it did not complete"
			if result.Status == proto.TaskCompleted {
				why = c.mergeOrLeave(ctx, git, id, result.Task)
			}
			if why == "" {
				account = append(account, "Its changes to "+c.target+" are merged into your files.")
				if err := (follower{git, cache}).follow(ctx, c.top(), c.Origin, id); err != nil {
					account = append(account, "But check out the commit that HEAD links to yourself, or its work is undone, in "+oneLine(err))
				}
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

// withGit lends use git in a sandbox with no network or secrets, and the path at which that sees the cache.
func (c *checkout) withGit(ctx context.Context, use func(git commits.Git, cache string) error) error {
	box, err := c.openLayout(ctx, c.layout, sandbox.Spec{})
	if err != nil {
		return err
	}
	defer box.Close()
	return use(c.gitIn(box), path.Dir(c.PathIn(box, c.objects)))
}
