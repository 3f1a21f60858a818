package layer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Copies describes the files that [Underlay] has put in a folder, by their slash-separated names.
type Copies map[string]string

// Underlay stands in for an overlay on a folder that has files of its own: it copies in what dir lacks, unless
// it has before. The layers must record no deletions of each other's files, and nothing may be writing to dir.
func Underlay(dir string, stack []string) error {
	if Whole(dir) {
		return nil
	}
	copies := Copies{}
	for _, layer := range stack {
		if err := copies.add(dir, layer, "."); err != nil {
			return err
		}
	}
	data, err := json.Marshal(copies)
	if err != nil {
		return err
	}
	return os.WriteFile(dir+wholeSuffix, data, 0o600)
}

func (c Copies) add(dir, layer, folder string) error {
	entries, err := os.ReadDir(filepath.Join(layer, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		from, to := filepath.Join(layer, name), filepath.Join(dir, name)
		own, absent := os.Lstat(to)
		switch {
		case absent == nil && own.IsDir() && entry.IsDir():
			err = c.add(dir, layer, name)
		case absent == nil:
		case entry.IsDir():
			c[name] = stamp(from)
			if err = copyFolder(entry, to); err == nil {
				err = c.add(dir, layer, name)
			}
		case entry.Type().IsRegular():
			err = copyFile(from, to)
			c[name] = stamp(to)
		case entry.Type() == fs.ModeSymlink:
			err = copyLink(from, to)
			c[name] = stamp(to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyFolder(entry fs.DirEntry, to string) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	return os.Mkdir(to, info.Mode().Perm()|0o700)
}

func stamp(file string) string {
	info, err := os.Lstat(file)
	if err != nil {
		return ""
	}
	return stampOf(info)
}

func stampOf(info fs.FileInfo) string {
	if info.IsDir() {
		return "folder"
	}
	return fmt.Sprint(uint32(info.Mode()), info.Size(), info.ModTime().UnixNano())
}

// CopiesIn returns those in dir. There are none if it has had a real overlay.
func CopiesIn(dir string) (c Copies) {
	data, _ := os.ReadFile(dir + wholeSuffix)
	_ = json.Unmarshal(data, &c) // Without the list, they pass for the folder's own.
	return c
}

// Has reports whether a file is one of the copies, and unchanged. An overlay would not have it in its top folder.
func (c Copies) Has(name string, info fs.FileInfo) bool {
	return len(c) > 0 && c[name] == stampOf(info)
}

// Forget removes what [Underlay] or [Fill] has noted beside dir.
func Forget(dir string) { _ = os.Remove(dir + wholeSuffix) }

// Subtract leaves in top only what it adds to base: no change to a file of base, no deletion, and nothing in its .git folders.
func Subtract(top, base string) error {
	entries, err := os.ReadDir(top)
	for _, entry := range entries {
		own, theirs := filepath.Join(top, entry.Name()), filepath.Join(base, entry.Name())
		info, absent := os.Lstat(theirs)
		switch {
		case absent != nil:
		case entry.IsDir() && info.IsDir() && entry.Name() != ".git":
			err = errors.Join(err, Subtract(own, theirs))
			_ = os.Remove(own) // It stays unless it is empty.
		default:
			err = errors.Join(err, os.RemoveAll(own))
		}
	}
	return err
}

// Seal makes a folder that commands have written fit to be a layer: its owner can read all of it, and it has
// no sockets or pipes. It calls visit on each entry that is left.
func Seal(dir string, visit func(file string, info fs.FileInfo) error) error {
	return filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		switch mode := info.Mode(); {
		case mode&(fs.ModeSocket|fs.ModeNamedPipe) != 0:
			return os.Remove(file)
		case mode.IsDir() && mode&0o700 != 0o700:
			err = os.Chmod(file, mode.Perm()|0o700)
		case mode.IsRegular() && mode&0o400 == 0:
			err = os.Chmod(file, mode.Perm()|0o400)
		}
		if err != nil {
			return err
		}
		return visit(file, info)
	})
}
