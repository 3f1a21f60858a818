package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/proto"
)

// member is a checkout's own repository, or one of its submodules at any depth. They share one cache, and
// each gets what it lacks in one way: by its hash from the gateway, and failing that from its remote.
type member struct {
	*checkout
	// parent is nil at the top.
	parent *member
	// subdir is relative to the checkout, and empty at its top.
	subdir string
	origin repocache.Remote
	// outline is known from the start only if the submitter has sent it.
	outline commits.Outline
}

// maxNesting stops submodules that hold each other.
const maxNesting = 16

func (c *checkout) top() member { return member{checkout: c, origin: c.remote(), outline: c.outline} }

// submodule fails with [commits.ErrLeftOut] if it is not to be checked out.
func (m member) submodule(s commits.Submodule) (member, error) {
	outline, sent := m.outline.Submodules[s.Path]
	if m.repo.NoSubmodules || s.Name == "" || outline.LeftOut || s.Inactive && !sent {
		return member{}, commits.ErrLeftOut
	}
	return member{checkout: m.checkout, parent: &m, subdir: path.Join(m.subdir, s.Path), origin: m.origin.Named(s.URL), outline: outline}, nil
}

// family is the member in a repository of the daemon's, with its submodules in the cache.
func (m member) family(git commits.Git) commits.Repo {
	return commits.Repo{Git: git, Open: func(ctx context.Context, s commits.Submodule, ids ...proto.CommitID) (commits.Repo, error) {
		inner, err := m.submodule(s)
		for i := 0; i < len(ids) && err == nil; i++ {
			err = inner.obtain(ctx, ids[i])
		}
		if err != nil {
			return commits.Repo{}, err
		}
		return inner.family(m.cache.Git), nil
	}}
}

// obtain gets a commit into the cache. Its bundles may build on commits that only the remote has.
func (m member) obtain(ctx context.Context, id proto.CommitID) error {
	for fetched := map[proto.CommitID]bool{}; ; {
		var unknown proto.CommitID
		err := m.cache.Write(ctx, func() error {
			return m.cache.Git.Obtain(ctx, id, func(ctx context.Context, id proto.CommitID, to *os.File) error {
				err := m.gateway().Get(ctx, proto.ObjectCommit, string(id), to)
				if proto.CodeOf(err) == proto.CodeNotFound {
					unknown = id
				}
				return err
			})
		})
		if unknown == "" || fetched[unknown] || m.subdir == "" && m.repo.Source != nil {
			return err
		}
		fetched[unknown] = true
		if _, _, err := m.fetch(ctx, unknown); err != nil {
			return err
		}
	}
}

// outlineKey is for one run, so that each sees the remote's refs as they are now.
func (m member) outlineKey() string {
	return fmt.Sprintln(m.Attempt.Run, m.origin.URL, m.origin.Ref)
}

func (m member) fetch(ctx context.Context, id proto.CommitID) (proto.CommitID, commits.Outline, error) {
	if err := m.checkOrigin(ctx); err != nil {
		return "", commits.Outline{}, err
	}
	id, outline, err := m.cache.Fetch(ctx, m.origin, id)
	if err == nil {
		m.cache.SaveOutline(m.outlineKey(), outline)
	}
	return id, outline, err
}

// outlineAt returns the refs around a commit of the remote's. If the cache has that, the task can start without them.
func (m member) outlineAt(ctx context.Context, id proto.CommitID) (commits.Outline, error) {
	if m.repo.Source != nil {
		return m.outline, nil
	}
	if outline, saved := m.cache.Outline(m.outlineKey()); saved {
		return outline, nil
	}
	_, outline, err := m.fetch(ctx, id)
	if err != nil && ctx.Err() == nil && m.cache.Git.Has(ctx, id) {
		m.say("This checkout lacks the remote's tags and branches: %v", err)
		return outline, nil
	}
	return outline, err
}

// obtainContent gets into the cache what the gateway has of some files in Git LFS, and returns the rest.
func (m member) obtainContent(ctx context.Context, pointers []commits.Pointer) (lacking []commits.Pointer, err error) {
	store := m.cache.Store()
	for _, p := range store.Lacks(pointers) {
		err := store.Add(p, func(to *os.File) error { return m.gateway().Get(ctx, proto.ObjectContent, p.OID, to) })
		if proto.CodeOf(err) == proto.CodeNotFound {
			lacking = append(lacking, p)
		} else if err != nil {
			return nil, err
		}
	}
	return lacking, nil
}

// obtainParts gets the content and the submodules' commits that are new between two commits which the cache has.
func (m member) obtainParts(ctx context.Context, base, id proto.CommitID) error {
	git := m.cache.Git
	pointers, err := git.PointersIn(ctx, string(id), "^"+string(base))
	if err == nil {
		_, err = m.obtainContent(ctx, pointers)
	}
	if err != nil {
		return err
	}
	submodules, err := git.Submodules(ctx, id)
	if err != nil || len(submodules) == 0 {
		return err
	}
	atBase, err := linksIn(ctx, git, base)
	if err != nil {
		return err
	}
	for _, s := range submodules {
		inner, err := m.submodule(s)
		if err != nil || len(atBase[s.Path]) == 0 || atBase[s.Path][0] == s.Commit {
			continue
		}
		if err = inner.obtain(ctx, s.Commit); err == nil && git.Has(ctx, atBase[s.Path][0]) {
			err = inner.obtainParts(ctx, atBase[s.Path][0], s.Commit)
		}
		if err != nil {
			return inner.explain(err)
		}
	}
	return nil
}

// lfsSettings returns those of a commit's .lfsconfig.
func lfsSettings(ctx context.Context, git commits.Git, id proto.CommitID) map[string]string {
	return git.Settings(ctx, "--blob", string(id)+":.lfsconfig")
}

// explain names the member in an error, unless a submodule inside it is named there already.
func (m member) explain(err error) error {
	if _, named := errors.AsType[submoduleError](err); err == nil || named || m.subdir == "" {
		return err
	}
	return submoduleError{m.subdir, err}
}

type submoduleError struct {
	dir string
	err error
}

func (e submoduleError) Error() string { return fmt.Sprintf("the submodule %s: %v", e.dir, e.err) }
func (e submoduleError) Unwrap() error { return e.err }
