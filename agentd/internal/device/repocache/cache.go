// Package repocache keeps what a device has seen of each repository, so that a
// task's checkout downloads only what is new, and its builds start warm.
//
// The daemon runs git here, so no task can ever write to a cached repository.
// A checkout borrows its objects, read-only.
package repocache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// An entry's name begins with its kind.
const (
	ReposKind  = "git"
	BuildsKind = "layers"
	TreesKind  = "trees"
	ImageKind  = "image"
	SetupKind  = "setup"
)

// Cache is a folder with a folder for each entry. It is safe for concurrent use.
type Cache struct {
	// OneSubmitter says that every token is the same person's, so that what one has sent may serve the others. It is set before any use.
	OneSubmitter bool

	dir string

	// grown has a value once an entry has been made.
	grown chan struct{}
	// sweeping is held while entries are dropped.
	sweeping sync.Mutex

	mu    sync.Mutex
	inUse map[string]*Entry
}

// Entry is a cached repository or a build cache. It is kept for as long as it is in use.
type Entry struct {
	Dir   string
	cache *Cache
	users int
	// writing is a lock that a context can give up on.
	writing chan struct{}
	// unwanted is set by a sweep that would have dropped the entry.
	unwanted bool
}

// New returns the cache in dir.
func New(dir string) *Cache {
	return &Cache{dir: dir, grown: make(chan struct{}, 1), inUse: map[string]*Entry{}}
}

func (c *Cache) use(kind string, key ...any) (*Entry, error) {
	dir := filepath.Join(c.dir, fmt.Sprintf("%s-%.12x", kind, sha256.Sum256(fmt.Appendf(nil, "%q", key))))
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chtimes(dir, time.Time{}, time.Now())); err != nil {
		return nil, err
	}
	return c.hold(dir), nil
}

// hold begins a use of dir. The caller holds c.mu.
func (c *Cache) hold(dir string) *Entry {
	if c.inUse[dir] == nil {
		c.inUse[dir] = &Entry{Dir: dir, cache: c, writing: make(chan struct{}, 1)}
	}
	c.inUse[dir].users++
	return c.inUse[dir]
}

// Part begins a use of a folder in the entry, which need not exist yet.
func (e *Entry) Part(name string) *Entry {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	return e.cache.hold(filepath.Join(e.Dir, name))
}

// PartInUse reports whether a use that [Entry.Part] began has not ended.
func (e *Entry) PartInUse(name string) bool {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	return e.cache.inUse[filepath.Join(e.Dir, name)] != nil
}

// Lock waits until nobody else is changing the entry.
func (e *Entry) Lock() { e.writing <- struct{}{} }

// Unlock undoes Lock.
func (e *Entry) Unlock() { <-e.writing }

// TakeUnwanted reports whether a sweep has passed the entry over, since the last call, only because it was in use.
// One that is always in use is never dropped, so its users should then empty it.
func (e *Entry) TakeUnwanted() bool {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	unwanted := e.unwanted
	e.unwanted = false
	return unwanted
}

// Release ends a use of the entry.
func (e *Entry) Release() {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	if e.users--; e.users == 0 {
		delete(e.cache.inUse, e.Dir)
	}
}

// Builds returns the folder for a repository's build caches. Tasks fill it,
// so runs from CI, whose code may be anyone's, get one of their own.
func (c *Cache) Builds(repo proto.Repo, submitter proto.Role) (*Entry, error) {
	return c.useFor(BuildsKind, repo, submitter)
}

// Trees is like Builds, for the work trees that no task is using.
func (c *Cache) Trees(repo proto.Repo, submitter proto.Role) (*Entry, error) {
	return c.useFor(TreesKind, repo, submitter)
}

func (c *Cache) useFor(kind string, repo proto.Repo, submitter proto.Role) (*Entry, error) {
	key := repo.URL
	if repo.Source != nil {
		key = repo.Source.Project
	}
	return c.use(kind, key, fmt.Sprint(submitter == proto.RoleCI))
}
