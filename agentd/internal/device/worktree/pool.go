package worktree

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

// maxSpare bounds the trees that wait for one repository's tasks.
const maxSpare = 8

// Pool has the trees that no task is using, each in its repository's entry of the cache. It knows them
// only in memory, since they are never flushed. The zero Pool is empty. It is safe for concurrent use.
type Pool struct {
	// spare holds a *[]*Tree, newest first, for each entry's folder, which the entry's lock guards.
	spare sync.Map
}

// of removes what an earlier daemon has left in the entry, which the caller has locked.
func (p *Pool) of(entry *repocache.Entry) *[]*Tree {
	trees, known := p.spare.LoadOrStore(entry.Dir, new([]*Tree))
	if !known {
		_ = errors.Join(hostfs.RemoveAll(entry.Dir), os.Mkdir(entry.Dir, 0o700)) // A sweep tries again.
	}
	return trees.(*[]*Tree)
}

// Take moves a tree to dir, which must be empty or absent, and the files of its build, if any, to built. It prefers
// one with a build by one of some attempts, and then the one that was given last. It returns nil if there is none.
func (p *Pool) Take(entry *repocache.Entry, dir, built string, preferred []proto.AttemptID) *Tree {
	entry.Lock()
	defer entry.Unlock()
	trees := p.of(entry)
	if len(*trees) == 0 || os.MkdirAll(dir, 0o755) != nil || os.Remove(dir) != nil {
		return nil
	}
	for len(*trees) > 0 {
		i := max(slices.IndexFunc(*trees, func(t *Tree) bool { return slices.Contains(preferred, t.Build.By) }), 0)
		t := (*trees)[i]
		*trees = slices.Delete(*trees, i, i+1)
		if os.Rename(t.dir, dir) != nil { // The cache may have dropped it.
			continue
		}
		if os.Rename(t.dir+builtSuffix, built) != nil {
			t.Build = Build{}
		}
		t.dir = dir
		return t
	}
	return nil
}

// Promise makes Take wait for a tree that is about to be free, which is quicker than checking out another.
// The caller must call give soon, once nothing uses the tree and its work is safe. What the task wrote then
// goes to trash, a new folder. It stays beside the tree instead if the tree has a Build, and the task has compiled something.
func (p *Pool) Promise(entry *repocache.Entry) (give func(t *Tree, trash string)) {
	entry.Lock()
	return func(t *Tree, trash string) {
		defer entry.Unlock()
		trees := p.of(entry)
		if len(*trees) >= maxSpare || t.scrub(trash) != nil {
			return
		}
		dir := filepath.Join(entry.Dir, rand.Text()[:10])
		if os.Rename(t.index, dir+".index") != nil || os.Rename(t.dir, dir) != nil {
			return
		}
		if t.Build == (Build{}) || !hasCompiled(trash) || os.Rename(trash, dir+builtSuffix) != nil {
			t.Build = Build{}
		}
		t.dir, t.index, t.folders, t.found = dir, dir+".index", nil, nil
		*trees = slices.Insert(*trees, 0, t)
	}
}
