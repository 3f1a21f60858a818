package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/layer"
	"github.com/axcrew/axcrew/proto"
)

// What a setup leaves is an entry of the cache, with a layer for the home, one for the root if the task has an image, and one for each of the task's own folders.
// Those lie *under* the task's folders, which so hold all its work and none of the setup's, with or without a sandbox.
const homeDir, rootDir = "home", "root"

// A Stage opens the sandbox in which a setup runs.
type Stage func(sandbox.Spec) (sandbox.Remote, error)

// SetUp sees that the device has the result of the task's setup, which later sandboxes then show. If it has not, run
// is called to make it, and must close what it opens. Given is what else the result depends on.
func (ws *Workspace) SetUp(ctx context.Context, given any, run func(Stage) error) error {
	if ws.setup != nil {
		return nil
	}
	key, err := ws.setupKey(given)
	if err != nil {
		return err
	}
	ws.setup, err = ws.device.Cache.Made(ctx, repocache.Recipe{
		Kind: repocache.SetupKind, Key: key,
		Waiting: func() { ws.say("Waiting for another task, which is running the same setup.") },
		Make: func(dir string) error {
			if err := run(func(spec sandbox.Spec) (sandbox.Remote, error) { return ws.openStage(ctx, dir, spec) }); err != nil {
				return err
			}
			return ws.sealSetup(dir)
		},
	})
	if err == nil {
		ws.Hold(ws.setup)
	}
	return err
}

// usualKey serves a setup that names no key, so that no task passes on the dependencies of an earlier commit.
var usualKey = []string{
	"{package.json,package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,bun.lockb,*.lock}",
	"{requirements*.txt,pyproject.toml,setup.py,setup.cfg,Pipfile,environment.yml}",
	"{go.mod,go.sum,go.work,Cargo.toml,Gemfile,composer.json,mix.exs,pom.xml,*.gradle,*.gradle.kts,gradle/libs.versions.toml}",
}

// setupKey is shared only by tasks that share a build cache too, and so already trust what the others leave.
func (ws *Workspace) setupKey(given any) (string, error) {
	globs := ws.Task.Setup.Key
	if len(globs) == 0 {
		globs = usualKey
	}
	names, _, err := ws.matchFiles(globs)
	if err != nil {
		return "", err
	}
	if len(names) == 0 && len(ws.Task.Setup.Key) > 0 {
		ws.say("No file matches the key of this setup, so it runs again only when its script changes.")
	}
	root, err := ws.layout.open(ws.WorkingFolder())
	if err != nil {
		return "", err
	}
	defer root.Close()
	parts := []any{
		given, ws.Task.Setup, ws.Task.Shell, ws.Task.Sandbox == proto.SandboxNone,
		ws.Submitter.Role == proto.RoleCI, ws.Project(), ws.CommandFolder(),
	}
	for _, mount := range ws.layout {
		parts = append(parts, mount.Target)
	}
	for _, c := range ws.checkouts {
		parts = append(parts, c.target, c.repo.URL)
	}
	for _, name := range names {
		parts = append(parts, name, draft.Fingerprint(root, name))
	}
	data, err := json.Marshal(parts)
	return fmt.Sprintf("%x", sha256.Sum256(data)), err
}

// isOwn reports whether a mount is one of the folders that the task works in.
func isOwn(mount sandbox.Mount) bool { return mount.Writable && mount.Target != ExchangeFolder }

// layerIn returns the part of a setup's entry that goes with a mount.
func layerIn(entry string, mount sandbox.Mount) string {
	return filepath.Join(entry, filepath.Base(mount.Source))
}

// openStage shows the task's files, and sends all that is written to dir.
func (ws *Workspace) openStage(ctx context.Context, dir string, spec sandbox.Spec) (sandbox.Remote, error) {
	staged := slices.Clone(ws.layout)
	spec.Home.Source = filepath.Join(dir, homeDir)
	if len(spec.Root.Layers) > 0 {
		spec.Root.Source, spec.Root.Writable, spec.Root.AsRoot = filepath.Join(dir, rootDir), true, true
	}
	err := os.Mkdir(spec.Home.Source, 0o700)
	for i, mount := range staged {
		if isOwn(mount) {
			staged[i].Layers = []string{mount.Source}
		}
		if mount.Writable {
			staged[i].Source = layerIn(dir, mount)
			err = errors.Join(err, os.Mkdir(staged[i].Source, 0o700))
		}
	}
	if err != nil {
		return nil, err
	}
	return ws.openOnDevice(ctx, staged, spec)
}

