// Package buildcache lets a task's builds start from what earlier tasks of its repository have built.
//
// A cache is a stack of layers that never change. A task writes to a layer of its own on top of them,
// which joins the stack only if it is shared, and then only with its build products.
package buildcache

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/layer"
	"github.com/axcrew/axcrew/proto"
)

const target = "/ax/cache"

// Cache is one attempt's use of a repository's build cache.
type Cache struct {
	entry   *repocache.Entry
	lineage string
	below   pins
	// top is the task's own layer. It is named for the lineage, so that one of another is not taken up again.
	top    string
	shared bool
}

// Open starts that use. The attempt owns dir, which need not exist, and opens the same one again after a restart.
// It may remove dir whenever no sandbox shows it.
func Open(store *repocache.Cache, repo proto.Repo, submitter proto.Role, dir string) (*Cache, error) {
	entry, err := store.Builds(repo, submitter)
	if err != nil {
		return nil, err
	}
	c := &Cache{entry: entry}
	err = update(entry, func(s *stack) error {
		c.lineage, c.below, c.top = s.Lineage, pin(entry, s.Layers...), filepath.Join(dir, s.Lineage)
		return nil
	})
	if _, missing := os.Lstat(c.top); err == nil && missing != nil {
		err = errors.Join(hostfs.RemoveAll(dir), os.MkdirAll(c.top, 0o700))
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Project is the same for the tasks that share the cache. Agents' memories are stored under it, so it never changes.
func (c *Cache) Project() string {
	return "build" + strings.TrimPrefix(filepath.Base(c.entry.Dir), repocache.BuildsKind)
}

// Mounts are what the task's local sandbox must show.
func (c *Cache) Mounts() []sandbox.Mount {
	return []sandbox.Mount{{Source: c.top, Layers: c.below.dirs(), Target: target, Writable: true, Spare: true}}
}

// Env leads the usual tools to the cache. Unless downloads is set, it leaves out those that keep what they fetch there.
func (c *Cache) Env(box sandbox.Sandbox, downloads bool) (env []string) {
	for name, dir := range variables {
		if downloads || name == "GOCACHE" {
			env = append(env, name+"="+path.Join(box.Path(target), dir))
		}
	}
	return env
}

// Share offers what the task has built to later tasks. It is called at most once, when nothing of the task runs.
// If it fails, they only start colder.
func (c *Cache) Share() {
	if files, err := keepProducts(c.top); err != nil || files == 0 {
		return
	}
	_ = update(c.entry, func(s *stack) error {
		if layer.Whole(c.top) {
			*s = stack{Lineage: newName()}
		} else if s.Lineage != c.lineage || len(s.Layers) >= maxLayers {
			return nil
		}
		name := newName()
		s.Layers, c.shared = slices.Insert(s.Layers, 0, name), true
		return errors.Join(os.Rename(c.top, filepath.Join(c.entry.Dir, name)), os.Mkdir(c.top, 0o700))
	})
}

// Close ends the use, and tidies the cache, which now and then costs as much as listing it.
func (c *Cache) Close() {
	c.below.release()
	if c.shared && merge(c.entry) != nil {
		// A stack that cannot be merged would fill up, and take nothing new.
		_ = update(c.entry, func(s *stack) error {
			*s = stack{Lineage: newName()}
			return nil
		})
	}
	collect(c.entry)
	c.entry.Release()
}
