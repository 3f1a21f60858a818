package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// survey is how a tree differs from when it was noted. It has paths in the tree.
type survey struct {
	// written has what is new or changed, and gone what is missing. A folder stands for all that is in it.
	written, gone []string
	// entered has the noted folders whose entries or attributes may have changed.
	entered []string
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
	parts, level := make([]survey, runtime.GOMAXPROCS(0)), []visit{{".", t.isNew(top)}}
	for len(level) > 0 { // A folder is listed only once all above it are known to be the daemon's.
		var (
			g     errgroup.Group
			taken atomic.Int64
			inner = make([][]visit, len(level))
		)
		for i := range parts {
			g.Go(func() (err error) {
				for n := int(taken.Add(1)); n <= len(level) && err == nil; n = int(taken.Add(1)) {
					inner[n-1], err = t.lookIn(level[n-1], &parts[i])
				}
				return err
			})
		}
		if err := g.Wait(); err != nil {
			return err
		}
		level = slices.Concat(inner...)
	}
	t.found = &survey{}
	for _, part := range parts {
		*t.found = survey{append(t.found.written, part.written...), append(t.found.gone, part.gone...), append(t.found.entered, part.entered...)}
	}
	return nil
}

// visit is a noted folder that is still in its place.
type visit struct {
	dir     string
	changed bool
}

// lookIn adds to found what has changed in a folder, and returns those inside it.
func (t *Tree) lookIn(v visit, found *survey) (inner []visit, _ error) {
	entries, err := list(filepath.Join(t.dir, v.dir))
	if v.changed {
		found.entered = append(found.entered, v.dir)
		for _, name := range t.folders[v.dir].lacking(entries) {
			found.gone = append(found.gone, path.Join(v.dir, name))
		}
	}
	for _, entry := range entries {
		if !entry.IsDir() && !t.isNew(entry) {
			continue
		}
		if name := path.Join(v.dir, entry.Name()); t.folders[name].is(entry) {
			inner = append(inner, visit{name, t.isNew(entry)})
		} else {
			found.written = append(found.written, name)
		}
	}
	return inner, err
}

// list spares the sorting that os.ReadDir does.
func list(dir string) ([]fs.FileInfo, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0) // which spares Go four calls to set that flag and clear it
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdir(-1)
}

// folder is one that the daemon has made.
type folder struct {
	info   fs.FileInfo
	names  []string
	sorted bool
}

// is reports whether something is this folder, with the same mode. The folder may be nil.
func (f *folder) is(now fs.FileInfo) bool {
	return f != nil && os.SameFile(f.info, now) && f.info.Mode() == now.Mode()
}

// has reports whether it had an entry. Git lists a folder as if its name ended in a slash, so names is not quite in order.
func (f *folder) has(name string) bool {
	if !f.sorted {
		slices.Sort(f.names)
		f.sorted = true
	}
	_, found := slices.BinarySearch(f.names, name)
	return found
}

// lacking returns the names that it had, and that are not among some entries.
func (f *folder) lacking(entries []fs.FileInfo) []string {
	has := make(map[string]bool, len(entries))
	for _, entry := range entries {
		has[entry.Name()] = true
	}
	return slices.DeleteFunc(slices.Clone(f.names), func(name string) bool { return has[name] })
}
