//go:build unix

package cgroup

import (
	"fmt"
	"path/filepath"
	"syscall"
)

// Entrance returns a command line that joins the group, and then executes the
// arguments that follow it. It needs fds as its files 3 and up. The caller
// closes them, even after an error.
func (g *Group) Entrance() (argv []string, fds []int, err error) {
	var join, forget string
	for i, dir := range g.dirs {
		fd, err := syscall.Open(filepath.Join(dir, "cgroup.procs"), syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
		if err != nil {
			return nil, fds, fmt.Errorf("join %s: %w", dir, err)
		}
		fds = append(fds, fd)
		join += fmt.Sprintf("echo 0 >&%d; ", 3+i)
		forget += fmt.Sprintf(" %d>&-", 3+i)
	}
	return []string{"/bin/sh", "-ec", join + `exec "$@"` + forget, "sandbox"}, fds, nil
}
