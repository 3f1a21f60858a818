package hostfs

import (
	"os"
	"time"
)

func footprint(path string) (size int64, changed time.Time) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, changed
	}
	return info.Size(), info.ModTime()
}
