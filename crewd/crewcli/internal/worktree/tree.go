package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
)

// tree is a work tree. Its paths are slash-separated, and relative to its top.
type tree struct {
	git  commits.Git
	root *os.Root
	// owners are by their prefix.
	owners map[string]*repository
	// indexes counts those that have been made in the scratch folder.
	indexes int
	// notes is a folder in git's own, which says what was last applied of each piece of work.
	notes string
	// scratch is a folder at the top, where a rename can reach every file. It is kept if it has the only copy of any.
	scratch     string
	keepScratch bool
	// listings has the type of each entry of the folders that have been read.
	listings map[string]map[string]fs.FileMode
}

func open(ctx context.Context, dir string) (*tree, error) {
	top, err := commits.Own(dir).Text(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	t := &tree{listings: map[string]map[string]fs.FileMode{}}
	t.git = plain(commits.Own(top))
	t.owners = map[string]*repository{"": {git: t.git}}
	if t.notes, err = t.git.Text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "axcrew-applied"); err != nil {
		return nil, err
	}
	if t.root, err = os.OpenRoot(top); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(top, ".axcrew-apply-")
	if err != nil {
		return nil, errors.Join(err, t.root.Close())
	}
	t.scratch = filepath.Base(scratch)
	return t, nil
}

// plain turns off the settings with which git would refuse a file, or not look at it.
func plain(git commits.Git) commits.Git {
	return git.Config("core.splitIndex", "false", "core.safecrlf", "false", "core.fsmonitor", "false", "core.sparseCheckout", "false", "core.ignoreStat", "false")
}

func (t *tree) close() {
	if !t.keepScratch {
		_ = t.root.RemoveAll(t.scratch)
	}
	_ = t.root.Close()
}

// withIndex returns git with a new index, in place of the user's.
func (t *tree) withIndex(of *repository) commits.Git {
	t.indexes++
	return of.git.Env("GIT_INDEX_FILE=" + filepath.Join(t.root.Name(), t.scratch, "index-"+strconv.Itoa(t.indexes)))
}

// hasFile reports whether there is a file or a link of exactly this name, and with no link on the way to it.
func (t *tree) hasFile(name string) bool {
	kind, found := t.typeOf(name)
	return found && (kind.IsRegular() || kind == fs.ModeSymlink)
}

// typeOf goes by listings, since a file system that ignores case would answer for another name too.
func (t *tree) typeOf(name string) (fs.FileMode, bool) {
	dir := path.Dir(name)
	if t.listings[dir] == nil {
		t.listings[dir] = map[string]fs.FileMode{}
		if t.isFolder(dir) {
			entries, _ := fs.ReadDir(t.root.FS(), dir) // What cannot be read counts as changed, or cannot be written.
			for _, entry := range entries {
				t.listings[dir][entry.Name()] = entry.Type()
			}
		}
	}
	kind, found := t.listings[dir][path.Base(name)]
	return kind, found
}

func (t *tree) isFolder(name string) bool {
	if name == "." {
		return true
	}
	kind, _ := t.typeOf(name)
	return kind.IsDir()
}

// write brings some files to their results. Git first writes them all aside, so that only renames are left, which can be undone.
func (t *tree) write(ctx context.Context, files map[string]*file, paths []string) error {
	fresh := t.scratch + "/new/"
	for owner, names := range byOwner(files, paths) {
		results := map[string]commits.Version{}
		for _, name := range names {
			if result := files[owner.prefix+name].result; result.Exists() {
				results[name] = result
			}
		}
		// Git leaves out of an index the paths that are not safe to write, such as those into .git.
		git := t.withIndex(owner)
		if err := git.Set(ctx, results); err != nil {
			return err
		}
		if err := git.Do(ctx, "checkout-index", "--all", "--prefix="+filepath.ToSlash(t.root.Name())+"/"+fresh+owner.prefix); err != nil {
			return fmt.Errorf("nothing was applied: %w", err)
		}
	}
	var m moves
	err := m.make(t, files, paths, fresh)
	if err == nil {
		return nil
	}
	if stuck := m.undo(); stuck != nil {
		t.keepScratch = true
		return fmt.Errorf("%w, and some files could not be put back: %w\nYours are in %s", err, stuck, filepath.Join(t.root.Name(), t.scratch))
	}
	if _, inTheWay := errors.AsType[*ChangedError](err); inTheWay {
		return err
	}
	return fmt.Errorf("nothing was applied: %w", err)
}

// moves has what undoes each step so far.
type moves []func() error

func (m *moves) make(t *tree, files map[string]*file, paths []string, fresh string) error {
	for i, name := range paths {
		if !files[name].current.Exists() {
			continue
		}
		if err := m.rename(t.root, name, t.scratch+"/"+strconv.Itoa(i)+path.Ext(name)); err != nil {
			return err
		}
	}
	for _, name := range paths {
		if f := files[name]; f.current.Exists() && !f.result.Exists() {
			m.prune(t.root, path.Dir(name))
		}
	}
	var inTheWay []string
	for _, name := range paths {
		if !files[name].result.Exists() {
			continue
		}
		if _, err := t.root.Lstat(fresh + name); err != nil {
			return fmt.Errorf("git will not write %s", name)
		}
		obstacle, err := m.makeWay(t.root, name)
		if obstacle != "" {
			inTheWay = append(inTheWay, obstacle)
		} else if err == nil {
			err = m.rename(t.root, fresh+name, name)
		}
		if err != nil {
			return err
		}
	}
	if len(inTheWay) > 0 {
		return &ChangedError{slices.Compact(inTheWay)}
	}
	return nil
}

func (m *moves) rename(root *os.Root, from, to string) error {
	err := root.Rename(from, to)
	if err == nil {
		*m = append(*m, func() error { return root.Rename(to, from) })
	}
	return err
}

// prune removes a folder, and those above it, as far as they are empty.
func (m *moves) prune(root *os.Root, dir string) {
	info, err := root.Lstat(dir)
	if dir != "." && err == nil && root.Remove(dir) == nil {
		*m = append(*m, func() error { return root.Mkdir(dir, info.Mode().Perm()) })
		m.prune(root, path.Dir(dir))
	}
}

// makeWay makes the folders that a new file needs, or returns what stands where one of them, or the file, should be.
func (m *moves) makeWay(root *os.Root, name string) (obstacle string, err error) {
	parts := strings.Split(name, "/")
	for i := range parts {
		step := path.Join(parts[:i+1]...)
		info, err := root.Lstat(step)
		switch {
		case err == nil && (step == name || !info.IsDir()):
			return step, nil
		case err == nil:
		case !errors.Is(err, fs.ErrNotExist):
			return "", err
		case step != name:
			if err := root.Mkdir(step, 0o777); err != nil {
				return "", err
			}
			*m = append(*m, func() error { return root.Remove(step) })
		}
	}
	return "", nil
}

func (m *moves) undo() (err error) {
	for _, step := range slices.Backward(*m) {
		err = errors.Join(err, step())
	}
	return err
}
