package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// addBranches gives a checkout the work of each of the task's needs, if it has `from`. No code of the task's has run, so git is safe here.
func (c *checkout) addBranches(ctx context.Context) error {
	branches, err := c.obtainBranches(ctx)
	if err != nil || len(branches) == 0 {
		return err
	}
	var updates []string
	for _, branch := range branches {
		c.Others, updates = append(c.Others, branch.Commit), append(updates, "update "+commits.Branches+branch.Name+" "+string(branch.Commit))
	}
	if err := commits.Given(c.ownGit(), updates, "\n").Do(ctx, "update-ref", "--stdin"); err != nil {
		return fmt.Errorf("cannot add its needs' branches to %s: %w", c.repo.Name, err)
	}
	return nil
}

func (c *checkout) obtainBranches(ctx context.Context) ([]proto.Branch, error) {
	branches := slices.DeleteFunc(slices.Clone(c.Handover.Branches), func(b proto.Branch) bool { return b.Repo != c.repo.Name })
	for _, branch := range branches {
		if err := c.obtainWhole(ctx, branch.Commit); err != nil {
			return nil, err
		}
	}
	return branches, nil
}

// BranchBrief tells an agent of those branches, if there are any.
func (ws *Workspace) BranchBrief() string {
	if ws.Handover == nil || len(ws.Handover.Branches) == 0 {
		return ""
	}
	var names []string
	for _, branch := range ws.Handover.Branches {
		names = append(names, branch.Name)
	}
	return "\n\nEach task before yours that completed has its work on a git branch, crew/ and its name: " + commits.Some(slices.Compact(names)) + "."
}
