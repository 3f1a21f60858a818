package attempt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/axcrew/axcrew/agentd/internal/draft"

	"github.com/axcrew/axcrew/agentd/internal/buildcache"
	"github.com/axcrew/axcrew/agentd/internal/kernel"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

// setUp gets all that the task needs. release undoes it, even after an error.
func (a *Attempt) setUp() (err error) {
	if err := a.checkAllowed(); err != nil {
		return err
	}
	if a.grant, err = a.readGrant(); err != nil {
		return err
	}
	if a.secrets, err = a.readSecrets(); err != nil {
		return err
	}
	a.layout = newLayout(a.dir, a.Task.Workspaces)
	if a.resumed {
		return a.resume()
	}
	return a.prepare()
}

// prepare makes the attempt's folders, and fills them with what it is handed.
func (a *Attempt) prepare() error {
	// A session that went on in a fresh checkout would report work that is not there.
	if kernel.Sessions(a.device.Config).Has(Slug(a.Attempt)) {
		return failf(proto.CauseUnknown, "outcome unknown: %s stopped, and no longer has the task's workspace", a.device.Name)
	}
	if err := a.makeFolders(); err != nil {
		return err
	}
	if err := a.useCaches(a.ctx); err != nil {
		return err
	}
	origins := map[string]draft.Origin{}
	for _, c := range a.checkouts {
		if err := c.fill(); err != nil {
			return err
		}
		origins[c.repo.Name] = c.Origin
	}
	if conflicts := a.conflicts(); len(conflicts) > 0 && !a.Task.IsAgent() {
		return failf(proto.CauseConflict, "the work of its needs conflicts in %s", commits.Some(conflicts))
	}
	if err := a.receiveArtifacts(); err != nil {
		return err
	}
	fingerprints, err := a.takeFingerprints()
	if err != nil {
		return err
	}
	a.record.set(func(r *record) { r.Origins, r.Fingerprints = origins, fingerprints })
	if !a.leavesWork() && !a.Task.IsBuiltInAgent() {
		return nil
	}
	return a.record.save(func(r *record) { r.Phase = working })
}

// resume takes over what an earlier daemon prepared. It does so even if the attempt
// has been stopped meanwhile, so that its work can still be handed on.
func (a *Attempt) resume() error {
	saved := a.record.get()
	if err := a.useCaches(a.serving); err != nil {
		return err
	}
	for _, c := range a.checkouts {
		c.Origin = saved.Origins[c.repo.Name]
		if err := c.refill(a.serving); err != nil {
			return err
		}
	}
	if saved.Phase != suspended { // the last daemon may have died before it could say so
		a.post(proto.Report{Stage: proto.StageResumed})
	}
	return nil
}

func (a *Attempt) makeFolders() error {
	err := os.Mkdir(a.dir, 0o700)
	if errors.Is(err, fs.ErrExist) { // an earlier daemon got part of the way
		err = errors.Join(hostfs.RemoveAll(a.dir), os.Mkdir(a.dir, 0o700))
	}
	for _, mount := range a.layout {
		err = errors.Join(err, os.Mkdir(mount.Source, 0o700))
	}
	for _, w := range a.Task.Workspaces {
		err = errors.Join(err, os.MkdirAll(a.layout.onDevice(w.Path), 0o755))
	}
	return err
}

// removeFolders leaves only what the task wrote, if that is kept, and otherwise nothing.
func (a *Attempt) removeFolders() {
	dirs := []string{filepath.Join(a.dir, workspaceDir), filepath.Join(a.dir, exchangeDir), a.dir}
	if a.kept {
		dirs = []string{filepath.Join(a.dir, buildsDir), filepath.Join(a.dir, exchangeDir)}
	}
	for _, dir := range dirs {
		_ = hostfs.RemoveAll(dir) // the next start of the device tries again
	}
}

// useCaches finds the cache of each repository, and adds those to the layout.
func (a *Attempt) useCaches(ctx context.Context) error {
	if a.Handover == nil {
		return nil
	}
	for _, w := range a.Task.Workspaces {
		for _, placed := range w.Checkouts {
			n := len(a.checkouts)
			if n >= len(a.Handover.Repos) {
				return fmt.Errorf("the gateway did not describe the repository %s", placed.Repo)
			}
			c := &checkout{Attempt: a, repo: a.Handover.Repos[n], target: path.Join(w.Path, placed.Dir), objects: "/ax/git/" + strconv.Itoa(n)}
			var err error
			if c.cache, err = a.device.Cache.Repo(ctx, c.repo, a.Submitter.Token); err != nil {
				return err
			}
			a.checkouts, a.cached = append(a.checkouts, c), append(a.cached, c.cache.Entry)
			a.layout = append(a.layout, sandbox.Mount{Source: c.cache.Objects(), Target: c.objects})
		}
	}
	if len(a.checkouts) == 0 {
		return nil
	}
	var err error
	a.builds, err = buildcache.Open(a.device.Cache, a.checkouts[0].repo, a.Submitter.Role, filepath.Join(a.dir, buildsDir))
	return err
}

func (a *Attempt) release() {
	if a.builds != nil {
		a.builds.Close()
	}
	for _, entry := range a.cached {
		entry.Release()
	}
}

// inTask opens a folder that the task has written to. No link leads out of the mount that holds it.
func (a *Attempt) inTask(target string) (*os.Root, error) {
	mount, rest := a.layout.find(target)
	root, err := os.OpenRoot(mount.Source)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenRoot(rest)
}
