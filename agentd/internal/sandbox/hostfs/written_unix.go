//go:build unix

package hostfs

import (
	"time"

	"golang.org/x/sys/unix"
)

// footprint gives the time that a program cannot set, since unpacking an archive backdates the other.
func footprint(path string) (size int64, changed time.Time) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return 0, changed
	}
	return stat.Blocks * 512, time.Unix(stat.Ctim.Unix())
}
