package crewcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/progress"
)

// watch says on standard error how a long transfer is going.
func (s connection) watch(ctx context.Context, doing string) (_ context.Context, stop func()) {
	return progress.Watch(ctx, doing, 2*time.Second, func(line string) { s.tell("%s", line) })
}

// family is the user's repository, whose folder in the outermost one is dir.
func (h homecoming) family(dir string) commits.Repo {
	return commits.Repo{Git: h.git, Open: func(ctx context.Context, s commits.Submodule, ids ...proto.CommitID) (commits.Repo, error) {
		inner, err := h.submodule(ctx, dir, s.Path, ids...)
		return inner.family(path.Join(dir, s.Path)), err
	}}
}

// submodule brings commits into one of the user's. It fails with [commits.ErrLeftOut] if only its remote has them.
func (h homecoming) submodule(ctx context.Context, dir, name string, ids ...proto.CommitID) (homecoming, error) {
	git, checkedOut := h.git.CheckedOut(ctx, name)
	h.git = git
	for _, id := range ids {
		if checkedOut && git.Has(ctx, id) {
			continue
		}
		if err := h.Find(ctx, h.run.ID, proto.ObjectCommit, string(id)); proto.CodeOf(err) == proto.CodeNotFound {
			return h, commits.ErrLeftOut
		} else if err != nil {
			return h, err
		}
		advice := fmt.Sprintf("Run `git submodule update --init --recursive` at %.12s, where the run started, and pull again", h.base)
		if !checkedOut {
			return h, fmt.Errorf("the run has commits in the submodule %s, which is not checked out here\n%s", path.Join(dir, name), advice)
		}
		if err := h.obtain(ctx, id); proto.CodeOf(err) == proto.CodeNotFound {
			return h, fmt.Errorf("the submodule %s lacks the commit that the run's work there builds on\n%s", path.Join(dir, name), advice)
		} else if err != nil {
			return h, err
		}
	}
	return h, nil
}

// eachSubmodule visits those that the run has moved since its base, once they have their new commits.
func (h homecoming) eachSubmodule(ctx context.Context, dir string, id proto.CommitID, visit func(inner homecoming, dir string, id proto.CommitID) error) error {
	edits, err := h.git.EditsBetween(ctx, h.base, id)
	if err != nil {
		return err
	}
	for _, edit := range edits {
		if edit.After.Mode != commits.SubmoduleMode || edit.Before[0].ID == edit.After.ID {
			continue
		}
		from, to := proto.CommitID(edit.Before[0].ID), proto.CommitID(edit.After.ID)
		inner, err := h.submodule(ctx, dir, edit.Path, to)
		if inner.base = from; err == nil && inner.git.Has(ctx, from) {
			err = visit(inner, path.Join(dir, edit.Path), to)
		}
		if err != nil && !errors.Is(err, commits.ErrLeftOut) {
			return err
		}
	}
	return nil
}

// complete checks that a commit has arrived whole, and gets what it refers to: content in Git LFS, and the commits of submodules.
func (h homecoming) complete(ctx context.Context, dir string, id proto.CommitID) error {
	pointers, err := h.git.PointersIn(ctx, string(id), "^"+string(h.base))
	if err != nil {
		return fmt.Errorf("the run's commits arrived incomplete: %w", err)
	}
	if len(pointers) > 0 {
		if err := h.obtainContent(ctx, pointers); err != nil {
			return err
		}
	}
	return h.eachSubmodule(ctx, dir, id, func(inner homecoming, dir string, id proto.CommitID) error { return inner.complete(ctx, dir, id) })
}

// obtainContent leaves to git-lfs what only the remote has.
func (h homecoming) obtainContent(ctx context.Context, pointers []commits.Pointer) error {
	store, err := h.git.Store(ctx)
	if err != nil {
		return err
	}
	for _, p := range pointers {
		err := store.Add(p, func(to *os.File) error { return h.Download(ctx, h.run.ID, proto.ObjectContent, p.OID, to) })
		if err != nil && proto.CodeOf(err) != proto.CodeNotFound {
			return err
		}
	}
	return nil
}

// branchSubmodules gives each submodule's new commits a branch there too, or git would drop them in time.
func (h homecoming) branchSubmodules(ctx context.Context, dir, branch string, id proto.CommitID) error {
	return h.eachSubmodule(ctx, dir, id, func(inner homecoming, dir string, id proto.CommitID) error {
		name := branch
		if existing, err := inner.git.ID(ctx, "rev-parse", "--quiet", "--verify", commits.Branches+name); err == nil && existing != id {
			name += "-" + string(id[:12])
		}
		if err := inner.git.Do(ctx, "update-ref", commits.Branches+name, string(id)); err != nil {
			return err
		}
		h.tell("Its work in the submodule %s is on the branch %s there.", dir, name)
		return inner.branchSubmodules(ctx, dir, branch, id)
	})
}
