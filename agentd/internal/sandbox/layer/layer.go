// Package layer works on stacks of folders as Linux's overlays read them: each hides what the ones below have under
// the same name, and may record that something was deleted. A stack is listed from the top. No link in it is followed.
package layer

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// wholeSuffix names the file, beside a folder, that says that Fill has filled it.
const wholeSuffix = ".whole"

// Merge makes dir a single layer that reads as the stack does, and shares its files.
func Merge(dir string, stack []string) error { return flatten(dir, stack, os.Link) }

// Fill stands in for an overlay: it makes dir a copy of the stack, unless it has before.
// If the copy fails, or would take over a quarter of the free disk, dir is left empty.
func Fill(dir string, stack []string) error {
	if Whole(dir) {
		return nil
	}
	if err := hostfs.RemoveAll(dir); err != nil {
		return err
	}
	if !fits(filepath.Dir(dir), stack) || flatten(dir, stack, copyFile) != nil {
		if err := errors.Join(hostfs.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
			return err
		}
	}
	return os.WriteFile(dir+wholeSuffix, nil, 0o600)
}

// Whole reports whether [Fill] has made dir, which then takes the place of its stack.
func Whole(dir string) bool {
	_, err := os.Lstat(dir + wholeSuffix)
	return err == nil
}

func fits(dir string, stack []string) bool {
	var size int64
	for _, layer := range stack {
		size += hostfs.Written(layer, time.Time{})
	}
	usage, err := disk.Usage(dir)
	return err == nil && size <= int64(usage.Free/4)
}

func flatten(dir string, stack []string, place func(from, to string) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// folders has the stack of each folder in dir. A name is settled once lower layers no longer count for it.
	folders, settled := map[string][]string{}, map[string]bool{}
	for _, layer := range stack {
		entries, err := os.ReadDir(layer)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			name := entry.Name()
			if settled[name] {
				continue
			}
			from, to := filepath.Join(layer, name), filepath.Join(dir, name)
			settled[name] = !entry.IsDir() || opaque(from)
			switch {
			case entry.IsDir():
				folders[name] = append(folders[name], from)
			case folders[name] != nil:
			case entry.Type().IsRegular():
				err = place(from, to)
			case entry.Type() == fs.ModeSymlink:
				err = copyLink(from, to)
			}
			if err != nil {
				return err
			}
		}
	}
	for name, stack := range folders {
		if err := flatten(filepath.Join(dir, name), stack, place); err != nil {
			return err
		}
	}
	return nil
}

func copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// copyFile keeps the file's time, by which tools tell what is stale.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}
