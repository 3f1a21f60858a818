package hostfs

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// direct opens a regular file to read in one system call, where os.Root takes
// two for each folder on the way. It follows no link, so name is the file's
// true path. It returns nil for anything else, which is left to the long way.
func (f *FS) direct(name string) *os.File {
	if f.openRoot() != nil || !fs.ValidPath(name) || covers(f.hidden, name) {
		return nil
	}
	top, err := f.top.SyscallConn()
	if err != nil {
		return nil
	}
	var fd int
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_CLOEXEC | unix.O_NOCTTY, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS}
	if top.Control(func(dir uintptr) { fd, err = unix.Openat2(int(dir), name, &how) }) != nil || err != nil {
		return nil
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		_ = unix.Close(fd)
		return nil
	}
	return os.NewFile(uintptr(fd), name)
}

// EvalSymlinks is [filepath.EvalSymlinks], which takes a system call for each folder on the way. This takes two in all for a path without links.
func EvalSymlinks(name string) (string, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return filepath.EvalSymlinks(name)
	}
	return filepath.Clean(name), unix.Close(fd)
}
