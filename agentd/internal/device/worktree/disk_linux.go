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

// removeAttributes removes a folder's access lists and extended attributes, which a task or its overlay may have set. It reports whether it could.
func removeAttributes(dir string) bool {
	names := make([]byte, 1024)
	n, err := unix.Llistxattr(dir, names)
	if err != nil {
		return false
	}
	for name := range strings.SplitSeq(string(names[:n]), "\x00") {
		if name != "" && !strings.HasPrefix(name, "security.") && unix.Lremovexattr(dir, name) != nil {
			return false
		}
	}
	return true
}
