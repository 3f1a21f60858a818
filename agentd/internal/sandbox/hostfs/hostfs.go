// Package hostfs gives the daemon a workspace on the host's disk, within the
// limits that the sandbox sets for commands. Its checks hold even while a
// command swaps files and links.
package hostfs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
)

var (
	errReadOnly = fmt.Errorf("read-only in this sandbox: %w", fs.ErrPermission)
	errHidden   = fmt.Errorf("hidden from this sandbox: %w", fs.ErrPermission)
	errOutside  = fmt.Errorf("a link leads outside the workspace: %w", fs.ErrPermission)
	errChanged  = errors.New("changed while it was being opened")
	errSpecial  = errors.New("not a regular file")
)

// FS implements sandbox.FS.
type FS struct {
	dir              string
	readOnly, hidden []string

	once sync.Once
	root *os.Root
	top  *os.File // the same folder
	err  error
}

// New returns the workspace in dir. The paths in readOnly and hidden are
// relative to it, slash-separated and clean.
func New(dir string, readOnly, hidden []string) *FS {
	return &FS{dir: dir, readOnly: readOnly, hidden: hidden}
}

// Of returns the workspace in a folder that is open already. Close closes root.
func Of(root *os.Root) *FS { return &FS{dir: root.Name(), root: root} }

// Close releases the folder.
func (f *FS) Close() error {
	f.once.Do(func() { f.err = fs.ErrClosed })
	if f.root == nil {
		return nil
	}
	_ = f.top.Close()
	return f.root.Close()
}

func (f *FS) openRoot() error {
	f.once.Do(func() {
		if f.root == nil {
			f.root, f.err = os.OpenRoot(f.dir)
		}
		if f.err == nil {
			f.top, f.err = f.root.Open(".")
		}
	})
	return f.err
}

// Open opens a regular file or a folder.
func (f *FS) Open(name string) (fs.File, error) {
	if file := f.direct(name); file != nil {
		return file, nil
	}
	file, _, err := f.open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f *FS) open(name string) (file *os.File, info fs.FileInfo, err error) {
	err = f.at("open", name, follow, func(p place) (err error) {
		file, info, err = p.open(os.O_RDONLY, 0)
		return err
	})
	return file, info, err
}

// ReadFile returns a file's contents.
func (f *FS) ReadFile(name string) ([]byte, error) {
	file, info, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const trusted = 64 << 20 // A sparse file can claim any size.
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), trusted)+bytes.MinRead))
	_, err = data.ReadFrom(file)
	return data.Bytes(), err
}

// ReadDir lists a folder in order of name, without what is hidden.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	file, _, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.ReadDir(-1)
	if len(f.hidden) > 0 {
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return covers(f.hidden, path.Join(name, e.Name())) })
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// Stat describes a file, following a link.
func (f *FS) Stat(name string) (info fs.FileInfo, err error) {
	err = f.at("stat", name, follow, func(p place) (err error) {
		if info = p.seen; info == nil {
			info, err = p.dir.Stat(p.name)
		}
		return err
	})
	return info, err
}

// Lstat describes a file or a link.
func (f *FS) Lstat(name string) (info fs.FileInfo, err error) {
	err = f.at("lstat", name, 0, func(p place) (err error) {
		info, err = p.dir.Lstat(p.name)
		return err
	})
	return info, err
}

// ReadLink returns where a link points.
func (f *FS) ReadLink(name string) (target string, err error) {
	err = f.at("readlink", name, 0, func(p place) (err error) {
		target, err = p.dir.Readlink(p.name)
		return err
	})
	return target, err
}

// WriteFile creates missing folders. An existing file keeps its mode, and a link is followed.
func (f *FS) WriteFile(name string, data []byte, perm fs.FileMode) error {
	return f.at("write", name, follow|change|create, func(p place) error {
		flags := os.O_WRONLY
		if p.seen == nil {
			flags |= os.O_CREATE | os.O_EXCL
		}
		file, _, err := p.open(flags, perm.Perm())
		if err != nil {
			return err
		}
		if _, err = file.Write(data); err == nil {
			err = file.Truncate(int64(len(data)))
		}
		return errors.Join(err, file.Close())
	})
}

// Remove removes a file, a link or an empty folder.
func (f *FS) Remove(name string) error {
	return f.at("remove", name, change, func(p place) error { return p.dir.Remove(p.name) })
}

// open does not wait for the other end of a named pipe, and refuses one.
func (p place) open(flags int, perm fs.FileMode) (*os.File, fs.FileInfo, error) {
	file, err := p.dir.OpenFile(p.name, flags|syscall.O_NONBLOCK, perm)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case p.seen != nil && !os.SameFile(p.seen, info):
		err = errChanged
	case !info.Mode().IsRegular() && !info.IsDir():
		err = errSpecial
	default:
		return file, info, nil
	}
	_ = file.Close()
	return nil, nil, err
}
