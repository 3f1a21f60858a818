package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
)

// ContinueBuild lets a command go on from what one of its needs has built on this device, with the same
// image, setup and variables, and lets its own dependants do the same. It comes after SetUp, and before any sandbox opens.
func (ws *Workspace) ContinueBuild(ctx context.Context, image []string) error {
	if len(ws.checkouts) != 1 || ws.checkouts[0].noted == nil || ws.checkouts[0].environment != "" {
		return nil
	}
	c, parts := ws.checkouts[0], []any{image, ws.Task.Env, ws.Task.Sandbox, ws.checkouts[0].target}
	if ws.setup != nil {
		parts = append(parts, ws.setup.Dir)
	}
	environment, err := json.Marshal(parts)
	c.environment = string(environment)
	if err != nil || c.taken == nil || c.taken.Build.Environment != c.environment || !slices.Contains(ws.Handover.Follows, c.taken.Build.By) {
		return err
	}
	left, err := os.OpenRoot(c.ownFile(builtDir))
	if err != nil {
		return err
	}
	defer left.Close()
	tree, err := c.layout.open(c.target)
	if err != nil {
		return err
	}
	defer tree.Close()
	if err := (rebuild{c.ownGit(), left, tree}).restore(ctx, []string{"."}); err != nil {
		return err
	}
	return c.ownGit().Do(ctx, "update-index", "-q", "--refresh") // for the files' new times
}

// rebuild makes a fresh checkout look to a build tool as the last task left it.
type rebuild struct {
	git commits.Git
	// left has all that the last task wrote, and tree is the checkout.
	left, tree *os.Root
}

// restore goes through some folders of left, and then those inside them. It follows no link in either root.
func (r rebuild) restore(ctx context.Context, folders []string) error {
	var inner, absent []string
	for _, folder := range folders {
		entries, _ := fs.ReadDir(r.left.FS(), folder) // What the task has made unreadable is built again.
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			switch own, err := r.tree.Lstat(name); {
			case entry.Name() == ".git":
			case err != nil && entry.IsDir():
				absent = append(absent, "./"+name+"/")
			case err != nil:
				absent = append(absent, "./"+name)
			case own.IsDir() && entry.IsDir():
				inner = append(inner, name)
			case own.Mode().IsRegular() && entry.Type().IsRegular():
				r.keepTime(name)
			}
		}
	}
	unignored, err := r.moveIgnored(ctx, absent)
	if inner = append(inner, unignored...); err != nil || len(inner) == 0 {
		return err
	}
	return r.restore(ctx, inner)
}

// keepTime gives a file the time that it had, if it is the same file. Otherwise it stays newer than all that was built.
func (r rebuild) keepTime(name string) {
	if info, err := r.left.Lstat(name); err == nil && draft.Fingerprint(r.left, name) == draft.Fingerprint(r.tree, name) {
		_ = r.tree.Chtimes(name, time.Time{}, info.ModTime())
	}
}

// moveIgnored takes paths as git would have them, and returns the folders among them that it does not ignore.
func (r rebuild) moveIgnored(ctx context.Context, paths []string) (folders []string, _ error) {
	if len(paths) == 0 {
		return nil, nil
	}
	ignored, err := commits.Given(r.git, paths, "\x00").List(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if commits.Refused(err) { // none is
		err = nil
	}
	for _, name := range paths {
		if len(ignored) > 0 && ignored[0] == name {
			ignored, name = ignored[1:], path.Clean(name)
			err = errors.Join(err, r.tree.MkdirAll(path.Dir(name), 0o755), os.Rename(filepath.Join(r.left.Name(), name), filepath.Join(r.tree.Name(), name)))
		} else if name[len(name)-1] == '/' {
			folders = append(folders, path.Clean(name))
		}
	}
	return folders, err
}
