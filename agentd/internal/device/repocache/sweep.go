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

// MaxAge is how long an entry stays without being used.
const MaxAge = 14 * 24 * time.Hour

const (
	droppedSuffix = ".dropped"
	// unsafePrefix begins the names of the build caches that tasks once wrote to directly. They may hold logins.
	unsafePrefix = "build-"
)

// Sweep drops the entries that are too old, or that do not fit in maxBytes with those used more recently, unless they are in use.
func (c *Cache) Sweep(now time.Time, maxBytes int64) (err error) {
	var kept int64
	for _, entry := range c.newestFirst() {
		dir := filepath.Join(c.dir, entry.Name())
		size := hostfs.Written(dir, time.Time{})
		obsolete := strings.HasSuffix(dir, droppedSuffix) || strings.HasPrefix(entry.Name(), unsafePrefix)
		if obsolete || now.Sub(entry.ModTime()) >= MaxAge || kept+size > maxBytes {
			err = errors.Join(err, c.drop(dir))
		} else {
			kept += size
		}
	}
	return err
}

// Shed drops the entries that are not in use, the least recently used first, until there is enough room.
func (c *Cache) Shed(enough func() bool) (err error) {
	for _, entry := range slices.Backward(c.newestFirst()) {
		if enough() {
			break
		}
		err = errors.Join(err, c.drop(filepath.Join(c.dir, entry.Name())))
	}
	return err
}

// Sizes returns the bytes that each entry takes, by kind.
func (c *Cache) Sizes() map[string][]int64 {
	sizes := map[string][]int64{}
	for _, entry := range c.newestFirst() {
		kind, _, _ := strings.Cut(entry.Name(), "-")
		sizes[kind] = append(sizes[kind], hostfs.Written(filepath.Join(c.dir, entry.Name()), time.Time{}))
	}
	return sizes
}

// DropPart removes a folder of the entry, unless it is in use.
func (e *Entry) DropPart(name string) error { return e.cache.drop(filepath.Join(e.Dir, name)) }

func (c *Cache) newestFirst() (entries []fs.FileInfo) {
	listed, _ := os.ReadDir(c.dir)
	for _, entry := range listed {
		if info, err := entry.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return entries
}

// drop removes dir unless it is in use. It moves it out of the way first, so that nobody finds it half removed.
func (c *Cache) drop(dir string) error {
	c.sweeping.Lock()
	defer c.sweeping.Unlock()
	aside := strings.TrimSuffix(dir, droppedSuffix) + droppedSuffix
	c.mu.Lock()
	if entry := c.inUse[dir]; entry != nil {
		entry.unwanted = true
	} else {
		_ = os.Rename(dir, aside) // It may be gone, or aside already.
	}
	c.mu.Unlock()
	return hostfs.RemoveAll(aside)
}
