package repocache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// An entry is dropped when it has not been used for MaxAge, or when those used more recently fill MaxBytes.
const (
	MaxAge   = 14 * 24 * time.Hour
	MaxBytes = 20 << 30
)

const droppedSuffix = ".dropped"

// Sweep drops the entries that are past the bounds and not in use.
func (c *Cache) Sweep(now time.Time, maxBytes int64) (err error) {
	var entries []fs.FileInfo
	listed, _ := os.ReadDir(c.dir)
	for _, entry := range listed {
		if info, err := entry.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var kept int64
	for _, entry := range entries {
		dir := filepath.Join(c.dir, entry.Name())
		if strings.HasSuffix(dir, droppedSuffix) {
			err = errors.Join(err, hostfs.RemoveAll(dir))
		} else if size := sizeOf(dir); now.Sub(entry.ModTime()) < MaxAge && kept+size <= maxBytes || !c.drop(dir) {
			kept += size
		} else {
			err = errors.Join(err, hostfs.RemoveAll(dir+droppedSuffix))
		}
	}
	return err
}

// drop moves an entry out of the way, so that nobody finds it half removed.
func (c *Cache) drop(dir string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.inUse[dir] == nil && os.Rename(dir, dir+droppedSuffix) == nil
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
