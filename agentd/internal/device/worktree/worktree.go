// Package worktree lets a checkout start from the files of an earlier one, so that git writes only those that differ.
//
// Nothing that a task wrote is passed on. A file stays only if its change time, which no program can set, is from
// before the task began, and each folder above it is still the one that the daemon made there.
package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

const gitDir = ".git"

// Tree is a work tree as the daemon checked it out.
type Tree struct {
	// Rules stands for all but the commit that decides what git writes, such as the attributes.
	Rules string

	dir string
	// index is a copy of git's, which no task can reach. It was made at noted, by the disk's clock.
	index string
	noted time.Time
	// folders are by their paths in dir.
	folders map[string]fs.FileInfo
}

// Note records a work tree that no task has touched, and saves its index as a new file. It returns nil if the tree cannot be used again.
func Note(dir, index, rules string) *Tree {
	t := &Tree{Rules: rules, dir: dir, index: index, folders: map[string]fs.FileInfo{}}
	if !keepsChangeTimes(dir) || t.noteFolder(".") != nil || copyIndex(filepath.Join(dir, gitDir, "index"), index) != nil {
		return nil
	}
	info, err := os.Lstat(index)
	if err != nil {
		return nil
	}
	t.noted = changeTime(info)
	return t
}

func (t *Tree) noteFolder(name string) (err error) {
	if t.folders[name], err = os.Lstat(filepath.Join(t.dir, name)); err != nil {
		return err
	}
	entries, err := list(filepath.Join(t.dir, name))
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != gitDir {
			err = errors.Join(err, t.noteFolder(filepath.Join(name, entry.Name())))
		}
	}
	return err
}

// list spares the sorting that os.ReadDir does.
func list(dir string) ([]fs.DirEntry, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}

// copyIndex keeps its date, by which git knows which entries to doubt.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o644), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// scrub moves all that a task has touched to trash, a new folder. Nothing may be writing to the tree.
func (t *Tree) scrub(trash string) error {
	if err := os.Mkdir(trash, 0o700); err != nil {
		return err
	}
	if info, err := os.Lstat(t.dir); err != nil || !t.restoreFolder(".", info) {
		return errors.New("the task has replaced its checkout")
	}
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	err := t.scrubFolder(&g, ".", trash)
	return errors.Join(err, g.Wait())
}

func (t *Tree) scrubFolder(g *errgroup.Group, folder, trash string) error {
	root, err := os.OpenRoot(filepath.Join(t.dir, folder))
	if err != nil {
		return err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), ".")
	for i := 0; i < len(entries) && err == nil; i++ {
		var info fs.FileInfo
		if info, err = entries[i].Info(); err != nil {
			break
		}
		switch name := filepath.Join(folder, info.Name()); {
		case info.IsDir() && t.restoreFolder(name, info):
			inner := func() error { return t.scrubFolder(g, name, trash) }
			if !g.TryGo(inner) {
				err = inner()
			}
		case info.IsDir():
			err = discard(filepath.Join(t.dir, name), trash)
		case !changeTime(info).Before(t.noted):
			err = root.Remove(info.Name())
		}
	}
	return err
}

// restoreFolder reports whether a folder is the one that was noted there, and has the same mode and attributes again.
func (t *Tree) restoreFolder(name string, now fs.FileInfo) bool {
	noted, dir := t.folders[name], filepath.Join(t.dir, name)
	if noted == nil || !now.IsDir() || !os.SameFile(noted, now) {
		return false
	}
	return changeTime(now).Before(t.noted) || os.Chmod(dir, noted.Mode()) == nil && removeAttributes(dir)
}

// discard takes no longer for a large folder than for a small one.
func discard(dir, trash string) error {
	place, err := os.MkdirTemp(trash, "")
	if err == nil && os.Rename(dir, filepath.Join(place, "folder")) == nil {
		return nil
	}
	return errors.Join(os.Chmod(dir, 0o700), hostfs.RemoveAll(dir))
}

// Adopt gives the tree's index to the repository that has been made in it, which so knows what files it has.
func (t *Tree) Adopt() error { return os.Rename(t.index, filepath.Join(t.dir, gitDir, "index")) }
