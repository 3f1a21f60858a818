// Package buildcache lets a task's builds start from what earlier tasks of its repository have built.
package buildcache

import (
	"path"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

const target = "/ax/cache"

// folders says where the usual tools keep what they can reuse, under the repository's build cache.
var folders = map[string]string{
	"XDG_CACHE_HOME": ".", "GOCACHE": "go-build", "GOMODCACHE": "go-mod", "npm_config_cache": "npm", "CARGO_HOME": "cargo",
}

// Cache is one attempt's use of a repository's build cache.
type Cache struct{ entry *repocache.Entry }

// Open starts that use. The attempt owns dir, which need not exist, and opens the same one again after a restart.
func Open(store *repocache.Cache, repo proto.Repo, submitter proto.Role, _ string) (*Cache, error) {
	entry, err := store.Builds(repo, submitter)
	if err != nil {
		return nil, err
	}
	return &Cache{entry}, nil
}

// Project is the same for the tasks that share the cache.
func (c *Cache) Project() string { return filepath.Base(c.entry.Dir) }

// Mounts are what the task's local sandbox must show.
func (c *Cache) Mounts() []sandbox.Mount {
	return []sandbox.Mount{{Source: c.entry.Dir, Target: target, Writable: true}}
}

// Env leads the usual tools to the cache.
func (c *Cache) Env(box sandbox.Sandbox) (env []string) {
	for name, dir := range folders {
		env = append(env, name+"="+path.Join(box.Path(target), dir))
	}
	return env
}

// Share offers what the task has built to later tasks. It is called at most once, when nothing of the task runs.
func (c *Cache) Share() {}

// Close ends the use.
func (c *Cache) Close() { c.entry.Release() }
