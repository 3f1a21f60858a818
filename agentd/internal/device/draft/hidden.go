package draft

import (
	"context"
	"strings"
	"unicode"

	"github.com/axcrew/axcrew/agentd/internal/device/gitindex"
)

// reveal takes off the marks that tell git not to look at a file: assume-unchanged and skip-worktree.
// Only the files that a sparse checkout has left out keep theirs, since those have not been deleted.
func (d *Draft) reveal(ctx context.Context) error {
	if index, err := d.checkout.Scratch.ReadFile("index"); err != nil || gitindex.IsUnmarked(index) {
		return nil // which spares most tasks two runs of git
	}
	sparse, _ := d.git.Text(ctx, "config", "--type=bool", "core.sparseCheckout")
	d.git = d.git.Config("core.sparseCheckout", "false")
	entries, err := d.git.List(ctx, "ls-files", "-v", "-z")
	if err != nil {
		return err
	}
	var assumed, skipped []string
	for _, entry := range entries {
		tag, name, _ := strings.Cut(entry, " ")
		if unicode.IsLower(rune(tag[0])) && tag != "m" {
			assumed = append(assumed, name)
		}
		if strings.EqualFold(tag, "s") && (sparse != "true" || d.exists(name)) {
			skipped = append(skipped, name)
		}
	}
	if err := d.updateIndex(ctx, assumed, "--no-assume-unchanged"); err != nil {
		return err
	}
	return d.updateIndex(ctx, skipped, "--no-skip-worktree")
}

func (d *Draft) exists(name string) bool {
	_, err := d.checkout.Tree.Lstat(name)
	return err == nil
}
