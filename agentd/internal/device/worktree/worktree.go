// Package worktree lets a checkout start from the files of an earlier one, so that git writes only those that differ.
//
// Nothing that a task wrote stays in the tree. A file stays only if its change time, which no program can set, is from
// before the task began, and each folder above it is still the one that the daemon made there.
package worktree

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

const gitDir = ".git"

// Tree is a work tree as the daemon checked it out.
type Tree struct {
	// Rules stands for all but the commit that decides what git writes, such as the attributes.
	Rules string
	// Commit is what it was checked out at. Once a task has used it, it has all of that but the paths in Lacks.
	Commit proto.CommitID
	Lacks  []string
	// Build is zero unless the last task has left one, which [Pool.Take] hands over beside the tree.
	Build Build

	dir string
	// index is a copy of git's, which no task can reach. It was made at noted, by the disk's clock.
	index string
	noted time.Time
	files int
	// folders are by their paths in dir.
	folders map[string]*folder
	// found is what the task has done, once that has been looked at.
	found *survey
}

// Note records a work tree that no task has touched, and saves its index, which lists files, as a new file.
// It returns nil if the tree cannot be used again.
func Note(dir string, commit proto.CommitID, files []string, index, rules string) *Tree {
	t := &Tree{Rules: rules, Commit: commit, dir: dir, files: len(files), index: index, folders: map[string]*folder{}}
	if !keepsChangeTimes(dir) || t.noteFolders(files) != nil || copyIndex(filepath.Join(dir, gitDir, "index"), index) != nil {
		return nil
	}
	info, err := os.Lstat(index)
	if err != nil {
		return nil
	}
	t.noted = changeTime(info)
	return t
}

func (t *Tree) noteFolders(files []string) error {
	top, err := os.Lstat(t.dir)
	t.folders["."] = &folder{info: top}
	for i := 0; i < len(files) && err == nil; i++ {
		err = t.noteEntry(files[i])
	}
	return err
}

// noteEntry lists a file or a folder in the one above it, which it notes first if need be.
func (t *Tree) noteEntry(name string) error {
	dir, slash := ".", strings.LastIndexByte(name, '/')
	if slash >= 0 {
		dir = name[:slash]
	}
	above := t.folders[dir]
	if above == nil {
		info, err := os.Lstat(filepath.Join(t.dir, dir))
		if err = errors.Join(err, t.noteEntry(dir)); err != nil {
			return err
		}
		above = &folder{info: info}
		t.folders[dir] = above
	}
	above.names = append(above.names, name[slash+1:])
	return nil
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

// scrub moves all that a task has touched to the same paths in trash, a new folder. Nothing may be writing to the tree.
func (t *Tree) scrub(trash string) error {
	if err := errors.Join(os.Mkdir(trash, 0o700), t.look()); err != nil {
		return err
	}
	t.Lacks = t.found.gone
	for _, name := range t.found.written {
		if t.folders[path.Dir(name)].has(path.Base(name)) {
			t.Lacks = append(t.Lacks, name)
		}
		if err := discard(filepath.Join(t.dir, name), filepath.Join(trash, name)); err != nil {
			return err
		}
	}
	for _, name := range t.found.entered {
		if !removeAttributes(filepath.Join(t.dir, name)) {
			return errors.New("a folder has attributes that cannot be removed")
		}
	}
	return nil
}

// discard takes no longer for a large folder than for a small one.
func discard(from, to string) error {
	if os.MkdirAll(filepath.Dir(to), 0o700) == nil && os.Rename(from, to) == nil {
		return nil
	}
	if info, err := os.Lstat(from); err == nil && info.IsDir() {
		_ = os.Chmod(from, 0o700) // If that matters, the removal fails.
	}
	return hostfs.RemoveAll(from)
}

// IsLarge reports whether a look at each of its files costs more than another two runs of git.
func (t *Tree) IsLarge() bool { return t.files > 2000 }

// Adopt gives the tree's index to the repository that has been made in it, which so knows what files it has.
func (t *Tree) Adopt() error { return os.Rename(t.index, filepath.Join(t.dir, gitDir, "index")) }
