package attempt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/axcrew/axcrew/agentd/internal/buildcache"
	"github.com/axcrew/axcrew/agentd/internal/kernel"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

// preparedFile holds each checkout's [origin]. An attempt that finds it is resuming, and its folders are no longer to be trusted.
const preparedFile = "prepared.json"

// prepare makes the attempt's folders, and fills them with what it is handed. release undoes it, even after an error.
func (a *Attempt) prepare() error {
	a.locate()
	a.layout = newLayout(a.dir, a.Task.Workspaces)
	if saved, err := os.ReadFile(filepath.Join(a.dir, preparedFile)); err == nil {
		return a.resume(saved)
	}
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
	for _, c := range a.checkouts {
		if err := c.fill(); err != nil {
			return err
		}
	}
	if err := a.receiveArtifacts(); err != nil || !a.Task.IsBuiltInAgent() {
		return err
	}
	return a.savePrepared()
}

// resume takes over what an earlier daemon prepared. It does so even if the attempt
// has been stopped meanwhile, so that its work can still be handed on.
func (a *Attempt) resume(saved []byte) error {
	var origins map[string]origin
	if err := cmp.Or(json.Unmarshal(saved, &origins), a.useCaches(a.saving)); err != nil {
		return err
	}
	for _, c := range a.checkouts {
		c.origin = origins[c.repo.Name]
		if err := c.refill(a.saving); err != nil {
			return err
		}
	}
	if a.resumed = true; !a.suspended { // the last daemon may have died before it could say so
		a.post(proto.Report{Stage: proto.StageResumed})
	}
	return nil
}

func (a *Attempt) savePrepared() error {
	origins := map[string]origin{}
	for _, c := range a.checkouts {
		origins[c.repo.Name] = c.origin
	}
	saved, _ := json.Marshal(origins)
	return pairing.WritePrivate(filepath.Join(a.dir, preparedFile), saved)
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

func (a *Attempt) removeFolders() {
	if a.dir == "" {
		return
	}
	_ = os.Remove(filepath.Join(a.dir, preparedFile)) // first, so that nothing resumes in what a crash leaves of the rest
	for _, dir := range []string{filepath.Join(a.dir, workspaceDir), filepath.Join(a.dir, exchangeDir), a.dir} {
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

// conflicts lists the files that did not merge, by the paths that the task knows them by.
func (a *Attempt) conflicts() (paths []string) {
	for _, c := range a.checkouts {
		for _, file := range c.Conflicts {
			paths = append(paths, c.fromWorkingFolder(file))
		}
	}
	return paths
}

// push sends each repository's merged work to its remote. No code of the task's has run, so git is safe here.
func (a *Attempt) push(result *proto.Result) error {
	if !proto.IsBranch(a.Task.Push) {
		return fmt.Errorf("%.80q is not the name of a branch", a.Task.Push)
	}
	result.Outputs = map[string]string{"branch": a.Task.Push}
	for _, c := range a.checkouts {
		if err := c.remote().Push(a.ctx, commits.Clean(a.layout.onDevice(c.target)), c.Start, a.Task.Push); err != nil {
			return failf(proto.CausePush, "%v", err)
		}
		result.Outputs["commit"] = string(c.Start)
		a.post(proto.Report{Output: fmt.Appendf(nil, "Pushed %s to %s of %s\n", c.Start, a.Task.Push, c.repo.URL)})
	}
	return nil
}
