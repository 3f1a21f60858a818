package agentcli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/agent/undo"
)

// diff shows what is not committed, with the files that git does not track yet.
func (c *chat) diff(ctx context.Context, _ string) error {
	const mostUntracked = 50
	git := commits.Own(c.dir).Config("core.quotePath", "false")
	untracked, err := git.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	base := "HEAD"
	if _, err := git.Text(ctx, "rev-parse", "--verify", "HEAD"); err != nil { // Before the first commit, there is the empty tree.
		if base, err = git.Text(ctx, "hash-object", "-t", "tree", "--stdin"); err != nil {
			return err
		}
	}
	var patch strings.Builder
	plain := []string{"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
	if err := git(ctx, commits.Call{Args: slices.Concat(plain, []string{base, "--"}), Stdout: &patch}); err != nil {
		return err
	}
	for _, name := range untracked[:min(len(untracked), mostUntracked)] {
		// This form fails to say that there is a difference.
		_ = git(ctx, commits.Call{Args: slices.Concat(plain, []string{"--no-index", "--", commits.Nowhere, name}), Stdout: &patch})
	}
	c.screen.PrintDiff(cmp.Or(patch.String(), "Nothing has changed since the last commit."))
	if len(untracked) > mostUntracked {
		c.screen.Print("Git does not track these either: " + commits.Some(untracked[mostUntracked:]))
	}
	return nil
}

func (c *chat) undo(ctx context.Context, _ string) error {
	if c.changes == nil {
		return undo.ErrNothing
	}
	r, err := c.changes.Undo(ctx, func(files []string) (bool, error) {
		return c.confirm(ctx, "These changed while the agent's commands ran, so an edit of yours in that time would go too:\n  "+
			strings.Join(files, "\n  ")+"\nTake these back as well?")
	})
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, name := range r.Restored {
		fmt.Fprintf(&text, "Undid %s\n", name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Left)) {
		fmt.Fprintf(&text, "Left %s: %v\n", name, r.Left[name])
	}
	if r.Gap != nil {
		fmt.Fprintf(&text, "Other changes may be left: %v\n", r.Gap)
	}
	c.screen.Print(text.String())
	c.unheard = append(c.unheard, "The user has undone the changes of one of your turns:\n"+text.String())
	if r.Copies != "" {
		c.screen.Print("What this replaced is kept for a week in " + r.Copies)
	}
	return nil
}

// confirm asks a question, to which anything but yes is no.
func (c *chat) confirm(ctx context.Context, question string) (bool, error) {
	answer, err := c.screen.Read(ctx, question+" [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}
