package hostfs

import (
	"io/fs"
	"path/filepath"
	"time"
)

// Written returns the disk space that is taken by those files under dir that have changed since a time.
func Written(dir string, since time.Time) (bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if size, changed := footprint(path); changed.After(since) {
			bytes += size
		}
		return nil
	})
	return bytes
}