// sealSetup leaves in dir only what the setup has added, and fails if that holds a secret.
func (ws *Workspace) sealSetup(dir string) error {
	if err := layer.Seal(dir, func(string, fs.FileInfo) error { return nil }); err != nil {
		return err
	}
	for _, mount := range ws.layout {
		var err error
		switch made := layerIn(dir, mount); {
		case isOwn(mount):
			layer.Forget(made)
			err = layer.Subtract(made, mount.Source)
		case mount.Writable:
			err = hostfs.RemoveAll(made)
		}
		if err != nil {
			return err
		}
	}
	if len(proto.SecretsOf(ws.Task.Setup.Env)) == 0 {
		return nil
	}
	return layer.Seal(dir, func(file string, info fs.FileInfo) error {
		name, _ := filepath.Rel(dir, file)
		found, err := ws.secretIn(file, name, info)
		if found != "" {
			return fmt.Errorf("it left %s in %s, where later tasks would find it. Remove that before the script ends", found, filepath.ToSlash(name))
		}
		return err
	})
}

// secretIn names a secret that is in a file, in its name, or in where it leads.
func (ws *Workspace) secretIn(file, name string, info fs.FileInfo) (string, error) {
	target, _ := os.Readlink(file)
	if found := ws.reporter.Secrets.CountText(name + "\n" + target).Beyond(nil); found != "" || !info.Mode().IsRegular() {
		return found, nil
	}
	content, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer content.Close()
	counts, err := ws.reporter.Secrets.Count(content, info.Size())
	counts.ExcuseFormats() // Dependencies come with such test files, and none of this leaves the device.
	return counts.Beyond(nil), err
}

// onSetup returns the layout with the result of the task's setup under it, if there is one, and does the same for spec's home and root.
func (ws *Workspace) onSetup(spec *sandbox.Spec) (layout, error) {
	if ws.setup == nil {
		return ws.layout, nil
	}
	spec.Home.Layers = []string{filepath.Join(ws.setup.Dir, homeDir)}
	if root := filepath.Join(ws.setup.Dir, rootDir); layer.Whole(root) {
		spec.Root.Layers = []string{root}
	} else if len(spec.Root.Layers) > 0 {
		spec.Root.Layers = append([]string{root}, spec.Root.Layers...)
	}
	ws.repeatIgnores()
	layered := slices.Clone(ws.layout)
	for i, mount := range layered {
		below := layerIn(ws.setup.Dir, mount)
		if !isOwn(mount) || isEmpty(below) {
			continue
		}
		layered[i].Layers = []string{below}
		// Delegated work is merged in from another sandbox, and an overlay would not notice that.
		if ws.Task.Delegate != nil {
			if err := layer.Underlay(mount.Source, layered[i].Layers); err != nil {
				return nil, err
			}
		}
	}
	return layered, nil
}

// repeatIgnores copies the .gitignore of each folder that the setup has made at the top of a checkout, if that ignores
// all the folder, as a virtualenv's does. Commits are made without the layer, and would take in what the task adds there.
func (ws *Workspace) repeatIgnores() {
	for _, c := range ws.checkouts {
		mount, rest := ws.layout.find(c.target)
		own, err := ws.layout.open(c.target)
		if err != nil {
			continue
		}
		made, err := os.OpenRoot(layerIn(ws.setup.Dir, mount))
		if err == nil {
			folders, _ := fs.ReadDir(made.FS(), rest)
			for _, folder := range folders {
				name := path.Join(folder.Name(), ".gitignore")
				rules, _ := made.ReadFile(path.Join(rest, name))
				if slices.Contains(strings.Fields(string(rules)), "*") && own.Mkdir(folder.Name(), 0o755) == nil {
					_ = own.WriteFile(name, rules, 0o644) // At worst, more is handed on.
				}
			}
			_ = made.Close()
		}
		_ = own.Close()
	}
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

// fromSetup returns a test for the files in one of the task's folders that are there only as copies of what its setup left.
func (ws *Workspace) fromSetup(root *os.Root, target string) func(name string) bool {
	var copies layer.Copies
	mount, rest := ws.layout.find(target)
	if ws.Task.Setup != nil {
		copies = layer.CopiesIn(mount.Source)
	}
	return func(name string) bool {
		if len(copies) == 0 {
			return false
		}
		info, err := root.Lstat(name)
		return err == nil && copies.Has(path.Join(rest, name), info)
	}
}
