package repocache

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// maxPacks is how many packs a repository gathers before they are combined.
const maxPacks = 50

// Repo is a cached repository.
type Repo struct {
	*Entry
	Git commits.Git
}

// Repo returns the cache for a run's repository. A task can read all of it, so
// runs share one only if they have the same way of getting the repository.
func (c *Cache) Repo(ctx context.Context, repo proto.Repo, submitter proto.Actor) (Repo, error) {
	if c.OneSubmitter {
		submitter.Token = ""
	}
	key := []any{repo.URL, fmt.Sprint(repo.Depth, repo.Secret)}
	if submitter.Role == proto.RoleCI { // its submodules are within another reach
		key = append(key, submitter.Role)
	}
	var shallow strings.Builder
	if source := repo.Source; source != nil {
		for _, id := range source.Shallow {
			shallow.WriteString(string(id) + "\n")
		}
		key = []any{submitter.Token, source.Lineage, shallow.String()}
	}
	entry, err := c.use(ReposKind, key...)
	if err != nil {
		return Repo{}, err
	}
	r := Repo{entry, commits.Clean(entry.Dir).Env("GIT_DIR=.")}
	if err := r.Write(ctx, func() error { return r.create(ctx, shallow.String()) }); err != nil {
		entry.Release()
		return Repo{}, err
	}
	return r, nil
}

func (r Repo) create(ctx context.Context, shallow string) error {
	ready := filepath.Join(r.Dir, "ready")
	if _, err := os.Stat(ready); err == nil {
		return nil
	}
	err := r.Git.Do(ctx, "init", "--quiet", "--bare", "--template=")
	if err == nil && shallow != "" {
		err = os.WriteFile(filepath.Join(r.Dir, "shallow"), []byte(shallow), 0o600)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(ready, nil, 0o600)
}

// Objects is the folder that a checkout borrows from.
func (r Repo) Objects() string { return filepath.Join(r.Dir, "objects") }

// Write calls change while nothing else changes the repository.
func (r Repo) Write(ctx context.Context, change func() error) error {
	select {
	case r.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-r.writing }()
	// No git is running here, so any lock is that of one that was killed.
	locks, _ := fs.Glob(os.DirFS(r.Dir), "*.lock")
	marks, _ := fs.Glob(os.DirFS(r.Dir), fetchedRefs+"*.lock")
	for _, lock := range append(locks, marks...) {
		_ = os.Remove(filepath.Join(r.Dir, lock))
	}
	if err := change(); err != nil {
		return err
	}
	if packs, _ := fs.Glob(os.DirFS(r.Objects()), "pack/*.pack"); len(packs) > maxPacks {
		_ = r.Git.Do(ctx, "repack", "-d", "-q", "--geometric=2") // it only keeps lookups quick
	}
	return nil
}
