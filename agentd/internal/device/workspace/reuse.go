package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/device/worktree"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// reuse is a checkout's part in the passing on of work trees from task to task.
type reuse struct {
	spares *repocache.Entry
	// taken is the tree that it starts from, and noted the one that it can pass on. Either may be nil.
	taken, noted *worktree.Tree
	// rules has the index's entries for its .gitattributes files.
	rules []string
	// filled is whether it has files that its index does not describe, from submodules or Git LFS.
	filled bool
}

// checkOutTop starts from an earlier task's files, if the device has any, and that gives the same result as starting from none.
func (c *checkout) checkOutTop(ctx context.Context, clone repocache.Clone) error {
	dir, origin := c.layout.onDevice(c.target), c.Origin
	c.reuse = reuse{spares: c.spares, taken: c.device.Trees.Take(c.spares, dir)}
	err := c.top().checkOut(ctx, ".git", clone, c.Heads, &c.Origin)
	if c.taken != nil && (err != nil || c.taken.Rules != strings.Join(c.rules, "\x00")) && ctx.Err() == nil {
		c.reuse, c.Origin = reuse{spares: c.spares}, origin
		if err = hostfs.RemoveAll(dir); err == nil {
			err = c.top().checkOut(ctx, ".git", clone, c.Heads, &c.Origin)
		}
	}
	if err == nil && !c.filled && len(c.Conflicts) == 0 && c.Task.Push == "" {
		c.noted = worktree.Note(dir, c.ownFile("index"), strings.Join(c.rules, "\x00"))
	}
	return err
}

// ownFile returns a path for the checkout's use, which the task cannot reach.
func (c *checkout) ownFile(name string) string {
	return filepath.Join(c.dir, name+strconv.Itoa(slices.Index(c.checkouts, c)))
}

// PassOn promises the checkouts' files to the next tasks, unless they are kept. The task must have ended, with all
// that it started. The caller must call give soon, once no later daemon could need the workspace.
func (ws *Workspace) PassOn() (give func()) {
	// With several, one may lie inside another, and their locks would need an order.
	if ws.kept || len(ws.checkouts) != 1 || ws.checkouts[0].noted == nil {
		return func() {}
	}
	c := ws.checkouts[0]
	promised := ws.device.Trees.Promise(c.spares)
	return func() { promised(c.noted, c.ownFile("trash")) }
}
