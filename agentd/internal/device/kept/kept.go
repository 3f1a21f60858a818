// Package kept bounds the folders of attempts whose work could not all be handed on.
package kept

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

const (
	// For is how long a folder is kept.
	For = 7 * 24 * time.Hour
	// maxBytes bounds all of them together, and so does a tenth of the disk.
	maxBytes = 10 << 30
	// marker is a file in each kept folder. Its date is when the keeping began.
	marker = "kept"
)

// Keep marks a folder as kept, unless it is already.
func Keep(dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, marker), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// Link makes a folder of hard links to the files of another, so that they outlive it. It returns to, with as many as could be made.
func Link(from, to string) string {
	_ = fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o700)
		default:
			_ = os.Link(filepath.Join(from, name), filepath.Join(to, name))
		}
		return nil
	})
	return to
}

// Is reports whether a folder is kept.
func Is(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, marker))
	return err == nil
}

// In lists the kept folders of parent.
func In(parent string) (dirs []string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if dir := filepath.Join(parent, entry.Name()); Is(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Room is the most that the kept folders of parent may hold.
func Room(parent string) int64 {
	usage, err := disk.Usage(parent)
	if err != nil {
		return maxBytes
	}
	return min(maxBytes, int64(usage.Total/10))
}

type file struct {
	dir, name string
	size      int64
}

// Sweep removes the kept folders of parent whose time is up. While the rest hold more than room, it
// removes their largest files, so that one task's bulk never costs another's edits. It returns what it removed.
func Sweep(parent string, now time.Time, room int64) (removed []string, err error) {
	var files []file
	for _, dir := range In(parent) {
		if info, statErr := os.Stat(filepath.Join(dir, marker)); statErr == nil && now.Sub(info.ModTime()) < For {
			files = append(files, filesIn(dir)...)
		} else {
			removed, err = append(removed, dir), errors.Join(err, hostfs.RemoveAll(dir))
		}
	}
	for _, f := range files {
		room -= f.size
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Compare(b.size, a.size) })
	for ; room < 0 && len(files) > 0; files = files[1:] {
		f := files[0]
		room, removed, err = room+f.size, append(removed, filepath.Join(f.dir, f.name)), errors.Join(err, f.remove())
	}
	return removed, err
}

// filesIn opens up the folders that the task has closed, so that all of it can be counted, removed, and read by its owner.
func filesIn(dir string) (files []file) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		switch info, err := entry.Info(); {
		case err != nil, name == marker:
		case !info.IsDir():
			files = append(files, file{dir, name, info.Size()})
		case info.Mode()&0o700 != 0o700:
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
	return files
}

func (f file) remove() error {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Remove(f.name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
