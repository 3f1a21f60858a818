package hostfs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// intent says what is to be done with a name.
type intent int

const (
	follow intent = 1 << iota // a link in its last part
	change
	create // it, and missing folders
)

// place is where a name led.
type place struct {
	dir  *os.Root
	name string
	// seen is the file that was checked, if there was one.
	seen fs.FileInfo
}

// at calls use with the place of name, if the limits allow it.
func (f *FS) at(op, name string, want intent, use func(place) error) error {
	err := f.openRoot()
	switch {
	case err != nil:
	case !fs.ValidPath(name) || filepath.Separator != '/' && strings.ContainsAny(name, `\:`):
		err = fs.ErrInvalid
	case want&change == 0 && len(f.hidden) == 0:
		err = use(place{dir: f.root, name: name})
	default:
		err = f.walk(name, want, use)
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

// walk follows links itself, and holds each folder open, so that it knows the
// true path of the file that it reaches.
func (f *FS) walk(name string, want intent, use func(place) error) error {
	const maxLinks = 40
	dir, reached, links := f.root, ".", 0
	move := func(to *os.Root, path string) {
		if dir != f.root {
			_ = dir.Close()
		}
		dir, reached = to, path
	}
	defer move(nil, "")
	for {
		whole := path.Join(reached, name)
		if covers(f.hidden, whole) {
			return errHidden
		}
		if want&change != 0 && f.protects(whole) {
			return errReadOnly
		}
		part, rest, more := strings.Cut(name, "/")
		info, err := dir.Lstat(part)
		if errors.Is(err, fs.ErrNotExist) && want&create != 0 {
			if !more {
				return use(place{dir: dir, name: part})
			}
			if err = dir.Mkdir(part, 0o777); err == nil || errors.Is(err, fs.ErrExist) {
				info, err = dir.Lstat(part)
			}
		}
		switch {
		case err != nil:
			return err
		case info.Mode()&fs.ModeSymlink != 0 && (more || want&follow != 0):
			target, err := dir.Readlink(part)
			if err != nil {
				return err
			}
			name = path.Join(reached, filepath.ToSlash(target), rest)
			if filepath.IsAbs(target) || !fs.ValidPath(name) {
				return errOutside
			}
			if links++; links > maxLinks {
				return syscall.ELOOP
			}
			move(f.root, ".")
		case !more:
			return use(place{dir, part, info})
		case !info.IsDir():
			return syscall.ENOTDIR
		default:
			next, err := dir.OpenRoot(part)
			if err != nil {
				return err
			}
			move(next, path.Join(reached, part))
			if now, err := dir.Stat("."); err != nil || !os.SameFile(info, now) {
				return errChanged
			}
			name = rest
		}
	}
}

// protects says whether name is read-only, or is on the way to what is.
func (f *FS) protects(name string) bool {
	return covers(f.readOnly, name) || slices.ContainsFunc(f.readOnly, func(p string) bool { return covers([]string{name}, p) })
}

// covers says whether name is or lies under one of paths. It ignores case, as many disks do.
func covers(paths []string, name string) bool {
	return slices.ContainsFunc(paths, func(p string) bool {
		return p == "." || len(name) >= len(p) && strings.EqualFold(name[:len(p)], p) && (len(name) == len(p) || name[len(p)] == '/')
	})
}
