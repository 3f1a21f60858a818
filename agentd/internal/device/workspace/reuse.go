package workspace

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/device/worktree"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

// reuse is a checkout's part in the passing on of work trees from task to task.
type reuse struct {
	spares *repocache.Entry
	// taken is the tree that it starts from, and noted the one that it can pass on. Either may be nil.
	taken, noted *worktree.Tree
	// files are those in its index, and rules has the entries for its .gitattributes files.
	files, rules []string
	// touched, if it is not nil, has the only paths that the task can have changed. It is set once the task has ended.
	touched []string
	// environment is set if what the task builds may serve its dependants.
	environment string
	// filled is whether it has files that its index does not describe, from submodules or Git LFS.
	filled bool
}

// checkOutTop starts from an earlier task's files, if the device has any, and that gives the same result as starting from none.
func (c *checkout) checkOutTop(ctx context.Context, clone repocache.Clone) error {
	dir, origin := c.layout.onDevice(c.target), c.Origin
	c.reuse = reuse{spares: c.spares, taken: c.device.Trees.Take(c.spares, dir, c.ownFile(builtDir), c.Handover.Follows)}
	err := c.top().checkOut(ctx, ".git", clone, c.Heads, &c.Origin)
	if c.taken != nil && (err != nil || c.taken.Rules != strings.Join(c.rules, "\x00")) && ctx.Err() == nil {
		c.reuse, c.Origin = reuse{spares: c.spares}, origin
		if err = hostfs.RemoveAll(dir); err == nil {
			err = c.top().checkOut(ctx, ".git", clone, c.Heads, &c.Origin)
		}
	}
	// What an unconfined task has started elsewhere, such as a container, can hold its folder and write there long after.
	if err == nil && !c.filled && len(c.Conflicts) == 0 && c.Task.Push == "" && c.Task.Sandbox != proto.SandboxNone {
		c.noted = worktree.Note(dir, c.Start, c.files, c.ownFile("index"), strings.Join(c.rules, "\x00"))
	}
	c.files = nil
	return err
}

// update brings a large tree that was taken to a commit, by writing only what differs. It reports whether it has.
func (c *checkout) update(ctx context.Context, git commits.Git, to proto.CommitID) bool {
	if !c.taken.IsLarge() {
		return false
	}
	edits, err := c.cache.Git.EditsBetween(ctx, c.taken.Commit, to)
	paths := slices.Clone(c.taken.Lacks)
	for _, edit := range edits {
		paths = append(paths, edit.Path, cmp.Or(edit.From, edit.Path))
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	if err != nil || len(paths) > commits.MaxPathspecs || git.Do(ctx, "update-ref", "HEAD", string(to)) != nil {
		return false
	}
	return len(paths) == 0 || git.Do(ctx, append([]string{"--literal-pathspecs", "restore", "--source=HEAD", "--staged", "--worktree", "--"}, paths...)...) == nil
}

// findTouched spares the last draft a look at every file, and the next task another. Nothing of the task may be running.
func (c *checkout) findTouched() {
	if c.noted == nil {
		return
	}
	if paths, known := c.noted.Touched(); known {
		c.touched = append([]string{}, paths...)
	}
}

// ownFile returns a path for the checkout's use, which the task cannot reach.
func (c *checkout) ownFile(name string) string {
	return filepath.Join(c.dir, name+strconv.Itoa(slices.Index(c.checkouts, c)))
}

// PassOn promises the checkouts' files to the next tasks, unless they are kept. The task must have ended, with all
// that it started. What it has compiled goes too if withBuild is set. The caller must call give soon, once no later daemon could need the workspace.
func (ws *Workspace) PassOn(withBuild bool) (give func()) {
	// With several, one may lie inside another, and their locks would need an order.
	if ws.kept || len(ws.checkouts) != 1 || ws.checkouts[0].noted == nil {
		return func() {}
	}
	c := ws.checkouts[0]
	if withBuild && c.environment != "" {
		c.noted.Build = worktree.Build{By: ws.Attempt, Environment: c.environment}
	}
	promised := ws.device.Trees.Promise(c.spares)
	return func() { promised(c.noted, c.ownFile("trash")) }
}
