// Package workspace holds an attempt's files: it checks out what the task starts from, looks at what it has changed, and hands that on.
package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/buildcache"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/transfer"
	"github.com/axcrew/axcrew/agentd/internal/device/worktree"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// Device is what workspaces need of the device that they are on.
type Device struct {
	Name      string
	Sandboxes sandbox.Backend
	// Dir has a folder for each attempt.
	Dir    string
	Blanks Blanks
	Cache  *repocache.Cache
	Trees  *worktree.Pool
	Reach  repocache.Reach
	// Transfers has no token yet.
	Transfers transfer.Client
	// MakeRoom frees what disk space it can, so that work can be handed on. It returns once it has.
	MakeRoom func()
}

// Workspace is the folders of one attempt.
type Workspace struct {
	*proto.Assignment
	// Credentials has the values of the secrets that its repositories name.
	Credentials map[proto.SecretRef]string

	device   *Device
	dir      string
	reporter *report.Reporter
	layout   layout

	checkouts []*checkout
	builds    *buildcache.Cache
	setup     *repocache.Entry
	// held has the other entries of the cache that it uses.
	held         []*repocache.Entry
	fingerprints map[string]string
	// kept is whether it stays on the device, with work that was not handed on.
	kept bool
	// untold is the record that says so, until the gateway has it.
	untold *proto.Work
}

// Start is what a workspace held before its task ran. A later daemon resumes it with that.
type Start struct {
	Origins map[string]draft.Origin `json:"origins,omitempty"`
	// Fingerprints has those of the protected and the conflicting files, by the task's path.
	Fingerprints map[string]string `json:"fingerprints,omitempty"`
}

// New touches no file. Prepare or Resume comes next, and Release last, even after an error.
func New(device *Device, dir string, assignment *proto.Assignment, reporter *report.Reporter) *Workspace {
	return &Workspace{Assignment: assignment, device: device, dir: dir, reporter: reporter, layout: newLayout(dir, assignment.Task.Workspaces)}
}

// Prepare makes the folders, and fills them with what the task is handed.
func (ws *Workspace) Prepare(ctx context.Context) (start Start, err error) {
	if err := ws.makeFolders(); err != nil {
		return start, err
	}
	if err := ws.useCaches(ctx); err != nil {
		return start, err
	}
	for _, c := range ws.checkouts {
		if err := c.fillFirst(ctx); err != nil {
			return start, err
		}
	}
	if conflicts := ws.conflicts(); len(conflicts) > 0 && !ws.Task.IsAgent() {
		return start, report.Failf(proto.CauseConflict, "the work of its needs conflicts in %s", commits.Some(conflicts))
	}
	if err := ws.receiveArtifacts(ctx); err != nil {
		return start, err
	}
	if ws.Task.IsAgent() {
		err = ws.readyForAgent(ctx)
	}
	start = Start{Origins: map[string]draft.Origin{}, Fingerprints: ws.fingerprints}
	for _, c := range ws.checkouts {
		start.Origins[c.repo.Name] = c.Origin
	}
	return start, err
}

// Resume takes over what an earlier daemon prepared.
func (ws *Workspace) Resume(ctx context.Context, start Start) error {
	ws.fingerprints = start.Fingerprints
	if err := ws.useCaches(ctx); err != nil {
		return err
	}
	for _, c := range ws.checkouts {
		c.Origin = start.Origins[c.repo.Name]
		if err := c.refill(ctx); err != nil {
			return err
		}
	}
	return nil
}

// useCaches finds the cache of each repository, and adds those to the layout.
func (ws *Workspace) useCaches(ctx context.Context) error {
	if ws.Handover == nil {
		return nil
	}
	for _, w := range ws.Task.Workspaces {
		for _, placed := range w.Checkouts {
			n := len(ws.checkouts)
			if n >= len(ws.Handover.Repos) {
				return fmt.Errorf("the gateway did not describe the repository %s", placed.Repo)
			}
			c := &checkout{Workspace: ws, repo: ws.Handover.Repos[n], target: path.Join(w.Path, placed.Dir), objects: path.Join(cacheTarget, strconv.Itoa(n), "objects")}
			var err error
			if c.cache, err = ws.device.Cache.Repo(ctx, c.repo, ws.Submitter); err != nil {
				return err
			}
			if c.spares, err = ws.device.Cache.Trees(c.repo, ws.Submitter.Role); err != nil {
				c.cache.Release()
				return err
			}
			ws.checkouts = append(ws.checkouts, c)
			ws.layout = append(ws.layout, sandbox.Mount{Source: c.cache.Dir, Target: path.Dir(c.objects)})
		}
	}
	if len(ws.checkouts) == 0 {
		return nil
	}
	var err error
	ws.builds, err = buildcache.Open(ws.device.Cache, ws.checkouts[0].repo, ws.Submitter.Role, filepath.Join(ws.dir, buildsDir))
	return err
}

// Hold takes over a use of an entry of the cache, which then ends with Release.
func (ws *Workspace) Hold(entry *repocache.Entry) { ws.held = append(ws.held, entry) }

// NewScratch makes an empty folder that the task does not see, and that goes with the workspace.
func (ws *Workspace) NewScratch() (string, error) { return os.MkdirTemp(ws.dir, "scratch") }

// Release ends its use of the caches.
func (ws *Workspace) Release() {
	if ws.builds != nil {
		ws.builds.Close()
	}
	for _, entry := range ws.held {
		entry.Release()
	}
	for _, c := range ws.checkouts {
		c.cache.Release()
		c.spares.Release()
	}
}

// ShareBuilds lets later tasks use what this one has added to its build cache.
func (ws *Workspace) ShareBuilds() {
	if ws.builds != nil {
		ws.builds.Share()
	}
}

// Project is the same for the tasks that share a build cache, and so already trust what the others leave.
func (ws *Workspace) Project() string {
	if ws.builds == nil {
		return ""
	}
	return ws.builds.Project()
}
