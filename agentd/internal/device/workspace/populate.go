package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/device/gitindex"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/proto"
)

// tree is a member that has been checked out, and that no task has touched yet.
type tree struct {
	member
	git   commits.Git
	clone repocache.Clone
	// gitDir is the clone's, relative to the checkout.
	gitDir string
}

// checkOut makes the member's folder a clone, at the merge of some commits that the cache has.
func (m member) checkOut(ctx context.Context, gitDir string, clone repocache.Clone, heads []proto.CommitID, o *draft.Origin) error {
	clone.Origin = m.origin.URL
	clone.Dir, clone.GitDir = m.layout.onDevice(path.Join(m.target, m.subdir)), m.layout.onDevice(path.Join(m.target, gitDir))
	git, err := m.cache.Clone(clone, heads[0])
	reused := m.subdir == "" && m.taken != nil
	if err == nil && reused {
		err = m.taken.Adopt()
	}
	if err != nil {
		return err
	}
	o.Others = append(o.Others, clone.Published()...)
	if reused && len(heads) == 1 && m.update(ctx, git.As(m.Handover.Author), heads[0]) {
		o.Start = heads[0]
	} else {
		o.Start, o.Conflicts, err = m.family(git).Merge(ctx, heads, m.Handover.Author, m.Handover.StartedAt)
	}
	if err != nil || m.Task.Push != "" {
		return err
	}
	return tree{m, git, clone, gitDir}.populate(ctx, o)
}

// populate fills in what the tree only refers to: its submodules, and its files in Git LFS. One look at the index tells that a plain one has neither.
func (t tree) populate(ctx context.Context, o *draft.Origin) error {
	var rules []string
	hasLinks := false
	err := gitindex.Read(filepath.Join(t.clone.GitDir, "index"), func(e gitindex.Entry) {
		hasLinks, t.files = hasLinks || e.IsSubmodule, append(t.files, e.Path)
		if path.Base(e.Path) == ".gitattributes" {
			rules, t.rules = append(rules, e.Path), append(t.rules, fmt.Sprint(e))
		}
	})
	if err != nil {
		return err
	}
	t.filled = t.filled || hasLinks
	if len(rules) > 0 && !t.repo.NoLFS {
		err = t.populateLFS(ctx, o.Start, rules)
	}
	if hasLinks && err == nil {
		err = t.populateSubmodules(ctx, o)
	}
	return err
}

func (t tree) populateSubmodules(ctx context.Context, o *draft.Origin) error {
	submodules, err := t.git.Submodules(ctx, o.Start)
	if err != nil {
		return err
	}
	atBase, err := linksIn(ctx, t.git, o.Base)
	if err != nil {
		return err
	}
	atHeads, err := linksIn(ctx, t.git, o.Heads...)
	if err != nil {
		return err
	}
	o.Submodules = map[string]draft.Submodule{}
	for _, s := range submodules {
		began := draft.Submodule{Link: s.Commit}
		if inner, err := t.submodule(s); err == nil {
			began.GitDir, began.Heads = path.Join(t.gitDir, "modules", s.Name), atHeads[s.Path]
			if links := atBase[s.Path]; len(links) > 0 {
				began.Base = links[0]
			}
			conflicted := slices.ContainsFunc(o.Conflicts, func(file string) bool { return strings.HasPrefix(file, s.Path+"/") })
			if err := t.checkPlace(s, submodules); err != nil {
				return inner.explain(err)
			}
			if err := inner.checkOutSubmodule(ctx, &began, conflicted); err != nil {
				return inner.explain(err)
			}
			if err := t.clone.Set("submodule", s.Name, "active", "true", "url", inner.origin.URL); err != nil {
				return err
			}
		}
		o.Submodules[s.Path] = began
	}
	return nil
}

// linksIn returns, by path, the different commits that some commits have for each submodule.
func linksIn(ctx context.Context, git commits.Git, ids ...proto.CommitID) (map[string][]proto.CommitID, error) {
	links := map[string][]proto.CommitID{}
	for _, id := range slices.DeleteFunc(slices.Clone(ids), func(id proto.CommitID) bool { return id == "" }) {
		submodules, err := git.Submodules(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, s := range submodules {
			if !slices.Contains(links[s.Path], s.Commit) {
				links[s.Path] = append(links[s.Path], s.Commit)
			}
		}
	}
	return links, nil
}

// checkPlace refuses a submodule whose name or path, which are the repository's own text, would have the daemon write elsewhere.
func (t tree) checkPlace(s commits.Submodule, all []commits.Submodule) error {
	if strings.Count(t.gitDir, "/modules/") >= maxNesting {
		return fmt.Errorf("it is nested more than %d deep", maxNesting)
	}
	for _, other := range all {
		if other.Path != s.Path && other.Name != "" && within(strings.ToLower(s.Name), strings.ToLower(other.Name)) {
			return fmt.Errorf("its name lies inside that of %s", other.Path)
		}
	}
	for dir := s.Path; dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(t.clone.Dir, filepath.FromSlash(dir))); err != nil || !info.IsDir() {
			return errors.New("its path is not a plain folder")
		}
	}
	return nil
}

// checkOutSubmodule completes began. One that has conflicts is merged again in its own folder, which leaves them in its index.
func (m member) checkOutSubmodule(ctx context.Context, began *draft.Submodule, conflicted bool) (err error) {
	if began.Base != "" && began.Base != began.Link && m.obtain(ctx, began.Base) != nil {
		began.Base = "" // the run may be what mends a link that leads nowhere
	}
	for _, id := range began.Heads {
		if err := m.obtain(ctx, id); err != nil {
			return err
		}
	}
	if m.outline, err = m.outlineAt(ctx, cmp.Or(began.Base, began.Link)); err != nil {
		return err
	}
	heads := []proto.CommitID{began.Link}
	if conflicted {
		if began.Heads, err = m.cache.Git.Independent(ctx, began.Heads); err != nil {
			return err
		}
		heads = began.Heads
	}
	clone := repocache.Clone{Outline: m.outline}
	clone.Branch = ""
	return m.checkOut(ctx, began.GitDir, clone, heads, &began.Origin)
}
