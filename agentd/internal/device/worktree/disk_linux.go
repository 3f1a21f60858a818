package worktree

import (
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keepsChangeTimes reports whether every change to a file in dir sets its change time, a rename and a write through a mapping included.
func keepsChangeTimes(dir string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil &&
		slices.Contains([]uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC}, uint32(disk.Type))
}

func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// hasAttributes reports whether a folder has an extended attribute or an access list that a task could have set.
func hasAttributes(dir string) bool {
	names := make([]byte, 1024)
	n, err := unix.Llistxattr(dir, names)
	return err != nil || slices.ContainsFunc(strings.Split(string(names[:n]), "\x00"), func(name string) bool {
		return name != "" && !strings.HasPrefix(name, "security.")
	})
}
