package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// survey is how a tree differs from when it was noted. It has paths in the tree.
type survey struct {
	mu sync.Mutex
	// written has what is new or changed, and gone what is missing. A folder stands for all that is in it.
	written, gone []string
	// entered has the noted folders whose entries or attributes may have changed.
	entered []string
}

func (s *survey) add(list *[]string, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, name)
}

// Touched returns the paths outside which git would find no change, in no order. They are not known if the task has
// changed git's own folder. Otherwise git runs no program of the task's, and from now on nothing may write to the tree.
func (t *Tree) Touched() (paths []string, known bool) {
	if !t.gitIsUntouched() || t.look() != nil {
		return nil, false
	}
	return slices.DeleteFunc(slices.Concat(t.found.written, t.found.gone), func(name string) bool { return name == gitDir }), true
}

// gitIsUntouched leaves out the objects, where the daemon itself writes.
func (t *Tree) gitIsUntouched() bool {
	top := filepath.Join(t.dir, gitDir)
	return filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && file == filepath.Join(top, "objects") {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err != nil || t.isNew(info) {
			return fs.ErrInvalid
		}
		return nil
	}) == nil
}

func (t *Tree) isNew(info fs.FileInfo) bool { return !changeTime(info).Before(t.noted) }

// look sets t.found, unless it has before. It changes nothing.
func (t *Tree) look() error {
	if t.found != nil {
		return nil
	}
	top, err := os.Lstat(t.dir)
	if err != nil || !t.folders["."].is(top) {
		return errors.New("the task has replaced its checkout")
	}
	var (
		g     errgroup.Group
		found survey
	)
	g.SetLimit(runtime.GOMAXPROCS(0) - 1)
	if err := errors.Join(t.lookIn(&g, &found, ".", top), g.Wait()); err != nil {
		return err
	}
	t.found = &found
	return nil
}

func (t *Tree) lookIn(g *errgroup.Group, found *survey, dir string, own fs.FileInfo) error {
	entries, err := list(filepath.Join(t.dir, dir))
	if t.isNew(own) {
		found.add(&found.entered, dir)
		for _, name := range t.folders[dir].lacking(entries) {
			found.add(&found.gone, path.Join(dir, name))
		}
	}
	for _, entry := range entries {
		if !entry.IsDir() && !t.isNew(entry) {
			continue
		}
		name := path.Join(dir, entry.Name())
		inner := func() error { return t.lookIn(g, found, name, entry) }
		if !t.folders[name].is(entry) {
			found.add(&found.written, name)
		} else if !g.TryGo(inner) {
			err = errors.Join(err, inner())
		}
	}
	return err
}

// list spares the sorting that os.ReadDir does.
func list(dir string) ([]fs.FileInfo, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdir(-1)
}

// folder is one that the daemon has made.
type folder struct {
	info  fs.FileInfo
	names []string
}

// is reports whether something is this folder, with the same mode. The folder may be nil.
func (f *folder) is(now fs.FileInfo) bool {
	return f != nil && os.SameFile(f.info, now) && f.info.Mode() == now.Mode()
}

// lacking returns the names that it had, and that are not among some entries.
func (f *folder) lacking(entries []fs.FileInfo) []string {
	has := make(map[string]bool, len(entries))
	for _, entry := range entries {
		has[entry.Name()] = true
	}
	return slices.DeleteFunc(slices.Clone(f.names), func(name string) bool { return has[name] })
}
